// What a kernel is booted with.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "host/host.h"

namespace cutaway {

// One line of a Shell Lab trace.
struct ScriptStep {
    enum class Kind : u8 { Type, Comment, Interrupt, Suspend, Quit, Kill, Close, Wait, Sleep };

    Kind kind = Kind::Type;
    std::string text;
    Nanoseconds duration = 0;
};
using Script = std::vector<ScriptStep>;

// Throws an Error that names `file_name` and the line.
Script parse_script(std::string_view text, const std::string& file_name);

// One row of a schedule; see process/turns.h.
struct Turn {
    Pid thread{};        // 0 for the clock
    u64 ends_at = 0;     // in steps since boot
    Pid reaps{};         // the child that a wait should find first, if it matters
    bool holds = false;  // these three are as in os::Choice
    Pid drains{};
    Nanoseconds delay = 0;
};

// 1 January 2030, for runs that must be the same on any day.
constexpr Nanoseconds fixed_date = 1'893'456'000 * one_second;

// 1 January 2100. A later start would leave too little room in 64 bits for the longest timeouts.
constexpr Nanoseconds latest_date = 4'102'444'800 * one_second;

// A stored run must go as it first did, so the kernel can still behave as it did in earlier releases.
// syscalls/first_edition.h tells how.
enum class KernelEdition : u8 { First = 1, Second = 2, Third = 3 };  // the third is the first to have several cores
constexpr KernelEdition latest_edition = KernelEdition::Third;

// What keeps several cores in step; see process/cores.cpp.
enum class CorePace : u8 { Cycles, Instructions };

struct KernelOptions {
    u64 swap_bytes = 0;
    u64 seed = 0;
    bool aslr = false;
    bool loads_low = false;    // a 64-bit program has all but its stack in the first 4 GB, as under Valgrind
    u32 max_processes = 2048;  // threads and zombies count too
    bool sandbox = false;
    bool keeps_writes_in_memory = false;                 // as a sandbox does, but with all files in sight
    bool notices_host_changes = true;                    // unless writes are kept in memory; see file/host_changes.h
    std::optional<Nanoseconds> start_date = fixed_date;  // nothing for the host's
    std::string stdin_file;                              // empty for the host's standard input
    std::optional<Script> script;
    std::vector<Turn> turns;
    KernelEdition edition = latest_edition;
    CorePace pace = CorePace::Cycles;
};

struct Credentials {
    u32 uid = 0;
    u32 gid = 0;
    std::vector<u32> groups;
};

// The first process.
struct Launch {
    std::string path;  // of an ELF file or a #! script; PATH is not searched
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
    std::string folder;
    Credentials user;
    u32 umask = 022;
};

namespace os {

bool is_within(std::string_view path, std::string_view folder);  // the folder itself counts

}  // namespace os
}  // namespace cutaway
