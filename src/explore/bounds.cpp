#include "explore/bounds.h"

#include <unistd.h>

#include <fstream>

namespace cutaway::explore {
namespace {

u64 resident_bytes() {
    u64 size = 0;
    u64 resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

Watchdog::Watchdog(const Bounds& bounds, OnProgress on_progress)
    : bounds_(bounds), on_progress_(std::move(on_progress)), memory_before_(resident_bytes()) {}

bool Watchdog::should_stop() {
    constexpr std::chrono::milliseconds interval(20);
    if (reason() || Clock::now() < next_check_.load()) return reason().has_value();
    const std::scoped_lock lock(mutex_);
    next_check_ = Clock::now() + interval;
    if (last_second_ > 0 && seconds() >= last_second_ * share_) reason_ = Cut::Time;
    if (is_explaining_) return reason().has_value();

    // It stops a little short of the bound, to leave memory for the explanations.
    const u64 sixteenths = share_ < 1 ? 14 : 15;
    if (resident_bytes() > memory_before_ + bounds_.memory / 16 * sixteenths) reason_ = Cut::Memory;
    if (on_progress_ && !on_progress_(progress_)) reason_ = Cut::User;
    return reason().has_value();
}

void Watchdog::note(const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = progress;
}

void Watchdog::allow_until(double share) {
    share_ = share;
    next_check_ = start_;
    if (reason() != Cut::User) reason_ = std::nullopt;
}

void Watchdog::allow_for_explaining() {
    constexpr double least = 3;
    if (reason() == Cut::User) {
        last_second_ = seconds() + least;
    } else if (last_second_ > 0) {
        last_second_ = std::max(last_second_, seconds() + std::max(least, last_second_ / 3));
    }
    is_explaining_ = true;
    share_ = 1;
    reason_ = std::nullopt;
}

}  // namespace cutaway::explore
