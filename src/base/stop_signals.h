// While a StopSignals lives, the signals that ask a program to end wait to be asked for. So there is time to save the
// guest's files, and to remove temporary ones.
#pragma once

#include <chrono>
#include <csignal>
#include <initializer_list>

namespace cutaway {

sigset_t signal_set(std::initializer_list<int> signals);

// Without those that are ignored, as under nohup. If one of them were blocked, it would be kept pending.
sigset_t without_ignored(std::initializer_list<int> signals);

class StopSignals {
public:
    // Threads that start later inherit the waiting.
    explicit StopSignals(std::initializer_list<int> signals = {SIGINT, SIGTERM, SIGHUP});
    ~StopSignals();
    StopSignals(const StopSignals&) = delete;
    StopSignals& operator=(const StopSignals&) = delete;

    // Takes one that has come, or that comes within this time.
    bool take(std::chrono::milliseconds patience = {}) const;

private:
    sigset_t signals_{};
    sigset_t before_{};
};

// For work on many threads, the same signals are held back for good, so that every thread can look for them. Call this
// before any thread starts. From then on a write to a broken pipe, or past the limit on a file's size, is only an
// error.
void hold_back_interruptions();

bool is_interrupted();

// What such work throws to give up.
struct Interrupted {};

}  // namespace cutaway
