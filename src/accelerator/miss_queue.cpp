#include "accelerator/miss_queue.h"

#include <utility>

namespace cutaway::accelerator {

void MissQueue::serve() {
    constexpr size_t lead = 6;
    const std::span requests(requests_.data(), std::exchange(count_, 0));
    if (requests.empty()) return;
    const Cache* l3 = hierarchy_->cache(L3);
    const unsigned l3_line_bits = l3 != nullptr ? std::countr_zero(hierarchy_->config().caches[L3]->line) : 0;

    for (size_t index = 0; index < requests.size(); index++) {
        if (l3 != nullptr && index + lead < requests.size()) {
            const Cache::Line* set = l3->lines(l3->set_of(requests[index + lead].address.value >> l3_line_bits)).data();
            for (size_t offset = 0; offset <= 4 * host_line_size; offset += host_line_size) {
                __builtin_prefetch(reinterpret_cast<const u8*>(set) + offset);
            }
        }
        const auto& [address, costs, kind, from] = requests[index];
        if (kind == Kind::WriteBack) {
            hierarchy_->write_below(from, address);
        } else {
            const Miss::Data source = hierarchy_->ask_below(from, address, kind == Kind::Write, *costs);
            if (limit_ == 1) miss_.include(source, address);
        }
    }
}

}  // namespace cutaway::accelerator
