#include "lenses/check/rules/race_findings.h"

#include "lenses/check/ci/screening.h"
#include "lenses/check/explain/descriptions.h"

namespace cutaway::check {

std::optional<u64> RaceFindings::size_of_block(VirtAddr start) {
    const Objects& objects = checker_.space().objects;
    const Object* block = objects.find(objects.block_starting_at(start));
    if (block == nullptr) return std::nullopt;
    return u64{block->size};
}

std::optional<races::HeapBlock> RaceFindings::block_holding(Pid thread, VirtAddr address) {
    const ThreadScope scope(checker_, thread);
    const Objects& objects = checker_.space().objects;
    const Object* block = objects.find(objects.block_holding(address));
    if (block == nullptr || !block->contains(address)) return std::nullopt;
    return races::HeapBlock{block->begin(), block->size, name_trace(checker_, static_cast<StackTraceId>(block->birth))};
}

bool RaceFindings::excuses(const races::Race& race) {
    const ThreadScope scope(checker_, race.later.thread);
    return checker_.state.must_stop || is_race_excused(checker_, race.later.stack, race.earlier.stack);
}

// The detector tells of each cause only once, so each race is a finding of its own.
void RaceFindings::on_race(const races::Race& race) {
    const ThreadScope scope(checker_, race.later.thread);
    Finding finding = {.kind = FindingKind::DataRace,
                       .diagnostic = race.diagnostic,
                       .start = race.later.use.address,
                       .size = race.later.use.size,
                       .writes = is_write(race.later.use.kind)};
    checker_.now = race.time;
    checker_.state.must_stop = checker_.policy.stops_at_any_finding;
    add_finding(checker_, {.kind = FindingKind::DataRace, .first = race.number}, std::move(finding));
}

}  // namespace cutaway::check
