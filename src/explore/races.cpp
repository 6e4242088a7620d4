#include "explore/races.h"

#include "base/messages.h"
#include "base/text.h"
#include "cpu/x86/fences.h"
#include "inspect/addresses.h"
#include "inspect/c_library.h"
#include "inspect/machine_code.h"
#include "inspect/segments.h"
#include "lenses/races/atomic_source.h"
#include "lenses/races/wording.h"
#include "program/own_code.h"

namespace cutaway::explore {
namespace {

enum class Role : u8 {
    Program,
    Copying,  // a library's string function, on the program's behalf
    Library,
    Innocent,  // it is atomic, or it reads past the end of a string and ignores what it finds
};

using races::mentions;

Role role_in_library(std::string_view function, const WordAccess& access) {
    using enum StringRoutine::Kind;
    const StringRoutine* routine = find_string_routine(function);
    if (routine != nullptr && (routine->kind == CopyBytes || routine->kind == SetBytes)) return Role::Copying;
    if (!is_string_function(function)) return Role::Library;
    return access.writes ? Role::Copying : Role::Innocent;
}

bool is_locked(Inspector& inspector, const ThreadView& thread, VirtAddr site) {
    const std::optional<x86::Instruction> instruction =
        decode_at(inspector, thread.process, site, thread.registers.mode);
    return instruction && x86::is_locked(*instruction);
}

Role role_of(Inspector& inspector, Pid id, const WordAccess& access) {
    const ThreadView thread = view_thread(inspector.kernel(), id);
    if (is_locked(inspector, thread, access.site)) return Role::Innocent;

    const CodePlace place = inspector.locate(thread.process, access.site);
    const Symbol* function = place.function();
    if (function == nullptr || function->is_stub) return Role::Library;
    Binary& binary = *place.binary;
    if (const auto line = binary.is_system_library() ? std::nullopt : binary.debug_info().line_at(place.address)) {
        const bool counts_references = !binary.is_users(*line) && mentions(line->file, {"shared_ptr"});
        const bool is_atomic = counts_references || races::has_atomic_source(inspector, place, false);
        return is_atomic ? Role::Innocent : Role::Program;
    }
    return OwnCode(binary).holds(*function) ? Role::Program : role_in_library(function->linker_name, access);
}

// A conflict on thread-local storage is as a rule on errno, which a good handler saves and restores.
bool is_thread_local(const CpuState& cpu, VirtAddr address) {
    return thread_pointer(cpu) - address <= page_size;
}

RacingAccess describe_access(const Backtrace& calls, Pid thread, const WordAccess& access) {
    const StackFrame* own = calls.users_frame();
    const unsigned size = std::popcount(access.bytes);
    return {thread, access.reads, access.writes, size, own != nullptr ? *own : calls.frames.front(), access.step};
}

std::string name_thread(Inspector& inspector, Pid id) {
    if (!has_thread(inspector.kernel(), id))
        return id == first_pid ? tr("the main thread") : tr("thread {}", number_of(id));
    const ProcessView process = view_process(inspector.kernel(), view_thread(inspector.kernel(), id).process);
    if (id != process.id) return tr("thread {}", number_of(id));
    return process.threads.size() > 1 ? tr("the main thread") : tr("process {}", number_of(id));
}

// Data that has no name in a program with debug information lies on the heap, where flags and atomics seldom do.
bool lacks_debug_information(const Race& race) {
    return race.variable.types.empty() && (!race.variable.name.empty() || race.first.frame.source.file.empty());
}

void tell(Inspector& inspector, const ThreadView& thread, Race& race) {
    const std::string what = !race.variable.name.empty()
                                 ? fmt::format("'{}'", race.variable.name)
                                 : tr("{} in {}", format_hex(race.address.value),
                                      name_region(place_address(inspector, thread.process, race.address)));
    const std::string first =
        race.signal != 0 ? tr("the code that it interrupts") : name_thread(inspector, race.first.thread);
    const std::string second =
        race.signal != 0 ? tr("the handler of {}", signal_name(race.signal)) : name_thread(inspector, thread.id);

    Diagnostic& diagnostic = race.diagnostic;
    diagnostic.severity = Diagnostic::Severity::Finding;
    diagnostic.kind = race.signal != 0 ? "signal-race" : "data-race";
    diagnostic.signal = race.signal;
    diagnostic.thread = diagnostic.process = first_pid;  // the headline says who
    diagnostic.headline = races::describe_clash({second, race.second.writes}, what, {first, race.first.writes});
    diagnostic.related_places = {
        {races::introduce_earlier_access(race.second.writes, race.first.writes), race.first.frame}};
    if (race.signal == 0 && lacks_debug_information(race)) {
        diagnostic.notes.push_back(
            tr("Its type is not known. An atomic variable with a relaxed or release store would look the same."));
    }
    const bool are_apart = has_thread(inspector.kernel(), race.first.thread) &&
                           process_of(inspector.kernel(), race.first.thread) != thread.process;
    if (race.signal != 0) {
        diagnostic.help =
            tr("Block {} with sigprocmask around each use outside the handler.", signal_name(race.signal));
    } else if (are_apart) {
        diagnostic.help =
            tr("Guard both accesses with a semaphore or a process-shared mutex that lies in the shared memory.");
    } else {
        diagnostic.help = tr("Hold one mutex around both accesses, or make the variable atomic.");
    }
}

auto place_of(const RacingAccess& access) {
    const StackFrame& frame = access.frame;
    return std::tuple(frame.source.file, frame.source.line, frame.function);
}

// Without lines, the read of `count++` is known by lying a few instructions before its write.
bool are_one_update(const RacingAccess& read, const RacingAccess& write) {
    constexpr u64 longest_update = 24;
    if (write.frame.source.file.empty()) return write.frame.address - read.frame.address <= longest_update;
    return place_of(read) == place_of(write);
}

// A handler may share a sig_atomic_t as a flag. That does not make ++ atomic, nor the filling in of a whole struct.
bool is_more_than_flag(const Race& race, const std::vector<Race>& others) {
    if (!race.first.writes) return false;
    return race.variable.is_part || std::ranges::any_of(others, [&](const Race& other) {
               const bool is_same = other.address == race.address && are_one_update(other.first, race.first);
               return is_same && other.first.reads && other.second.writes;
           });
}

}  // namespace

bool may_be_race(Inspector& inspector, const Conflict& conflict) {
    const CpuState cpu = view_thread(inspector.kernel(), conflict.later_thread).registers;
    if (conflict.signal != 0 && is_thread_local(cpu, conflict.later.address)) return false;

    // The footprint of a thread that has ended is kept only for the others of its process.
    const bool has_ended = !has_thread(inspector.kernel(), conflict.earlier_thread);
    const Role first =
        role_of(inspector, has_ended ? conflict.later_thread : conflict.earlier_thread, conflict.earlier);
    const Role second = role_of(inspector, conflict.later_thread, conflict.later);
    if (first == Role::Innocent || second == Role::Innocent) return false;
    if (first == Role::Program || second == Role::Program) return true;
    return first == Role::Copying && second == Role::Copying && conflict.signal == 0;
}

std::vector<Probe> probes_for(const Conflict& conflict, Race& race) {
    const auto look_at_first = [conflict, &race](Inspector& inspector, const ThreadView& thread) {
        race.first =
            describe_access(name_frames(inspector, unwind_stack(inspector, thread)), thread.id, conflict.earlier);
        race.variable = name_variable(inspector, thread, conflict.earlier.address);
    };
    const auto look_at_second = [conflict, &race](Inspector& inspector, const ThreadView& thread) {
        race.address = conflict.later.address;
        race.signal = conflict.signal;
        race.diagnostic = begin_diagnostic(inspector, thread, unwind_stack(inspector, thread));
        race.second = describe_access(race.diagnostic.backtrace, thread.id, conflict.later);
        if (race.variable.name.empty()) race.variable = name_variable(inspector, thread, race.address);
        tell(inspector, thread, race);
    };
    return {{conflict.earlier.step, conflict.earlier_thread, look_at_first},
            {conflict.later.step, conflict.later_thread, look_at_second}};
}

Judgement judge(const Race& race, const std::vector<Race>& others) {
    const NamedVariable& variable = race.variable;
    if (mentions(variable.name, {"guard variable"})) return Judgement::Allowed;
    if (mentions(variable.types, {"sig_atomic_t"})) {
        return race.signal == 0 || is_more_than_flag(race, others) ? Judgement::Mistake : Judgement::Allowed;
    }
    if (mentions(variable.types, {"_Atomic", "atomic_", "atomic<"})) return Judgement::Allowed;
    const bool may_be_flag = race.signal != 0 && race.first.size <= sizeof(i32) && !is_more_than_flag(race, others);
    return may_be_flag && lacks_debug_information(race) ? Judgement::TypeUnknown : Judgement::Mistake;
}

Diagnostic explain_polling(const Race& race) {
    Diagnostic diagnostic = race.diagnostic;
    const std::string what =
        race.variable.name.empty() ? format_hex(race.address.value) : '\'' + race.variable.name + '\'';
    diagnostic.kind = "polled-flag";
    diagnostic.headline = tr("the handler of {} writes {}, which a loop polls", signal_name(race.signal), what);
    diagnostic.related_places[0].sentence = tr("The loop reads it here, and an optimiser may read it only once.");
    diagnostic.help = tr("Block {} and wait in sigsuspend, or poll a volatile sig_atomic_t.", signal_name(race.signal));
    return diagnostic;
}

bool are_on_same_lines(const Race& left, const Race& right) {
    const std::array one = {place_of(left.first), place_of(left.second)};
    const std::array other = {place_of(right.first), place_of(right.second)};
    return std::ranges::is_permutation(one, other);
}

}  // namespace cutaway::explore
