// On x86 an atomic load or store is an ordinary instruction, and not every one has a mark (atomic_marks.h). Nothing in
// a binary has, and nor have OpenMP's, or the plain use of a variable that is declared _Atomic. So the source, the
// variable's type and the instructions nearby are asked. In doubt an access is atomic, which can only hide a race.
#include "cpu/x86/fences.h"
#include "lenses/races/atomic_source.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

bool is_instruction(const Watcher& watcher, SiteId id, const MemoryUse& use) {
    const Site& site = watcher.code[id];
    const bool is_routine = site.function->is_hooked() && site.address == site.function->start;
    return site.function->acts_for_program() && !is_routine && use.size <= sizeof(u64);
}

bool has_atomic_source(Watcher& watcher, SiteId id) {
    const Site& site = watcher.code[id];
    return races::has_atomic_source(watcher.inspector, watcher.inspector.locate(site.origin),
                                    site.function->has_marks());
}

// An update that x86 has no instruction for is a load, a little arithmetic, and a compare-and-exchange.
bool leads_to_exchange(Watcher& watcher, SiteId id) {
    constexpr unsigned reach = 24;
    const Thread& thread = watcher.thread();
    VirtAddr address = watcher.code[id].address;
    for (unsigned count = 0; count < reach; count++) {
        const std::optional<x86::Instruction> next = decode_at(watcher.inspector, thread.process, address, thread.mode);
        if (!next) return false;
        const ScannedInstruction scanned(*next);
        if (scanned.is_return()) return false;
        if (x86::is_locked(*next) && (scanned.is(ZYDIS_MNEMONIC_CMPXCHG) || scanned.is(ZYDIS_MNEMONIC_CMPXCHG8B))) {
            return true;
        }
        address = scanned.next;
    }
    return false;
}

// Before C11 a volatile read was the only atomic load. An array of bytes may be a pool that holds anything.
bool may_have_atomic_type(const NamedVariable& variable, u64 size) {
    const bool is_in_pool = variable.around.element_size == 1 && size > 1;
    return variable.types.empty() || is_in_pool || mentions(variable.types, {"Atomic", "atomic", "volatile"});
}

bool is_in_users_source(Watcher& watcher, SiteId id) {
    const CodePlace place = watcher.inspector.locate(watcher.code[id].origin);
    if (place.binary == nullptr) return false;
    const std::optional<SourceLine> line = place.binary->debug_info().line_at(place.address);
    return line && place.binary->is_users(*line);
}

bool may_be_atomic_load(Watcher& watcher, SiteId site, const NamedVariable& variable, u64 size) {
    return !is_in_users_source(watcher, site) || has_atomic_source(watcher, site) || leads_to_exchange(watcher, site) ||
           may_have_atomic_type(variable, size);
}

bool is_atomic_in_marked_code(Watcher& watcher, const Race& race, SiteId site, const MemoryUse& use) {
    if (is_atomic(use.kind) || has_atomic_source(watcher, site)) return true;
    return !is_write(use.kind) && may_be_atomic_load(watcher, site, race.variable, use.size);
}

}  // namespace

// To name a variable takes long, so each instruction is judged by the first one that it loads.
bool is_plain_load(Watcher& watcher, SiteId site, const MemoryUse& use) {
    if (!watcher.code[site].function->has_marks()) return false;
    const auto [known, is_new] = watcher.state.plain_loads.try_emplace(site, false);
    if (is_new) {
        const NamedVariable variable = name_variable(watcher.inspector, view_at(watcher, site), use.address);
        known->second = !may_be_atomic_load(watcher, site, variable, use.size);
    }
    return known->second;
}

bool were_both_atomic(Watcher& watcher, const Race& race, SiteId earlier, SiteId later) {
    const MemoryUse& first = race.earlier.use;
    const MemoryUse& second = race.later.use;
    if (!is_instruction(watcher, earlier, first) || !is_instruction(watcher, later, second)) return false;
    if (watcher.code[earlier].function->has_marks() && watcher.code[later].function->has_marks()) {
        return is_atomic_in_marked_code(watcher, race, earlier, first) &&
               is_atomic_in_marked_code(watcher, race, later, second);
    }
    const bool is_either_atomic = is_atomic(first.kind) || is_atomic(second.kind) ||
                                  has_atomic_source(watcher, earlier) || has_atomic_source(watcher, later);
    return is_either_atomic || mentions(race.variable.types, {"_Atomic", "atomic<", "atomic_flag"});
}

}  // namespace cutaway::races
