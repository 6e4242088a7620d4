#include "gdb/replies.h"

#include "base/text.h"

namespace cutaway::gdb {
namespace {

// For Linux's signals 0 to 33. The real-time ones after them are in order, but for the last.
constexpr std::array gdb_signals = {0,  1,  2,  3,  4,  5,  6,  10, 8,  9,  30, 11, 31, 13, 14, 15, 143,
                                    20, 19, 17, 18, 21, 22, 16, 24, 25, 26, 27, 28, 23, 32, 12, 77, 45};
constexpr int last_gdb_signal = 78;

Pid parse_id(std::string_view text) {
    return text.empty() || text == "-1" ? Pid{} : static_cast<Pid>(Fields(text).number());
}

std::string reason_for(const Halt& halt, const Kernel& kernel) {
    using Reason = Halt::Reason;
    switch (halt.reason) {
    case Reason::Breakpoint: return "swbreak:;";
    case Reason::Watchpoint: {
        const Watch& watch = halt.watchpoint;
        const char* kind = !watch.reads ? "watch" : watch.writes ? "awatch" : "rwatch";
        return fmt::format("{}:{:x};", kind, watch.start.value);
    }
    case Reason::CallEntry: return fmt::format("syscall_entry:{:x};", halt.system_call);
    case Reason::CallReturn: return fmt::format("syscall_return:{:x};", halt.system_call);
    case Reason::Fork: return fmt::format("fork:{};", spell_thread(halt.child, halt.child));
    case Reason::Vfork: return fmt::format("vfork:{};", spell_thread(halt.child, halt.child));
    case Reason::VforkDone: return "vforkdone:;";
    case Reason::Exec: return fmt::format("exec:{};", to_hex(view_process(kernel, halt.process).program));
    case Reason::HistoryBegins: return "replaylog:begin;";
    case Reason::HistoryEnds: return "replaylog:end;";
    default: return "";
    }
}

// gdb has signal numbers of its own. One that Linux lacks is 0.
int to_gdb_signal(int signal) {
    constexpr int in_table = gdb_signals.size();
    if (signal == os::last_signal) return last_gdb_signal;
    return signal < in_table ? gdb_signals[signal] : gdb_signals.back() + 1 + (signal - in_table);
}

}  // namespace

ThreadId parse_thread(Fields text) {
    if (!text.skip("p")) return {.thread = parse_id(text.rest())};
    const Pid process = parse_id(text.until('.'));
    return {process, parse_id(text.rest())};
}

std::string spell_thread(Pid process, Pid thread) {
    return fmt::format("p{:x}.{:x}", number_of(process), number_of(thread));
}

int from_gdb_signal(u64 number) {
    for (int signal = 1; signal <= os::last_signal; signal++) {
        if (static_cast<u64>(to_gdb_signal(signal)) == number) return signal;
    }
    return 0;
}

std::string spell_halt(const Halt& halt, const Kernel& kernel) {
    if (halt.reason == Halt::Reason::ThreadGone) return "N";
    if (halt.reason == Halt::Reason::Exit) {
        const bool was_killed = halt.exit.signal != 0;
        return fmt::format("{}{:02x};process:{:x}", was_killed ? 'X' : 'W',
                           was_killed ? to_gdb_signal(halt.exit.signal) : halt.exit.code, number_of(halt.process));
    }
    return fmt::format("T{:02x}{}thread:{};", to_gdb_signal(halt.signal), reason_for(halt, kernel),
                       spell_thread(halt.process, halt.thread));
}

std::string list_threads(const Debuggee& debuggee) {
    std::string text = "<threads>";
    for (const Pid id : debuggee.threads()) {
        const ThreadView view = view_thread(debuggee.kernel(), id);
        const std::string state = view.waits_for ? fmt::format("in {}", view.system_call) : "";
        text += fmt::format(R"(<thread id="{}" name="{}">{}</thread>)", spell_thread(view.process, id),
                            as_xml(view.name), view.system_call.empty() ? "" : state);
    }
    return text + "</threads>";
}

}  // namespace cutaway::gdb
