// What the passes of symbol resolution share.
#pragma once

#include "link/context.h"

namespace cutaway::link {

// rules.cpp

// Decides, for each name, which of several definitions it gets.
void add_object_symbols(Context& context, ObjectFile& file);

bool satisfies_a_reference(const Context& context, const SharedLibrary& library);
// Makes it one of the libraries that the output needs, and adds its symbols.
void take_library(Context& context, SharedLibrary& library);

// search.cpp

// The path of a file or an -l library, named on the command line or in `script`. Throws an Error if there is none.
std::string find_input(const Context& context, const Input& input, const InputFile* script);

// The first of `names` in the first -L or system folder that has one. Empty if there is none.
std::string find_in_library_folders(const LinkOptions& options, const std::vector<std::string>& names);

InputFile open_input(Context& context, const std::string& path);

}  // namespace cutaway::link
