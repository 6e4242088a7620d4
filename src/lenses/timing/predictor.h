// Guesses where each branch goes, before the core has worked it out.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "lenses/timing/micro_ops.h"

namespace cutaway::timing {

class Predictor {
public:
    explicit Predictor(const PredictorConfig& config)
        : kind_(config.kind),
          history_mask_(config.kind == PredictorConfig::Kind::Gshare ? low_mask(config.history) : 0),
          counters_(config.entries, weakly_taken),
          targets_(config.entries),
          returns_(config.return_stack) {}

    // Each of these three guesses, learns from the truth, and says whether the guess was right.

    // A static predictor expects loops to go on. The others keep a counter from 0 to 3, which takes two surprises to
    // change its mind; gshare picks the counter by the latest outcomes as well, and so learns patterns.
    bool predict_branch(VirtAddr branch, VirtAddr target, bool is_taken) {
        if (kind_ == PredictorConfig::Kind::Static) return is_taken == (target <= branch);
        u8& counter = counters_[index(branch)];
        const bool is_right = is_taken == (counter >= weakly_taken);
        counter = is_taken ? std::min(counter + 1, 3) : std::max(counter - 1, 0);
        history_ = history_ << 1 | (is_taken ? 1 : 0);
        return is_right;
    }

    // An indirect jump or call is expected to go where it went last time, after the same history.
    bool predict_target(VirtAddr jump, VirtAddr target) {
        const bool is_right = std::exchange(targets_[index(jump)], target) == target;
        history_ = history_ << 3 ^ scatter(target) >> 29;
        return is_right;
    }

    bool predict_return(VirtAddr target) {
        if (returns_.empty()) return false;
        top_ = (top_ == 0 ? returns_.size() : top_) - 1;
        return returns_[top_] == target;
    }

    // When the stack is full, the oldest address is lost.
    void note_call(VirtAddr return_address) {
        if (returns_.empty()) return;
        returns_[top_] = return_address;
        top_ = top_ + 1 == returns_.size() ? 0 : top_ + 1;
    }

private:
    static constexpr u8 weakly_taken = 2;

    static u32 scatter(VirtAddr address) { return address.value * 0x9e3779b97f4a7c15 >> 32; }
    size_t index(VirtAddr at) const { return (scatter(at) ^ (history_ & history_mask_)) & (counters_.size() - 1); }

    PredictorConfig::Kind kind_;
    u64 history_mask_;
    u64 history_ = 0;
    std::vector<u8> counters_;
    std::vector<VirtAddr> targets_;
    std::vector<VirtAddr> returns_;
    size_t top_ = 0;
};

}  // namespace cutaway::timing
