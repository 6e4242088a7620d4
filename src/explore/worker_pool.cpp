#include "explore/worker_pool.h"

#include <utility>

namespace cutaway::explore {

WorkerPool::WorkerPool(size_t size) : barrier_(static_cast<std::ptrdiff_t>(size)) {
    for (size_t worker = 1; worker < size; worker++) {
        threads_.emplace_back([this, worker] {
            for (barrier_.arrive_and_wait(); job_ != nullptr; barrier_.arrive_and_wait()) {
                work(worker);
                barrier_.arrive_and_wait();
            }
        });
    }
}

WorkerPool::~WorkerPool() {
    job_ = nullptr;
    barrier_.arrive_and_wait();
}

void WorkerPool::work(size_t worker) {
    try {
        for (size_t index = next_++; index < count_; index = next_++) {
            (*job_)(worker, index);
        }
    } catch (...) {
        const std::scoped_lock lock(failure_mutex_);
        failure_ = std::current_exception();
    }
}

void WorkerPool::run(size_t count, const Job& job) {
    constexpr size_t fewest_to_share = 4;
    job_ = &job;
    count_ = count;
    next_ = 0;
    const bool is_shared = count >= fewest_to_share;
    if (is_shared) barrier_.arrive_and_wait();
    work(0);
    if (is_shared) barrier_.arrive_and_wait();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace cutaway::explore
