// Shows on a terminal that a long run is getting on. The guest shares that terminal, so this is its Host too:
// the progress line appears only while the guest is silent, and is gone before the guest reads or writes.
#pragma once

#include <chrono>
#include <functional>

#include "base/tail.h"
#include "host/real_host.h"

namespace cutaway::cli {

struct SwallowedOutput {
    u64 hash = 0;  // of the standard output
    Tail errors;
};

class ProgressHost : public RealHost {
public:
    ProgressHost();
    ~ProgressHost() override { erase_progress(); }

    void show_progress(u64 instructions);
    void show_progress(const std::function<std::string(u64 seconds)>& describe);
    void erase_progress();

    // From now on nothing that the guest writes is shown.
    void swallow_output() { swallows_output_ = true; }
    const SwallowedOutput& swallowed() const { return swallowed_; }

    Input read_input(const InputRequest& request) override;
    int write_output(StandardStream stream, std::string_view bytes) override;

private:
    using Clock = std::chrono::steady_clock;

    bool has_terminal_;
    bool output_is_terminal_;
    bool swallows_output_ = false;
    SwallowedOutput swallowed_;
    bool is_shown_ = false;
    bool is_at_line_start_ = true;
    Clock::time_point start_ = Clock::now();
    Clock::time_point next_update_;
};

// The width of the terminal on standard error, or a width that suits a file.
size_t report_width();

}  // namespace cutaway::cli
