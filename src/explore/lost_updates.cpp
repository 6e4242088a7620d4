#include "explore/lost_updates.h"

namespace cutaway::explore {
namespace {

// A read is remembered for this many accesses. That is enough for the delay loop with which a teacher widens a race.
constexpr u64 longest_update = 100'000;
constexpr size_t most_reads = 2 * longest_update;

}  // namespace

std::optional<LostUpdate> LostUpdates::note(const Accessor& accessor, const CpuObserver::DataAccess& access) {
    Flow& flow = threads_[accessor.thread].flows.back();
    const auto is_stale = [&](const Read& read) { return flow.accesses - read.count > longest_update; };
    flow.accesses++;
    if (access.access != Access::Write) {
        if (flow.reads.size() == most_reads)
            std::erase_if(flow.reads, [&](const auto& row) { return is_stale(row.second); });
        flow.reads[access.physical.value] = {accessor, flow.accesses};
        return std::nullopt;
    }
    const auto earlier = flow.reads.extract(access.physical.value);
    tell_readers(accessor, access.physical.value);
    if (!earlier || access.modifies || !earlier.mapped().writer || is_stale(earlier.mapped())) return std::nullopt;
    return LostUpdate{access.address, earlier.mapped().reader, *earlier.mapped().writer};
}

void LostUpdates::tell_readers(const Accessor& writer, u64 address) {
    for (auto& [id, thread] : threads_) {
        for (Flow& flow : thread.flows) {
            const auto found = flow.reads.find(address);
            if (found == flow.reads.end() || found->second.writer) continue;
            Read& read = found->second;
            read.reader.turn = thread.last_turn;
            read.writer = writer;
            if (id == writer.thread) read.writer->signal = thread.flows.back().signal;
        }
    }
}

void LostUpdates::leave_handler(Pid thread) {
    std::vector<Flow>& flows = threads_[thread].flows;
    if (flows.size() > 1) flows.pop_back();
}

}  // namespace cutaway::explore
