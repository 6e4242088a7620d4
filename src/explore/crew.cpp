#include "explore/crew.h"

#include <utility>

namespace cutaway::explore {

Crew::Crew(size_t size) : gate_(static_cast<std::ptrdiff_t>(size)) {
    for (size_t worker = 1; worker < size; worker++) {
        threads_.emplace_back([this, worker] {
            for (gate_.arrive_and_wait(); job_ != nullptr; gate_.arrive_and_wait()) {
                work(worker);
                gate_.arrive_and_wait();
            }
        });
    }
}

Crew::~Crew() {
    job_ = nullptr;
    gate_.arrive_and_wait();
}

void Crew::work(size_t worker) {
    try {
        for (size_t index = next_++; index < count_; index = next_++) {
            (*job_)(worker, index);
        }
    } catch (...) {
        const std::scoped_lock lock(failure_mutex_);
        failure_ = std::current_exception();
    }
}

void Crew::run(size_t count, const Job& job) {
    constexpr size_t fewest_to_share = 4;
    job_ = &job;
    count_ = count;
    next_ = 0;
    const bool is_shared = count >= fewest_to_share;
    if (is_shared) gate_.arrive_and_wait();
    work(0);
    if (is_shared) gate_.arrive_and_wait();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace cutaway::explore
