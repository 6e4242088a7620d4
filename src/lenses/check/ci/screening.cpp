#include "lenses/check/ci/screening.h"

namespace cutaway::check {
namespace {

Symptom::Kind kind_of_symptom(const Violation& violation) {
    switch (violation.kind) {
    case FindingKind::DoubleFree:
    case FindingKind::InvalidFree:
    case FindingKind::MismatchedFree: return Symptom::Kind::Free;
    case FindingKind::Overlap: return Symptom::Kind::Overlap;
    case FindingKind::BadSize: return Symptom::Kind::FishyValue;
    case FindingKind::FormatMismatch:
    case FindingKind::UndefinedArithmetic: return Symptom::Kind::Other;
    default: break;
    }
    if (violation.use == Violation::Use::SystemCall) return Symptom::Kind::Parameter;
    if (violation.kind != FindingKind::Uninitialised) return Symptom::Kind::Address;
    return violation.use == Violation::Use::Address ? Symptom::Kind::Value : Symptom::Kind::Condition;
}

Sighting sight(const Checker& checker, const Violation& violation) {
    Sighting sighting = {violation.kind, symptom_of(checker, violation), {violation.location}};
    for (size_t depth = checker.calls().depth(); depth > 0 && sighting.calls.size() < Sighting::deepest; depth--) {
        sighting.calls.push_back(checker.calls()[depth].call());
    }
    return sighting;
}

Sighting sight_race(Checker& checker, const std::vector<Activation>& stack) {
    Sighting sighting = {FindingKind::DataRace};
    for (const Activation& call : std::span(stack).first(std::min(stack.size(), Sighting::deepest))) {
        const Function& function = checker.code.function_at(call.address, call.origin);
        sighting.calls.push_back(checker.code.location_at(call.address, call.origin, function));
    }
    return sighting;
}

bool is_ignored(const Checker& checker, FindingKind kind) {
    return checker.policy.ignored_kinds.contains(kind) || checker.state.tallies.at(checker.thread().process).is_ignored;
}

bool is_suppressed(Checker& checker, const Sighting& sighting, bool is_repeat) {
    const std::optional<size_t> suppression = checker.sieve.find_suppression(sighting);
    if (!suppression) {
        checker.sieve.write_suppression(sighting);
    } else if (!is_repeat) {
        checker.state.tallies.at(checker.thread().process).suppressed[*suppression]++;
    }
    return suppression.has_value();
}

}  // namespace

Symptom symptom_of(const Checker& checker, const Violation& violation) {
    Symptom symptom = {.kind = kind_of_symptom(violation), .routine = violation.routine};
    if (symptom.kind == Symptom::Kind::Value) symptom.size = checker.thread().word_size();
    if (symptom.kind == Symptom::Kind::Parameter) symptom.size = violation.size != 0 ? 1 : 0;
    if (symptom.kind == Symptom::Kind::Address && violation.use == Violation::Use::Instruction) {
        symptom.size = violation.size;
    }
    return symptom;
}

bool is_excused(Checker& checker, const Violation& violation) {
    if (is_ignored(checker, violation.kind)) return true;
    if (!checker.sieve.is_in_use()) return false;

    // An instruction that meets a page fault comes here twice.
    const bool is_repeat = std::exchange(checker.state.last_screening_time, checker.now) == checker.now;
    return is_suppressed(checker, sight(checker, violation), is_repeat);
}

bool is_excused(Checker& checker, FindingKind kind, const Symptom& symptom, const Backtrace& crash) {
    if (is_ignored(checker, kind)) return true;
    if (!checker.sieve.is_in_use()) return false;

    Sighting sighting = {kind, symptom};
    for (const StackFrame& frame : crash.frames) {
        if (frame.is_inlined) continue;
        const CodeOrigin origin = code_origin(checker.inspector.kernel(), checker.thread().process, frame.address);
        const Function& function = checker.code.function_at(frame.address, origin);
        sighting.calls.push_back(checker.code.location_at(frame.address, origin, function));
        if (frame.calls_left_out > 0) break;
    }
    return is_suppressed(checker, sighting, false);
}

bool is_race_excused(Checker& checker, const std::vector<Activation>& later, const std::vector<Activation>& earlier) {
    if (is_ignored(checker, FindingKind::DataRace)) return true;
    if (!checker.sieve.is_in_use()) return false;
    const Sighting other = sight_race(checker, earlier);
    return is_suppressed(checker, checker.sieve.find_suppression(other) ? other : sight_race(checker, later), false);
}

bool was_excused(const Checker& checker, const Violation& violation) {
    if (is_ignored(checker, violation.kind)) return true;
    return !checker.policy.suppressions.empty() && checker.sieve.was_suppressed(sight(checker, violation));
}

bool is_leak_excused(Checker& checker, LeakKind kind, StackTraceId birth, bool is_shown) {
    if (!checker.sieve.is_in_use()) return false;
    Sighting sighting = {FindingKind::Leak, {.kind = Symptom::Kind::Leak, .leak = kind}};
    for (const LocationId call : checker.code.trace(birth)) {
        if (sighting.calls.size() < Sighting::deepest) sighting.calls.push_back(call);
    }
    return is_shown ? is_suppressed(checker, sighting, false) : checker.sieve.find_suppression(sighting).has_value();
}

}  // namespace cutaway::check
