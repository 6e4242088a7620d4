// How the protocol spells threads, signals and the reasons for a halt.
#pragma once

#include "gdb/debuggee.h"

namespace cutaway::gdb {

// 0 stands for any or all.
struct ThreadId {
    Pid process{};
    Pid thread{};

    bool covers(Pid its_process, Pid its_thread) const {
        return (process == Pid{} || process == its_process) && (thread == Pid{} || thread == its_thread);
    }
};

ThreadId parse_thread(Fields text);
std::string spell_thread(Pid process, Pid thread);

int from_gdb_signal(u64 number);

std::string spell_halt(const Halt& halt, const Kernel& kernel);
std::string list_threads(const Debuggee& debuggee);  // as XML

}  // namespace cutaway::gdb
