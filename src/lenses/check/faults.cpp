#include "lenses/check/faults.h"

#include <algorithm>
#include <utility>

#include "base/messages.h"
#include "lenses/check/calls.h"
#include "lenses/check/stories.h"

namespace cutaway::check {
namespace {

constexpr size_t most_findings = 100;
constexpr size_t most_other_lines = 8;

const Site& blamed_site(const Checker& checker, const Fault& fault) {
    const Site* site = fault.handed_over ? checker.code.users_site(*fault.handed_over) : nullptr;
    if (site == nullptr) site = users_site(checker, fault.site);
    return site != nullptr ? *site : checker.code.site(fault.site);
}

Cause cause_by_line(const Checker& checker, const Fault& fault) {
    const Site& site = blamed_site(checker, fault);
    if (site.users_line) return {fault.kind, site.users_line->file, site.users_line->line};
    return {fault.kind, "?", site.origin.file, site.origin.offset};
}

// Empty without debug information.
std::string blamed_line(const Checker& checker, const Fault& fault) {
    const std::optional<SourceLine>& line = blamed_site(checker, fault).users_line;
    return line ? SourcePlace{.file = std::string(line->file), .line = line->line}.file_and_line() : "";
}

// One missing assignment, one early free or one wrong index shows on every line that uses the result.
std::optional<Cause> root_cause(const Checker& checker, const Fault& fault) {
    if (fault.kind == FindingKind::Uninitialised && fault.origin.kind != Origin::Kind::Unknown) {
        return Cause{fault.kind, {}, static_cast<u64>(fault.origin.kind), fault.origin.birth};
    }
    if (!fault.object || fault.use == Fault::Use::Free) return std::nullopt;
    if (!fault.object->is_live()) {
        return Cause{fault.kind, {}, fault.object->birth, static_cast<u64>(fault.object->death)};
    }
    const Function& function = *blamed_site(checker, fault).function;
    const std::string_view side = fault.address < fault.object->begin() ? "<" : ">";
    return Cause{fault.kind, side, fault.object->birth, function.start.value};
}

bool spoils_what_follows(const Fault& fault) {
    return fault.writes || fault.kind == FindingKind::DoubleFree || fault.kind == FindingKind::InvalidFree;
}

// Text that was printed from undefined bytes lies in a buffer, and is met again when that is written out.
bool repeats_undefined_text(const Checker& checker, const Fault& fault) {
    if (fault.kind != FindingKind::Uninitialised || fault.use != Fault::Use::SystemCall || fault.size == 0)
        return false;
    if (fault.handed_over) {
        // The bytes may also be what an invalid read on that line gave.
        using enum FindingKind;
        constexpr std::array kinds = {Uninitialised, UseAfterFree, UseAfterReturn, HeapOverflow, StackOverflow};
        return std::ranges::any_of(kinds, [&](FindingKind kind) {
            Fault earlier = fault;
            earlier.kind = kind;
            return is_known(checker, earlier);
        });
    }
    return fault.origin.kind == Origin::Kind::Unknown &&
           std::ranges::count(checker.state.findings, fault.kind, &Finding::kind) != 0;
}

// Returns whether an earlier finding now tells of this invalid free.
bool blame_earlier_read(Checker& checker, const Fault& fault) {
    Finding* source = fault.kind == FindingKind::InvalidFree ? source_of_address(checker, fault.address) : nullptr;
    const std::string line = blamed_line(checker, fault);
    if (source == nullptr || line.empty()) return false;
    const std::string note = tr("What it read was no valid pointer, and was then freed at {}.", line);
    if (std::ranges::count(source->diagnostic.notes, note) == 0) source->diagnostic.notes.push_back(note);
    return true;
}

void add_other_line(Checker& checker, Finding& finding, const Fault& fault) {
    const std::string line = blamed_line(checker, fault);
    if (line.empty()) return;
    if (finding.other_lines.size() < most_other_lines) finding.other_lines.push_back(line);
    if (fault.writes && !std::exchange(finding.writes, true)) {
        finding.diagnostic.notes.push_back(tr("The program then also wrote there, at {}.", line));
    }
}

// Returns whether it was, as in count[i]++. The write is the worse of the two.
bool retell_as_write(Checker& checker, Finding& finding, const Fault& fault) {
    if (!fault.writes || !fault.object || finding.writes || finding.start != fault.address) return false;
    if (!finding.other_lines.empty()) return false;
    Diagnostic told = tell(checker, fault);
    told.severity = finding.diagnostic.severity;
    told.kind = finding.diagnostic.kind;
    told.count = finding.diagnostic.count;
    finding.diagnostic = std::move(told);
    finding.writes = true;
    return true;
}

}  // namespace

std::string_view name_of(FindingKind kind) {
    constexpr std::array names = {
        "heap-overflow",    "stack-overflow",  "global-overflow",  "use-after-free", "use-after-return",
        "double-free",      "invalid-free",    "mismatched-free",  "leak",           "uninitialised",
        "null-dereference", "read-only-write", "stack-exhaustion", "wild-access"};
    return names[static_cast<size_t>(kind)];
}

bool is_known(const Checker& checker, const Fault& fault) {
    return checker.state.causes.contains(cause_by_line(checker, fault));
}

std::optional<size_t> finding_for(const Checker& checker, const Fault& fault) {
    const auto found = checker.state.causes.find(cause_by_line(checker, fault));
    if (found == checker.state.causes.end() || found->second >= most_findings) return std::nullopt;
    return found->second;
}

Finding* source_of_address(Checker& checker, VirtAddr address) {
    constexpr u64 recently = 10'000;  // instructions
    const std::optional<Thread::BadValue>& bad = checker.thread->bad_value;
    const bool is_from_it = bad && checker.now - bad->time <= recently && address.value - bad->value < page_size;
    return is_from_it ? &checker.state.findings[bad->finding] : nullptr;
}

bool add_finding(Checker& checker, const Cause& cause, Finding finding) {
    State& state = checker.state;
    if (const auto known = state.causes.find(cause); known != state.causes.end()) {
        if (known->second < most_findings) state.findings[known->second].diagnostic.count += finding.diagnostic.count;
        return false;
    }
    state.causes[cause] = state.findings.size();
    if (state.findings.size() == most_findings) {
        state.findings_left_out++;
        return false;
    }
    finding.instructions = checker.now - checker.inspector.hardware().idle_time;
    finding.diagnostic.severity = Diagnostic::Severity::Finding;
    finding.diagnostic.kind = name_of(finding.kind);
    state.findings.push_back(std::move(finding));
    return true;
}

void report(Checker& checker, const Fault& fault) {
    State& state = checker.state;
    if (state.must_stop || checker.thread->is_in_allocator()) return;
    state.must_stop = spoils_what_follows(fault) && !checker.keeps_going;
    if (repeats_undefined_text(checker, fault) || blame_earlier_read(checker, fault)) return;

    // An instruction that meets a page fault comes here twice, and a library function once for each character.
    bool is_repeat = std::exchange(state.last_fault_time, checker.now) == checker.now;
    is_repeat |= is_in_faulty_call(checker, fault.site);

    const Cause line = cause_by_line(checker, fault);
    const std::optional<Cause> root = root_cause(checker, fault);
    const auto shared = root ? state.causes.find(*root) : state.causes.end();
    if (shared != state.causes.end() && state.causes.emplace(line, shared->second).second) {
        if (shared->second < most_findings) add_other_line(checker, state.findings[shared->second], fault);
    } else if (const std::optional<size_t> known = finding_for(checker, fault)) {
        is_repeat |= retell_as_write(checker, state.findings[*known], fault);
    }

    Finding finding = {.kind = fault.kind, .start = fault.address, .size = fault.size, .writes = fault.writes};
    finding.diagnostic.count = is_repeat ? 0 : 1;
    if (!state.causes.contains(line) && state.findings.size() < most_findings)
        finding.diagnostic = tell(checker, fault);
    if (add_finding(checker, line, std::move(finding)) && root) state.causes.emplace(*root, state.causes.at(line));
}

}  // namespace cutaway::check
