// Puts a race, or an order of locks that could deadlock, into words.
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "inspect/addresses.h"
#include "inspect/diagnose.h"
#include "lenses/races/rules/rules.h"
#include "lenses/races/wording.h"

namespace cutaway::races {
namespace {

std::string name_thread(Pid thread, Pid process) {
    return thread == process ? tr("the main thread") : tr("thread {}", number_of(thread));
}

// The members inside a mutex or a std::string are the library's, and so is the array inside a lock of OpenMP's.
std::string without_inner_members(const std::string& full_name) {
    const std::string name = without_library_members(full_name);
    return name.substr(0, std::min(name.find("._x["), name.find("->_x[")));
}

std::string name_lock(Watcher& watcher, const ThreadView& thread, VirtAddr address) {
    if (address.value < null_zone_size) return tr("the critical section");
    std::string name = without_inner_members(name_variable(watcher.inspector, thread, address).name);
    constexpr std::string_view critical = ".gomp_critical_user_";
    if (name.starts_with(critical)) name.erase(0, critical.size());
    return name.empty() ? tr("the lock at {}", format_hex(address.value)) : fmt::format("'{}'", name);
}

std::string name_locks(Watcher& watcher, const ThreadView& thread, const RacingAccess& access) {
    if (!access.locks) return tr("locks that are no longer known");
    if (access.locks->empty()) return tr("no lock");
    const std::set<VirtAddr> locks(access.locks->begin(), access.locks->end());
    return join(transformed(locks, [&](VirtAddr lock) { return name_lock(watcher, thread, lock); }), ", ");
}

std::optional<HeapBlock> find_block(Watcher& watcher, VirtAddr address) {
    if (watcher.client != nullptr) return watcher.client->block_holding(watcher.thread().id, address);
    const std::map<VirtAddr, Process::Block>& blocks = watcher.process().blocks;
    const auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) return std::nullopt;
    const auto& [start, block] = *std::prev(after);
    if (address - start >= block.size) return std::nullopt;
    return HeapBlock{start, block.size, name_place(watcher, block.allocation)};
}

void point_at(Diagnostic& told, std::string sentence, const Backtrace& backtrace) {
    if (backtrace.frames.empty()) return;
    const StackFrame* users = backtrace.users_frame();
    told.related_places.push_back({std::move(sentence), users != nullptr ? *users : backtrace.frames[0], backtrace});
}

// The function that wrote, if it is one of those that have one state or result for all threads.
const Contract* find_unsafe_function(Watcher& watcher, const Race& race) {
    for (const RacingAccess* access : {&race.later, &race.earlier}) {
        if (!is_write(access->use.kind) || access->stack.empty()) continue;
        const Activation& innermost = access->stack[0];
        const Contract* contract = watcher.code.function_at(innermost.address, innermost.origin).contract;
        if (contract != nullptr && !contract->safe_version.empty()) return contract;
    }
    return nullptr;
}

std::string name_memory(Watcher& watcher, const Race& race, bool is_in_block) {
    if (const Contract* unsafe = find_unsafe_function(watcher, race)) {
        const bool is_hidden = race.address.value < null_zone_size;
        return is_hidden ? tr("the hidden state of {}", unsafe->name) : tr("the result of {}", unsafe->name);
    }
    if (!race.variable.name.empty()) return fmt::format("'{}'", without_inner_members(race.variable.name));
    if (is_in_block || race.earlier.frees) return tr("a heap block");
    return tr("{} in {}", format_hex(race.address.value),
              name_region(place_address(watcher.inspector, race.process, race.address)));
}

std::string headline_of(const Race& race, const std::string& what) {
    const std::string later = name_thread(race.later.thread, race.process);
    const std::string earlier = name_thread(race.earlier.thread, race.process);
    if (race.later.frees) return tr("{} frees {} while {} uses it", later, what, earlier);
    if (race.earlier.frees) return tr("{} uses {} while {} frees it", later, what, earlier);
    return describe_clash({later, is_write(race.later.use.kind)}, what, {earlier, is_write(race.earlier.use.kind)});
}

std::string introduce_earlier(const Race& race) {
    if (race.earlier.frees) return tr("It is freed here, and nothing orders the two.");
    if (race.later.frees) return tr("It is used here, and nothing orders the two.");
    return introduce_earlier_access(is_write(race.later.use.kind), is_write(race.earlier.use.kind));
}

bool share_lock(const Race& race) {
    if (!race.earlier.locks || !race.later.locks) return false;
    return std::ranges::any_of(*race.later.locks, [&](VirtAddr lock) { return contains(*race.earlier.locks, lock); });
}

std::string advise(Watcher& watcher, const Race& race) {
    if (const Contract* unsafe = find_unsafe_function(watcher, race)) {
        return tr("{} has only one for all threads. Call {} instead.", unsafe->name, unsafe->safe_version);
    }
    if (race.earlier.frees || race.later.frees)
        return tr("Free it only after the other thread is known to be done with it.");
    if (race.earlier.use.kind == AccessKind::AtomicWrite || race.later.use.kind == AccessKind::AtomicWrite) {
        return tr("Only one of the two accesses is atomic. Make the other one atomic too.");
    }
    if (share_lock(race)) return tr("Readers hold a lock together. Take it for writing.");
    if (!watcher.process().teams.empty()) {
        return tr("Make the variable private or a reduction, or put both accesses in a critical section.");
    }
    return tr("Hold one mutex around both accesses, or make the variable atomic.");
}

}  // namespace

ThreadView view_at(const Watcher& watcher, SiteId site) {
    ThreadView thread = view_thread(watcher.inspector.kernel(), watcher.thread().id);
    if (watcher.registers == nullptr) return thread;
    thread.registers.registers = watcher.registers->registers;
    thread.registers.rip = watcher.code[site].address;
    thread.system_call = {};
    return thread;
}

Backtrace name_place(Watcher& watcher, Place place) {
    return name_frames(watcher.inspector, watcher.code.stack_of(watcher.calls.sites_of(place)));
}

Diagnostic tell_race(Watcher& watcher, const ThreadView& thread, const Race& race) {
    const std::optional<HeapBlock> block = find_block(watcher, race.address);
    const std::string what = name_memory(watcher, race, block.has_value());
    const MemoryUse& use = race.later.use;
    Diagnostic told = begin_diagnostic(watcher.inspector, thread, race.later.stack);
    told.severity = Diagnostic::Severity::Finding;
    told.kind = "data-race";
    told.headline = headline_of(race, what);
    told.access = {use.address, is_write(use.kind) ? Access::Write : Access::Read, use.size, what};
    told.notes.push_back(tr("Here {} holds {}, and at the other access {} holds {}.",
                            name_thread(race.later.thread, race.process), name_locks(watcher, thread, race.later),
                            name_thread(race.earlier.thread, race.process), name_locks(watcher, thread, race.earlier)));
    point_at(told, introduce_earlier(race), name_frames(watcher.inspector, race.earlier.stack));
    if (block) {
        point_at(told,
                 tr("The address is at offset {} in a block of size {}, which was allocated here.",
                    format_count(race.address - block->start), format_count(block->size)),
                 block->allocation);
    }
    const StackFrame* users = told.backtrace.users_frame();
    if (race.variable.types.empty() && (users == nullptr || users->source.file.empty())) {
        told.notes.push_back(
            tr("Its type is not known. An atomic variable with a relaxed or release store would look the same."));
    }
    told.help = advise(watcher, race);
    return told;
}

Diagnostic tell_cycle(Watcher& watcher, const std::vector<LockEdge>& cycle) {
    const Place latest = cycle[0].wanted.place;
    const ThreadView thread = view_at(watcher, latest.site);
    const auto name = [&](const LockUse& lock) { return name_lock(watcher, thread, lock.address); };
    Words ring = transformed(cycle, [&](const LockEdge& edge) { return name(edge.held); });
    ring.push_back(ring[0]);

    Diagnostic told =
        begin_diagnostic(watcher.inspector, thread, watcher.code.stack_of(watcher.calls.sites_of(latest)));
    told.severity = Diagnostic::Severity::Warning;
    told.kind = "lock-order";
    told.headline = tr("locks are taken in an order that could deadlock: {}", join(ring, " -> "));
    told.notes.push_back(tr("Here it takes {} while it holds {}.", name(cycle[0].wanted), name(cycle[0].held)));
    for (const LockEdge& edge : cycle) {
        if (&edge != cycle.data()) {
            point_at(told,
                     tr("Here {} took {} while it held {}.", name_thread(edge.thread, thread.process),
                        name(edge.wanted), name(edge.held)),
                     name_place(watcher, edge.wanted.place));
        }
        point_at(told, tr("It had taken {} here.", name(edge.held)), name_place(watcher, edge.held.place));
    }
    told.help = tr("Have every thread take these locks in the same order.");
    return told;
}

}  // namespace cutaway::races
