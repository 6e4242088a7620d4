#include "lenses/check/explain/finding.h"

#include <algorithm>
#include <array>

namespace cutaway::check {
namespace {

constexpr auto finding_kind_names = std::to_array<std::string_view>({
    "heap-overflow",      "stack-overflow",       "global-overflow",
    "use-after-free",     "use-after-return",     "double-free",
    "invalid-free",       "mismatched-free",      "leak",
    "uninitialised",      "null-dereference",     "read-only-write",
    "stack-exhaustion",   "wild-access",          "member-overflow",
    "container-overflow", "use-after-scope",      "overlap",
    "format-mismatch",    "undefined-arithmetic", "bad-size",
    "data-race",
});

}  // namespace

std::string_view name_of(FindingKind kind) {
    return finding_kind_names[static_cast<size_t>(kind)];
}

std::optional<FindingKind> finding_kind_named(std::string_view name) {
    const auto* found = std::ranges::find(finding_kind_names, name);
    if (found == finding_kind_names.end()) return std::nullopt;
    return static_cast<FindingKind>(found - finding_kind_names.begin());
}

bool is_known_to_memcheck(FindingKind kind) {
    switch (kind) {
    case FindingKind::MemberOverflow:
    case FindingKind::ContainerOverflow:
    case FindingKind::UseAfterScope:
    case FindingKind::FormatMismatch:
    case FindingKind::UndefinedArithmetic:
    case FindingKind::DataRace: return false;
    default: return true;
    }
}

}  // namespace cutaway::check
