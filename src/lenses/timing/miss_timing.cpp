#include "lenses/timing/miss_timing.h"

namespace cutaway::timing {
namespace {

template <typename Level>
u32 latency_of(const std::optional<Level>& level) {
    return level ? level->latency : 0;
}

bool has_missed_l2(const Miss& miss) {
    return miss.data == Miss::Data::L3 || miss.data == Miss::Data::Memory;
}

}  // namespace

Prefetcher::Prefetcher(const PrefetcherConfig& config)
    : last_lines_(config.streams), streams_(config.streams, {.requests = Queue(config.distance)}) {}

// The clock algorithm: a stream that has moved since the hand last passed is spared.
size_t Prefetcher::choose_victim() {
    do {
        hand_ = hand_ + 1 == streams_.size() ? 0 : hand_ + 1;
    } while (std::exchange(streams_[hand_].was_used, false));
    return hand_;
}

Cycle Prefetcher::time_of_request(u64 line, Cycle now) {
    constexpr u64 longest_step = 2;
    if (streams_.empty()) return now;
    const auto near =
        std::ranges::find_if(last_lines_, [&](u64 last) { return line - last + longest_step <= 2 * longest_step; });
    const bool is_new = near == last_lines_.end();
    const size_t index = is_new ? choose_victim() : near - last_lines_.begin();
    Stream& stream = streams_[index];
    const i64 step = is_new ? 0 : static_cast<i64>(line - last_lines_[index]);
    const bool was_running = std::exchange(stream.is_running, step * stream.step > 0);
    stream.step = step;
    stream.was_used = !is_new;
    last_lines_[index] = line;

    // The second step in one direction starts the stream, which asks for all the lines within its distance at once.
    if (!stream.is_running) return now;
    if (!was_running) stream.requests.fill(now);
    const Cycle requested = stream.requests.next_vacancy();
    stream.requests.hold_until(now);
    return std::min(requested, now);
}

MissTiming::MissTiming(const CoreConfig& core, const HierarchyConfig& hierarchy)
    : hierarchy_(hierarchy),
      dram_(core.dram),
      line_bits_(std::countr_zero(hierarchy.caches[L1d].value_or(CacheConfig{}).line)),
      l2_latency_(latency_of(hierarchy.caches[L2])),
      fill_buffers_(core.misses.outstanding),
      page_walker_(hierarchy.walk_latency),
      from_l2_(hierarchy.caches[L2] ? core.misses.l2_transfer : 1),
      from_l3_(core.misses.l3_transfer),
      from_dram_(core.dram.transfer),
      banks_(core.dram.banks),
      prefetcher_(core.prefetcher) {}

Cycle MissTiming::translate(const Miss& miss, Cycle now) {
    if (miss.translation == Miss::Translation::FirstLevel) return now;
    now += latency_of(hierarchy_.tlbs[L2Tlb]);
    return miss.translation == Miss::Translation::Walk ? page_walker_.book(now) + hierarchy_.walk_latency : now;
}

// A bank reads from the one row that it holds open.
Cycle MissTiming::read_dram(PhysAddr address, Cycle now) {
    const auto [number, row, column] = dram_.locate(address);
    Bank& bank = banks_[number];
    counts_.reads++;
    if (bank.open_row == row) {
        counts_.row_hits++;
    } else {
        bank = {row, std::max(now, bank.opened) + dram_.row_miss};
    }
    return from_dram_.book(std::max(now, bank.opened)) + hierarchy_.memory_latency;
}

Cycle MissTiming::bring_to_l2(VirtAddr address, const Miss& miss, Cycle now) {
    if (!has_missed_l2(miss)) return now;
    if (hierarchy_.caches[L3]) now = from_l3_.book(now) + hierarchy_.caches[L3]->latency;
    return miss.data == Miss::Data::Memory ? read_dram(start_of(miss.frame) + address.page_offset(), now) : now;
}

Cycle MissTiming::serve_data(VirtAddr address, const Miss& miss, Cycle now) {
    now = translate(miss, now);
    if (miss.data == Miss::Data::FirstLevel) return serve_hit(address, now);

    const u64 line = address.value >> line_bits_;
    Cycle& buffer = *std::ranges::min_element(fill_buffers_);
    const Cycle start = std::max(now, buffer);
    const Cycle requested = prefetcher_.time_of_request(line, start);
    if (miss.data == Miss::Data::Memory && requested < start) counts_.prefetched++;
    buffer = from_l2_.book(std::max(start, bring_to_l2(address, miss, requested))) + l2_latency_;
    arrivals_[line % arrivals_.size()] = {line, buffer, miss.data == Miss::Data::Memory};
    return buffer;
}

Cycle MissTiming::serve_fetch(VirtAddr address, const Miss& miss, Cycle now) {
    now = translate(miss, now);
    return miss.data == Miss::Data::FirstLevel ? now : from_l2_.book(bring_to_l2(address, miss, now)) + l2_latency_;
}

}  // namespace cutaway::timing
