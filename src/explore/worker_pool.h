// Host threads that share out numbered jobs.
#pragma once

#include <atomic>
#include <barrier>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cutaway::explore {

class WorkerPool {
public:
    explicit WorkerPool(size_t size);
    ~WorkerPool();

    size_t size() const { return threads_.size() + 1; }

    // Returns when all are done, or throws what one of them threw. The caller works too, as worker 0.
    using Job = std::function<void(size_t worker, size_t index)>;
    void run(size_t count, const Job& job);

private:
    void work(size_t worker);

    std::barrier<> barrier_;
    const Job* job_ = nullptr;  // null makes the threads end
    size_t count_ = 0;
    std::atomic<size_t> next_ = 0;
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
    std::vector<std::jthread> threads_;
};

}  // namespace cutaway::explore
