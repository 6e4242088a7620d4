// Logs the accesses of one thread's move, to the memory that another thread or a handler could touch too.
#pragma once

#include "explore/footprint.h"
#include "explore/knowledge.h"

namespace cutaway::explore {

class AccessTracker {
public:
    AccessTracker(const Kernel& kernel, Pid process, AccessLog& log, const Knowledge& knowledge)
        : kernel_(kernel), process_(process), log_(log), knowledge_(knowledge) {}

    // To be called at first, and after each step that may change who can touch the thread's memory.
    void find_sharing(os::Sharing sharing, bool is_in_handler);

    bool shares_memory() const { return sharing_.shares_all || !sharing_.shared.empty(); }
    bool can_race() const { return shares_memory() || sharing_.is_interruptible; }
    bool is_tracking() const { return is_tracking_ && knowledge_.logs_accesses; }

    // The system's libraries are taken to be sound: to other threads, a call such as sem_post happens at one instant.
    // So a chosen step in a library lasts until it returns or may block. A handler, though, can land anywhere in it.
    void begin_library_call(VirtAddr address) { is_in_library_call_ = is_library_code(address); }
    bool stays_in_library_call(VirtAddr next) {
        return is_in_library_call_ = is_in_library_call_ && is_library_code(next);
    }
    bool is_in_library_call() const { return is_in_library_call_; }

    // The accesses that follow belong to this step, or to the instructions from it on.
    void begin_step(u64 step, VirtAddr site, bool is_chosen);
    void on_instruction(VirtAddr address, u64 counter);  // the time stamp counter

    // `access` says whether it reads and writes, and the rest is filled in.
    void record(VirtAddr address, u64 size, WordAccess access);

    u64 step() const { return step_; }
    VirtAddr site() const { return site_; }

private:
    struct Region {
        VirtAddr start;
        VirtAddr end;
        bool is_librarys = false;
        bool is_constant = false;  // a private mapping of a file, which cannot be written
    };

    Region region_at(VirtAddr address);
    bool is_harmless_read(VirtAddr address);
    bool is_library_code(VirtAddr address) { return region_at(address).is_librarys; }

    const Kernel& kernel_;
    Pid process_;
    AccessLog& log_;
    const Knowledge& knowledge_;

    os::Sharing sharing_;
    bool tracks_private_memory_ = false;
    bool is_tracking_ = false;

    bool is_in_library_call_ = false;
    std::vector<Region> regions_;  // those that have been met since the last system call

    VirtAddr site_;
    bool is_at_library_site_ = false;
    u64 step_ = 0;
    u64 counter_to_step_ = 0;
    bool is_chosen_ = false;
};

bool is_in_shared_mapping(const WordAccess& access);

}  // namespace cutaway::explore
