// Puts the hardware's verdicts on coherence misses (hardware/sharing_monitor.h) into the terms of the program: which
// variables are shared, truly or falsely, and by which threads.
#pragma once

#include <map>
#include <set>

#include "inspect/variable_names.h"

namespace cutaway {

// A variable, an array, or a part of either.
struct SharedData {
    std::string name;  // "hits[]" or "queue->head"; for bytes without a name, where they are
    bool is_named = false;

    auto operator<=>(const SharedData&) const = default;
};

// The misses that one piece of data's writes have caused for the users of another, or of the same.
struct Sharing {
    // How the two pieces of data are related, which decides the cure.
    enum class Layout : u8 { Elements, Members, Objects };

    // One thread's bytes, in the first line on which such a miss came.
    struct Use {
        std::string name;  // "hits[1]"; empty if it has none
        VirtAddr address;
        u64 offset = 0;  // in the line
        u64 size = 0;
        std::string object;  // that it is part of, and where that starts
        VirtAddr object_start;
        std::set<Pid> threads;
        bool is_written = false;  // otherwise it may be only read
    };

    bool is_false = false;
    Layout layout = Layout::Objects;
    std::array<SharedData, 2> data;
    u64 element_size = 0;
    u64 misses = 0;
    u64 stall_cycles = 0;
    std::set<VirtAddr> lines;
    std::set<Pid> threads;
    std::vector<Use> uses;  // by offset
};

class SharingLens : public Observer {
public:
    explicit SharingLens(Inspector& inspector) : inspector_(inspector) {}

    std::vector<Sharing> finish() const;  // the costliest first

    void on_context_switch(Pid process, Pid thread) override;
    void on_sharing(const SharingMiss& miss) override;
    void on_exec(Pid process) override;
    void on_fork(const ForkEvent& /*fork*/) override { forget_passing_names(); }

private:
    // To name an address is slow, so each name is kept. One serves for the same part of every element of an array.
    struct Known {
        Enclosure around;
        std::map<u64, SharedData> parts;  // by their offsets in an element
    };
    struct Place {
        VirtAddr address;
        Enclosure around;
        SharedData part;
    };

    // Threads that fight over a line get the same verdict again and again, and a repeat need only be counted.
    struct Clash {
        bool is_false = false;
        Pid user{};
        Pid writer{};
        VirtAddr line;
        u64 used_offset = 0;
        std::optional<u64> written_offset;

        bool operator==(const Clash&) const = default;
    };
    struct Recent {
        Clash clash;
        Sharing* sharing = nullptr;
        u64 version = 0;  // of the names that it was found by
    };

    Sharing& add_clash(const Clash& clash, const ByteSet& used, const ByteSet& written, bool are_siblings);
    NamedVariable name(Pid thread, VirtAddr address);
    Place place_of(Pid thread, VirtAddr address);
    Sharing& sharing_between(const Place& first, const Place& second, bool is_false);
    void add_use(Sharing& sharing, Pid thread, VirtAddr line, const ByteSet& bytes, bool is_written);
    void forget_passing_names();

    Inspector& inspector_;
    std::array<Pid, most_cores> threads_{};            // that each core last ran
    std::map<std::pair<Pid, VirtAddr>, Known> known_;  // by process and start
    std::map<std::tuple<bool, Sharing::Layout, std::array<SharedData, 2>>, Sharing> found_;
    std::array<Recent, 1024> recent_;
    u64 version_of_names_ = 1;
    u64 misses_ = 0;
    u64 namings_ = 0;
};

}  // namespace cutaway
