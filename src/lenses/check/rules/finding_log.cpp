#include "lenses/check/rules/finding_log.h"

namespace cutaway::check {

std::optional<size_t> FindingLog::index_of(const Cause& cause) const {
    const auto found = causes_.find(cause);
    return found != causes_.end() && found->second < most_kept ? std::optional(found->second) : std::nullopt;
}

bool FindingLog::add(const Cause& cause, Finding finding) {
    if (!causes_.emplace(cause, kept_.size()).second) {
        if (const auto index = index_of(cause)) kept_[*index].diagnostic.count += finding.diagnostic.count;
        return false;
    }
    if (is_full()) {
        left_out_++;
        return false;
    }
    kept_.push_back(std::move(finding));
    return true;
}

bool FindingLog::add_alias(const Cause& alias, const Cause& cause) {
    const auto known = causes_.find(cause);
    return known != causes_.end() && causes_.emplace(alias, known->second).second;
}

}  // namespace cutaway::check
