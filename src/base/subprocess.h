// Runs another host program, such as the compiler, and spells its command for people. No shell is involved, so each
// argument stays as it is.
#pragma once

#include <spawn.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cutaway {

struct Subprocess {
    std::vector<std::string> arguments;  // the first is looked up on PATH
    std::filesystem::path folder;        // where it runs; empty for the current folder
    std::string input;                   // all of its standard input
    bool shows_errors = false;           // its standard error is ours, so it may use colour
};

struct SubprocessResult {
    int status = 0;  // 128 + N when signal N ended it
    std::string output;
    std::string errors;
};

// Waits for the program to end. Throws an Error if it cannot be started.
SubprocessResult run_subprocess(const Subprocess& subprocess);

// Starts it with no signal blocked, whatever Cutaway has blocked for itself. Gives -1, and the cause in errno, if it
// cannot.
pid_t spawn(const std::vector<std::string>& arguments, const posix_spawn_file_actions_t* actions = nullptr);

// A status from wait(), as a shell reports it.
int as_shell_status(int wait_status);

// The list that exec() and getopt() take. It ends in a null pointer.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

std::vector<std::string> own_environment();
std::string variable_or(const char* name, const char* fallback);  // a blank value counts as none

// The words of $CC or $CXX, or else gcc or g++.
std::vector<std::string> chosen_compiler(bool is_cpp);

size_t count_cores();  // that we and our subprocesses may use

// As one word of a command that the user can paste.
std::string quote_for_shell(const std::string& word);
std::string join_for_shell(const std::vector<std::string>& words);

// Splits flags at blanks, as a shell would: quotes and backslashes keep a word together. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);

}  // namespace cutaway
