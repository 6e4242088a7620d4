// What the page is told of the process graph, and of the other runs that the program could have had.
#pragma once

#include "view/program/answers/answer.h"

namespace cutaway::view::answers {

struct Vertex {
    enum class Kind : u8 { Start, Fork, Exec, Print, Signal, Wait, Exit, Lock, Data };

    Moment at = 0;
    Pid thread{};
    Kind kind = Kind::Start;
    std::string text;
    std::vector<size_t> causes;  // positions among the vertices
    size_t row = 0;
};

struct Graph {
    std::vector<Vertex> vertices;
    bool is_full = false;
};

struct Outcome {
    std::string schedule;
    std::string printed;
    std::vector<std::string> when;
    std::string message;         // of what goes wrong
    std::optional<size_t> race;  // its number, if that is a data race
};

struct Outcomes {
    bool is_cut = false;
    bool is_complete = false;
    std::vector<std::string> coverage;
    std::vector<Outcome> outputs;
    std::vector<Outcome> problems;
};

struct Search {
    std::string schedule;       // the one that this run follows
    std::optional<u64> states;  // while it is under way
    bool is_stopping = false;
    std::optional<Outcomes> result;
};

}  // namespace cutaway::view::answers
