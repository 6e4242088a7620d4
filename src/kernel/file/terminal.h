// The line discipline: what a terminal driver does with each key before a program reads it.
#pragma once

#include <list>

#include "kernel/types.h"

namespace cutaway::os {

// The fields of Linux's struct termios, with the flags of <termios.h>.
struct TerminalSettings {
    u32 input = 0;
    u32 output = 0;
    u32 control = 0;
    u32 local = 0;
    std::array<char, 19> keys{};

    void digest(auto& into) const { into.fields(*this, input, output, control, local, keys); }
};

class LineDiscipline {
public:
    LineDiscipline();

    const TerminalSettings& settings() const { return settings_; }
    void change(const TerminalSettings& settings);
    bool is_canonical() const;
    bool translates_newlines() const;

    // Outside canonical mode, how long a read waits before it returns nothing.
    Nanoseconds read_timeout() const;

    struct Reaction {
        std::string echo;
        int signal = 0;  // for the foreground group
    };
    Reaction press(char key);

    u64 available() const;
    bool is_readable() const;
    std::string take(u64 size);  // at most one line in canonical mode; empty for Ctrl-D
    void finish_line();
    void discard_input();

    void digest(auto& into) const {
        const auto& [settings, line, finished] = *this;
        into.add(settings, line, finished);
    }

private:
    bool is_key(char key, size_t role) const { return key != 0 && key == settings_.keys[role]; }
    std::string echo_of(char key) const;
    std::string erase_character();
    std::string edit(char key);

    TerminalSettings settings_;
    std::string line_;                 // still being edited
    std::list<std::string> finished_;  // waiting to be read
};

}  // namespace cutaway::os
