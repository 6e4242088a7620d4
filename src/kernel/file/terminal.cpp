#include "kernel/file/terminal.h"

#include <termios.h>

#include "base/lists.h"
#include "base/text.h"

namespace cutaway::os {
namespace {

constexpr size_t longest_line = 4095;
constexpr char delete_key = 0x7f;

constexpr char control(char letter) {
    return static_cast<char>(letter ^ 0x40);
}

bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

}  // namespace

LineDiscipline::LineDiscipline()
    : settings_{ICRNL | IXON | IUTF8, OPOST | ONLCR, B38400 | CS8 | CREAD,
                ISIG | ICANON | ECHO | ECHOE | ECHOK | ECHOCTL | ECHOKE | IEXTEN} {
    auto& keys = settings_.keys;
    keys[VINTR] = control('C');
    keys[VQUIT] = control('\\');
    keys[VSUSP] = control('Z');
    keys[VEOF] = control('D');
    keys[VKILL] = control('U');
    keys[VWERASE] = control('W');
    keys[VERASE] = delete_key;
    keys[VMIN] = 1;
}

void LineDiscipline::change(const TerminalSettings& settings) {
    settings_ = settings;
    if (is_canonical()) return;
    finish_line();
    std::erase(finished_, "");
}

bool LineDiscipline::is_canonical() const {
    return has(settings_.local, ICANON);
}

bool LineDiscipline::translates_newlines() const {
    return has(settings_.output, OPOST) && has(settings_.output, ONLCR);
}

Nanoseconds LineDiscipline::read_timeout() const {
    if (is_canonical() || settings_.keys[VMIN] != 0) return never;
    return static_cast<u8>(settings_.keys[VTIME]) * (one_second / 10);
}

std::string LineDiscipline::echo_of(char key) const {
    const bool is_control = (static_cast<u8>(key) < ' ' && key != '\n' && key != '\t') || key == delete_key;
    return is_control && has(settings_.local, ECHOCTL) ? std::string{'^', control(key)} : std::string{key};
}

// Returns what rubs the character out on the screen. A Chinese one is three bytes, and two columns.
std::string LineDiscipline::erase_character() {
    size_t start = line_.size() - 1;
    while (start > 0 && continues_character(line_[start])) {
        start--;
    }
    const size_t columns = display_width(echo_of(line_[start]) + line_.substr(start + 1));
    line_.resize(start);
    std::string echo;
    echo += repeat("\b \b", columns);
    return echo;
}

std::string LineDiscipline::edit(char key) {
    std::string echo;
    const auto erase_while = [&](auto holds) {
        while (!line_.empty() && holds(line_.back())) {
            echo += erase_character();
        }
    };
    if (is_key(key, VERASE)) {
        if (!line_.empty()) echo = erase_character();
    } else if (is_key(key, VWERASE)) {
        erase_while([](char last) { return last == ' '; });
        erase_while([](char last) { return last != ' '; });
    } else if (is_key(key, VKILL)) {
        erase_while([](char) { return true; });
    } else if (is_key(key, VEOF)) {
        finished_.push_back(std::exchange(line_, {}));
    } else if (key == '\n' || is_key(key, VEOL)) {
        finished_.push_back(std::exchange(line_, {}) + key);
        echo = key;
    } else if (line_.size() < longest_line) {
        line_ += key;
        echo = echo_of(key);
    }
    return echo;
}

LineDiscipline::Reaction LineDiscipline::press(char key) {
    if (key == '\r' && has(settings_.input, IGNCR)) return {};
    if (key == '\r' && has(settings_.input, ICRNL)) key = '\n';

    Reaction reaction;
    for (const auto& [role, signal] : {std::pair(VINTR, SIGINT), {VQUIT, SIGQUIT}, {VSUSP, SIGTSTP}}) {
        if (has(settings_.local, ISIG) && is_key(key, role)) reaction.signal = signal;
    }
    if (reaction.signal != 0) {
        if (!has(settings_.local, NOFLSH)) discard_input();
        reaction.echo = echo_of(key);
    } else if (is_canonical()) {
        reaction.echo = edit(key);
    } else {
        if (finished_.empty()) finished_.emplace_back();
        finished_.back() += key;
        reaction.echo = echo_of(key);
    }
    if (!has(settings_.local, ECHO)) reaction.echo = key == '\n' && has(settings_.local, ECHONL) ? "\n" : "";
    return reaction;
}

u64 LineDiscipline::available() const {
    return sum_of(finished_, [](const std::string& line) { return std::max<u64>(line.size(), 1); });
}

bool LineDiscipline::is_readable() const {
    const bool waits_for_more = !is_canonical() && settings_.keys[VTIME] == 0;
    return !finished_.empty() && (!waits_for_more || available() >= static_cast<u8>(settings_.keys[VMIN]));
}

std::string LineDiscipline::take(u64 size) {
    std::string bytes;
    while (!finished_.empty() && bytes.size() < size) {
        std::string& line = finished_.front();
        const size_t count = std::min(line.size(), size - bytes.size());
        bytes.append(line, 0, count);
        line.erase(0, count);
        if (line.empty()) finished_.pop_front();
        if (is_canonical()) break;
    }
    return bytes;
}

void LineDiscipline::finish_line() {
    if (!line_.empty()) finished_.push_back(std::exchange(line_, {}));
}

void LineDiscipline::discard_input() {
    line_.clear();
    finished_.clear();
}

}  // namespace cutaway::os
