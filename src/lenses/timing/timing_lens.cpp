#include "lenses/timing/timing_lens.h"

namespace cutaway::timing {

using Role = ChosenCode::Role;

constexpr size_t sample_length = 1024;
constexpr size_t most_samples = 256;
constexpr u64 first_sample = 5;
constexpr VirtAddr whole_stack(~u64{0});

TimingLens::TimingLens(Inspector& inspector, const CoreConfig& config, const std::vector<std::string>& only)
    : inspector_(&inspector),
      config_(config),
      chosen_(only),
      core_(config, inspector.hardware().hierarchy.config()),
      predictor_(config.predictor) {}

bool TimingLens::wants_logged(const LoggedInstruction& instruction) {
    if (instruction.number >= by_number_.size()) by_number_.resize(instruction.number + 1);
    by_number_[instruction.number] = {};
    const Role role = chosen_.role_of(*inspector_, instruction.origin);
    if (role == Role::Untimed) return false;

    const auto [found, is_new] = accounts_.sites_by_origin.try_emplace(instruction.origin, accounts_.sites.size());
    if (is_new) accounts_.sites.push_back({.role = role, .next_sample = first_sample, .origin = instruction.origin});
    Site& site = accounts_.sites[found->second];
    site.uops = decode_micro_ops(instruction, config_);
    site.length = instruction.length;
    site.distance = site.uops.target - instruction.address;
    site.address = instruction.address;
    site.mode = instruction.mode;
    std::ranges::copy(instruction.bytes.first(instruction.length), site.bytes.begin());
    by_number_[instruction.number] = {found->second, instruction.address};
    return true;
}

// Whether a call was predicted. One that went to code which is not timed is over already, and the misses were there.
bool TimingLens::follow_call(Site& from, VirtAddr next, Miss& fetch) {
    const VirtAddr onward = previous_.address + from.length;
    const bool is_direct = from.uops.flow == Flow::Call;
    if (is_direct ? next != previous_.address + from.distance : next == onward) {
        close_calls_below(calls_.top().slot + 1);
        fetch = {};
        core_.drain();
        return true;
    }
    predictor_.note_call(onward);
    return is_direct || predictor_.predict_target(previous_.address, next);
}

// Where an instruction went shows only when the next one comes.
[[gnu::always_inline]] inline void TimingLens::follow(Site& from, Instance next, Miss& fetch) {
    const VirtAddr at = previous_.address;
    bool is_taken = true;
    bool is_predicted = true;
    switch (from.uops.flow) {
    case Flow::Onward:
    case Flow::Serialising: return core_.drain();
    case Flow::Branch:
        is_taken = next.address != at + from.length;
        is_predicted = predictor_.predict_branch(at, at + from.distance, is_taken);
        break;
    case Flow::Jump: break;
    case Flow::IndirectJump:
        is_predicted = predictor_.predict_target(at, next.address);
        if (!is_predicted) accounts_.indirect_jumps.insert({previous_.site, next.site});
        break;
    case Flow::Call:
    case Flow::IndirectCall: is_predicted = follow_call(from, next.address, fetch); break;
    case Flow::Return: is_predicted = predictor_.predict_return(next.address); break;
    }
    if (!is_predicted) {
        core_.mispredict();
        mispredicted_ = previous_.site;
        if (!sample_.empty()) sample_.back().was_mispredicted = true;
    }
    if (!is_taken) return;
    const bool closes_loop = from.uops.is_direct_jump() && next.address <= at;
    core_.take_branch(closes_loop);
    if (++from.taken >= from.next_sample && closes_loop && sampled_ == no_site) start_sample(from);
}

[[gnu::always_inline]] inline void TimingLens::charge(Site& site, const Passage& passage) {
    CoreCosts& totals = accounts_.totals;
    Cycle waited = passage.retire - totals.cycles;
    totals.cycles = passage.retire;
    totals.instructions++;
    site.own.instructions++;
    if (passage.memory_wait != 0) {
        const Cycle stall = std::min(waited, passage.memory_wait);
        const CoreCosts lost = {.cycles = stall, .memory_stalls = stall};
        site.own += lost;
        totals.memory_stalls += stall;
        waited -= stall;
    }
    if (mispredicted_ == no_site) {
        site.own.cycles += waited;
        return;
    }
    accounts_.sites[std::exchange(mispredicted_, no_site)].own +=
        {.cycles = waited, .mispredictions = 1, .branch_stalls = waited};
    totals.mispredictions++;
    totals.branch_stalls += waited;
}

[[gnu::always_inline]] inline void TimingLens::time(Instance instruction, std::span<const LogEntry> accesses,
                                                    Miss fetch) {
    Site& site = accounts_.sites[instruction.site];
    if (!is_inside_) [[unlikely]] {
        if (site.role != Role::Chosen) return;
        is_inside_ = true;
        if (!chosen_.is_everything()) fetch = {};  // the misses were those of the code before
    }
    if (previous_.site != no_site) follow(accounts_.sites[previous_.site], instruction, fetch);
    if (fetch) core_.miss_fetch(instruction.address, fetch);

    const Passage& passage = core_.run(site.uops, accesses);
    charge(site, passage);
    if (sampled_ != no_site) [[unlikely]] {
        sample_.push_back({instruction.site, false, passage, accesses.empty() ? VirtAddr() : accesses[0].address()});
        if (sample_.size() == sample_length) finish_sample();
    }
    previous_ = {site.uops.flow != Flow::Onward ? instruction.site : no_site, instruction.address};

    // A call lasts until the stack has risen past its return address.
    if (accesses.empty()) return;
    if (site.uops.is_call()) {
        const VirtAddr slot = accesses.back().address();
        close_calls_below(slot + 1);
        site.open_calls++;
        calls_.push({{slot}, instruction.site, accounts_.totals});
    } else if (site.uops.flow == Flow::Return) {
        const VirtAddr slot = accesses.back().address();
        const bool leaves = calls_.depth() == 0 || calls_[1].slot < slot;
        close_calls_below(slot + 1);
        if (leaves && !chosen_.is_everything()) lose_track();
    }
}

void TimingLens::on_log(std::span<const LogEntry> log) {
    for (auto entry = log.begin(); entry != log.end();) {
        const auto head = entry++;
        while (entry != log.end() && entry->kind() != LogEntry::Kind::Instruction) {
            ++entry;
        }
        const Instance instruction = by_number_[head->number()];
        if (instruction.site != no_site) time(instruction, {head + 1, entry}, head->miss);
    }
}

void TimingLens::close_calls_below(VirtAddr address) {
    calls_.end_calls_below(address, [&](const OpenCall& call) {
        Site& site = accounts_.sites[call.site];
        if (--site.open_calls > 0) return;  // the outermost call of a recursion covers the rest
        site.in_calls += accounts_.totals;
        site.in_calls -= call.before;
    });
}

void TimingLens::interrupt() {
    core_.drain();
    previous_ = {};
}

void TimingLens::lose_track() {
    interrupt();
    close_calls_below(whole_stack);
    is_inside_ = false;
}

void TimingLens::on_signal(const SignalEvent& signal) {
    if (signal.kind == SignalEvent::Kind::Handled) interrupt();
}

// Ever more seldom, so that the last sample is of the loop's steady state and costs next to nothing.
void TimingLens::start_sample(Site& branch) {
    branch.next_sample = 3 * branch.taken + 1;
    sampled_ = previous_.site;
}

void TimingLens::finish_sample() {
    std::map<SiteId, Sample>& samples = accounts_.samples;
    const auto passes = [&](const Sample& sample) { return std::ranges::count(sample, sampled_, &Step::site); };
    Sample& kept = samples[sampled_];
    if (2 * passes(sample_) >= passes(kept)) kept.swap(sample_);
    sample_.clear();
    sampled_ = no_site;
    if (samples.size() <= most_samples) return;
    samples.erase(
        std::ranges::min_element(samples, {}, [&](const auto& one) { return accounts_.sites[one.first].taken; }));
}

const Accounts& TimingLens::settle() {
    close_calls_below(whole_stack);
    if (sampled_ != no_site) finish_sample();
    return accounts_;
}

}  // namespace cutaway::timing
