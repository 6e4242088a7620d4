#include "base/stop_signals.h"

#include <algorithm>
#include <array>

namespace cutaway {

static bool is_ignored(int signal) {
    struct sigaction action {};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

sigset_t signal_set(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) {
        sigaddset(&set, signal);
    }
    return set;
}

sigset_t without_ignored(std::initializer_list<int> signals) {
    sigset_t set = signal_set(signals);
    for (const int signal : signals) {
        if (is_ignored(signal)) sigdelset(&set, signal);
    }
    return set;
}

StopSignals::StopSignals(std::initializer_list<int> signals) : signals_(signal_set(signals)) {
    if (is_ignored(SIGHUP)) sigdelset(&signals_, SIGHUP);  // as under nohup
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
}

StopSignals::~StopSignals() {
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

bool StopSignals::take(std::chrono::milliseconds patience) const {
    using namespace std::chrono_literals;
    const timespec time = {patience / 1s, patience % 1s / 1ns};
    return sigtimedwait(&signals_, nullptr, &time) > 0;
}

void hold_back_interruptions() {
    const sigset_t held = without_ignored({SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ});
    pthread_sigmask(SIG_BLOCK, &held, nullptr);
}

bool is_interrupted() {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP},
                               [&](int signal) { return sigismember(&pending, signal) == 1; });
}

}  // namespace cutaway
