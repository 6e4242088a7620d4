// The table of topics. The command line and the browser both build their questions from it.
#pragma once

#include <string>
#include <vector>

#include "explain/answers.h"

namespace cutaway::explain {

struct TopicOption {
    std::string name;
    std::string shape;  // of its value; empty for a flag
    std::string help;
    bool is_local = false;  // it names files or runs tools, so a page may not set it
};

struct Topic {
    std::string name;
    std::string question;
    std::string example;
    std::string operands;
    std::vector<TopicOption> options;
    Answer (*answer)(const Question& question);  // throws an Error on bad input
};

std::vector<Topic> topics();

}  // namespace cutaway::explain
