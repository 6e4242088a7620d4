#include "cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/messages.h"
#include "base/terminal.h"
#include "base/text.h"

namespace cutaway::cli {

constexpr std::chrono::milliseconds silence_before_progress(1500);
constexpr std::chrono::milliseconds update_interval(200);
constexpr const char* erase_line = "\r\x1b[K";

// A job in the background must leave the terminal alone.
ProgressHost::ProgressHost()
    : has_terminal_(tcgetpgrp(STDERR_FILENO) == getpgrp()),
      output_is_terminal_(isatty(STDOUT_FILENO) != 0),
      next_update_(start_ + silence_before_progress) {}

void ProgressHost::show_progress(u64 instructions) {
    constexpr u64 million = 1'000'000;
    show_progress([&](u64 seconds) {
        return tr("cutaway: {} million instructions in {} s", format_count(instructions / million), seconds);
    });
}

void ProgressHost::show_progress(const std::function<std::string(u64 seconds)>& describe) {
    if (!has_terminal_ || !is_at_line_start_ || Clock::now() < next_update_) return;
    next_update_ = Clock::now() + update_interval;
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start_).count();
    fmt::print(stderr, "{}{}", erase_line, Style::of(stderr).faint(describe(seconds)));
    is_shown_ = true;
}

void ProgressHost::erase_progress() {
    if (is_shown_) std::fputs(erase_line, stderr);
    is_shown_ = false;
}

Input ProgressHost::read_input(const InputRequest& request) {
    if (request.patience != 0) erase_progress();
    return RealHost::read_input(request);
}

int ProgressHost::write_output(StandardStream stream, std::string_view bytes) {
    if (swallows_output_) {
        // Byte by byte, so that it does not matter how the output was cut into writes.
        constexpr u64 prime = 0x100000001b3;
        for (const u8 byte : stream == StandardStream::Output ? bytes : "") {
            swallowed_.hash = (swallowed_.hash + byte + 1) * prime;
        }
        if (stream == StandardStream::Errors) swallowed_.errors.append(bytes);
        return 0;
    }
    if (has_terminal_ && !bytes.empty()) {
        erase_progress();
        if (stream == StandardStream::Errors || output_is_terminal_) {
            is_at_line_start_ = bytes.ends_with('\n');
            next_update_ = Clock::now() + silence_before_progress;
        }
    }
    return RealHost::write_output(stream, bytes);
}

size_t report_width() {
    constexpr size_t width_of_file = 120;
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : width_of_file;
}

}  // namespace cutaway::cli
