// What keeps a search from going on for ever.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "base/types.h"

namespace cutaway::explore {

constexpr u64 unbounded = ~u64{0};

struct Bounds {
    u64 seconds = 30;  // 0 for no limit
    u64 states = 10'000'000;
    u64 memory = u64{1} << 30;
    u64 preemptions = unbounded;
    u64 outputs = 10'000;
};

// These two are for each run.
constexpr u64 most_threads = 128;
constexpr u64 most_printed = 1 << 20;

// Why a search left something out.
enum class Cut : u8 { Time, States, Memory, Preemptions, Outputs, Threads, Printing, Instructions, Unsupported, User };

struct Progress {
    u64 states = 0;
    u64 outputs = 0;
    u64 preemptions = 0;  // the bound of the present round
};

// Is called many times a second, by one thread at a time. It returns false to end the search.
using OnProgress = std::function<bool(const Progress&)>;

// Watches the bounds that do not depend on the program alone. Any thread may ask it.
class Watchdog {
public:
    Watchdog(const Bounds& bounds, OnProgress on_progress);

    bool should_stop();
    std::optional<Cut> reason() const { return reason_; }

    void note(const Progress& progress);
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    // The next part of the work may last until this share of the time is spent. It goes on where the last part has
    // only run out of its own share of time or memory.
    void allow_until(double share);

    // Extends the deadline once the search is over, since explaining what it found takes time too.
    void allow_for_explaining();

private:
    using Clock = std::chrono::steady_clock;

    Bounds bounds_;
    OnProgress on_progress_;
    Clock::time_point start_ = Clock::now();
    u64 memory_before_;
    std::atomic<Clock::time_point> next_check_ = start_;
    std::atomic<std::optional<Cut>> reason_{std::nullopt};

    std::mutex mutex_;
    Progress progress_;
    bool is_explaining_ = false;
    double share_ = 1;
    double last_second_ = static_cast<double>(bounds_.seconds);
};

}  // namespace cutaway::explore
