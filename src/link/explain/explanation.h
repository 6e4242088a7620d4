// What a link did and why, as plain data. web/generate.ts makes the JSON of --json and the page's types from these
// structs, so the names of their members are part of that format.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/terminal.h"
#include "base/types.h"

namespace cutaway::link::shown {

using Hex = u64;  // a number that the JSON shows as "0x1f"

struct Message {
    std::string severity;
    std::string kind;
    std::string message;
    std::vector<std::string> details;
    std::string fix;
};

// One file of the scan, or one member taken from an archive. The lists hold what it changed. Unless the explanation is
// unfolded, they leave out symbols that only the system's files know of.
struct ScanStep {
    enum class Kind : u8 { Object, Archive, Library, Member };

    std::string file;
    Kind kind = Kind::Object;
    bool system = false;
    std::string chosen_for;  // for a member: the symbol, and the file that wanted it
    std::string wanted_by;
    bool dropped = false;               // a library that nothing needed, under --as-needed
    u64 members = 0;                    // how many an archive gave
    std::vector<std::string> resolved;  // moved from the undefined set to the defined one
    std::vector<std::string> defined;   // defined before anything asked for them
    std::vector<std::string> undefined;
    std::string outcome;  // in words
};

struct Choice {
    std::string symbol;
    std::string winner;
    std::string loser;
    std::string rule;    // for programs, such as "strong-over-weak"
    std::string reason;  // for people
};

struct Reference {
    std::string symbol;
    std::string defined_in;  // empty if it is undefined
    std::string wanted_by;   // empty if no file refers to it
    std::string words;
};

// The chain of references that brought a symbol in, from the symbol back to the command line.
struct Why {
    std::string symbol;
    std::vector<Reference> chain;  // empty if the link does not mention the symbol
};

struct Part {
    std::string file;  // empty for what the linker made, and for the system's files when they are folded
    std::string section;
    Hex address = 0;
    u64 size = 0;
    u64 folded = 0;  // how many sections of the system's files this stands for
};

struct Section {
    std::string name;
    Hex address = 0;
    u64 size = 0;
    bool relro = false;
    std::vector<Part> parts;
};

struct Segment {
    std::string permissions;  // such as "r-x"
    Hex address = 0;
    u64 file_offset = 0;
    u64 file_size = 0;
    u64 memory_size = 0;
    std::vector<Section> sections;
};

struct Patch {
    std::string file;
    std::string section;
    u64 offset = 0;
    std::string within;  // such as "main+0x9"
    std::string type;
    std::string symbol;
    std::string method;   // in words
    std::string formula;  // "S + A - P"; empty when the linker computes nothing
    std::string numbers;  // "0x4004e8 + (-4) - 0x4004df"
    Hex value = 0;
    Hex address = 0;     // of the bytes shown
    std::string before;  // "00 00 00 00"
    std::string after;
};

struct Explanation {
    std::string output;
    bool succeeded = false;
    std::vector<Message> diagnostics;
    std::vector<ScanStep> scan;
    std::vector<Choice> choices;
    std::vector<Why> why;
    std::vector<Segment> segments;
    std::vector<Patch> relocations;
    u64 folded_relocations = 0;
};

template <typename Answer>
Json json_of(const Answer& answer);

std::string in_words(const ScanStep& step);
std::string in_words(const Reference& reference);
std::string render_explanation(const Explanation& explanation, const Style& style);
std::string render_why(const Explanation& explanation, const Style& style);

}  // namespace cutaway::link::shown
