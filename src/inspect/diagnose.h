// Something that happened at one point of a run, told in the one shape that all commands use: a headline that stands
// alone, the source line, the context, and the remedy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/terminal.h"
#include "inspect/backtrace.h"

namespace cutaway {

// Another line that is part of the story, such as where a block was freed.
struct RelatedPlace {
    std::string sentence;
    StackFrame frame;
    std::string called_from;
};

struct Diagnostic {
    enum class Severity : u8 {
        Crash,
        Hang,
        Stopped,      // nothing is known to be wrong: the run was cut short here
        Unsupported,  // the fault is Cutaway's
        Finding,      // a mistake, though the program may have run on
    };

    struct MemoryAccess {
        VirtAddr address;
        Access access = Access::Read;
        u64 size = 0;
        std::string region;  // the one that it is in or near, if any
    };

    Severity severity = Severity::Crash;
    std::string kind;  // a stable code, such as "null-dereference"
    std::string headline;
    std::vector<std::string> notes;
    std::vector<RelatedPlace> related_places;
    std::string help;

    Pid process{};
    Pid thread{};
    std::string process_name;
    int signal = 0;
    std::optional<MemoryAccess> access;
    std::string instruction;
    Backtrace backtrace;
    u64 count = 1;  // how often the same thing happened at the same place
};

// A diagnosis of a thread as it now stands, with all but its story filled in.
Diagnostic begin_diagnostic(Inspector& inspector, const ThreadView& thread, const std::vector<Activation>& stack);

// Adds it to the list, or counts it with one that says the same of the same place.
void merge_into(std::vector<Diagnostic>& list, Diagnostic diagnostic);

struct TextOptions {
    Style style;
    size_t width = 100;
    bool unfolds_libraries = false;
};

std::string render(const Diagnostic& diagnostic, const TextOptions& options);
Json to_json(const Diagnostic& diagnostic);

// Breaks a sentence between words, and indents the later lines to stand under the first.
std::string show_paragraph(const std::string& label, std::string_view sentence, size_t width);

// The last lines of what a guest wrote to its standard error, under a label. Empty if it wrote nothing.
std::string show_last_errors(std::string_view errors, const std::string& indent, const TextOptions& options);

// Users' text made printable, and cut with an ellipsis to so many columns.
std::string fit(std::string_view text, size_t width);

}  // namespace cutaway
