// What the detector knows about code: whose each function is, and what it is known to do. None of it depends on what
// the guest does, so it is shared by all processes and is no part of a snapshot.
#pragma once

#include <deque>
#include <map>

#include "inspect/backtrace.h"
#include "inspect/c_library.h"
#include "lenses/races/instrument/contracts.h"
#include "lenses/races/instrument/frame_sharing.h"
#include "lenses/races/instrument/sync_functions.h"
#include "lenses/races/model/stamp.h"
#include "program/own_code.h"

namespace cutaway::races {

enum class Owner : u8 {
    Program,     // or any library but these; all its accesses are watched
    CLibrary,    // or the loader, or an allocator; only what its functions promise counts
    OpenMp,      // likewise, and it calls the program back
    CppLibrary,  // its atomic instructions count, and so do the C library's routines that it calls
};

struct FileTraits {
    bool is_static = false;
    bool is_nameless = false;        // static and stripped, so the C library's functions cannot be found
    bool is_unknown_openmp = false;  // a runtime other than gcc's
    bool has_marks = false;          // see atomic_marks.h
    Owner owner = Owner::Program;    // unless it is static
    std::optional<OwnCode> own_code;
};

struct Function {
    Binary* binary = nullptr;
    const FileTraits* file = nullptr;
    Owner owner = Owner::Program;
    VirtAddr start;
    FrameSharing frame;
    bool has_own_locks = false;  // those that it takes are the C library's, and order nothing for the program

    const Contract* contract = nullptr;

    // At most one of these is set.
    const SyncFunction* sync = nullptr;
    const AllocatorFunction* allocator = nullptr;
    const StringRoutine* string = nullptr;
    const IoFunction* io = nullptr;

    bool has_rule() const { return sync != nullptr || allocator != nullptr || string != nullptr || io != nullptr; }
    bool is_hooked() const { return has_rule() || contract != nullptr; }
    bool has_marks() const { return file != nullptr && file->has_marks; }
    bool acts_for_program() const { return owner == Owner::Program || owner == Owner::CppLibrary; }
};

struct Site {
    VirtAddr address;
    CodeOrigin origin;
    const Function* function = nullptr;
};

class CodeTable {
public:
    explicit CodeTable(Inspector& inspector);

    const Function& function_at(VirtAddr address, CodeOrigin origin);

    // Site 0 stands for one that is not known.
    SiteId site_at(VirtAddr address, CodeOrigin origin);
    const Site& operator[](SiteId id) const { return sites_[static_cast<u32>(id)]; }
    std::vector<Activation> stack_of(const std::vector<SiteId>& sites) const;

    // Code is looked up when it is about to run, so these are the files that ran.
    const std::map<const Binary*, FileTraits>& files() const { return files_; }

private:
    Inspector& inspector_;
    std::map<const Binary*, FileTraits> files_;
    std::map<std::tuple<const Binary*, u64, const Symbol*>, Function> functions_;
    const Function unknown_ = {.owner = Owner::CLibrary};
    const Function generated_;  // code that is in no file
    std::deque<Site> sites_;
    std::map<std::pair<VirtAddr, CodeOrigin>, SiteId> site_ids_;
};

}  // namespace cutaway::races
