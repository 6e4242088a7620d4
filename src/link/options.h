// The command line of GNU ld, as far as gcc, clang and build systems use it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/types.h"

namespace cutaway::link {

// Options that hold from where they stand on the command line.
struct InputMode {
    bool only_archives = false;
    bool as_needed = false;
    bool whole_archive = false;
    bool copy_dependencies = false;
};

struct Input {
    enum class Kind { File, Library, StartGroup, EndGroup };
    Kind kind = Kind::File;
    std::string name;  // a path, or what follows -l
    InputMode mode;
};

struct LinkOptions {
    std::vector<Input> inputs;
    std::vector<std::string> library_folders;
    std::vector<std::string> dependency_folders;  // -rpath-link
    std::string output = "a.out";
    std::string scratch_folder;                // holds objects that were compiled on the way; messages leave it out
    std::vector<std::string> sources;          // of those objects
    std::vector<std::string> include_folders;  // that they were compiled with

    bool shared = false;
    bool pie = false;
    bool i386 = false;
    std::string entry;
    std::string interpreter = "/lib64/ld-linux-x86-64.so.2";
    std::optional<u64> base_address;
    std::optional<u64> text_address;

    std::vector<std::string> undefined;
    std::vector<std::string> wrapped;
    std::vector<std::string> definitions;  // --defsym NAME=VALUE
    std::vector<std::string> version_scripts;
    std::vector<std::string> dynamic_lists;
    std::vector<std::string> exported_patterns;
    std::vector<std::string> excluded_archives;
    bool export_all = false;
    bool symbolic = false;
    bool symbolic_functions = false;
    bool no_undefined = false;
    bool allow_library_undefined = false;
    bool allow_duplicates = false;

    std::string soname;
    std::vector<std::string> run_paths;
    bool new_tags = true;  // DT_RUNPATH in place of DT_RPATH
    bool bind_now = false;
    bool relro = true;
    bool forbid_text_relocations = false;
    bool gnu_hash = true;
    bool sysv_hash = true;
    u64 loader_flags = 0;  // DF_1_*
    u64 stack_size = 0;
    std::optional<bool> executable_stack;

    bool gc_sections = false;
    bool print_gc_sections = false;
    bool eh_frame_header = false;
    bool build_id = false;
    bool strip_all = false;
    bool strip_debug = false;
    std::string retained_symbols;  // a file that lists the only names to keep in .symtab
    std::string package_metadata;

    bool fatal_warnings = false;
    bool warn_of_executable_stack = true;
    bool forbid_executable_stack = false;
    bool forbid_writable_code = false;
    bool check_types = true;

    bool print_version = false;
    bool print_emulations = false;
    bool print_help = false;
    bool verbose = false;
    int trace_level = 0;  // how often -t was given
    std::vector<std::string> traced_symbols;
    bool cross_references = false;

    std::string map;  // a path, or "-" for standard output
    bool explain = false;
    bool unfold = false;  // explain the insides of the system's libraries too
    std::vector<std::string> why;
    std::string json;

    bool is_position_independent() const { return shared || pie; }
    bool wants_explanation() const { return explain || !why.empty() || !json.empty(); }
};

// Throws an Error on an option that is unknown, or that would change the result and is not supported.
LinkOptions parse_ld_arguments(const std::vector<std::string>& arguments);

// The long options that the parser takes, such as "--push-state".
std::vector<std::string> list_ld_options();

// Replaces each @FILE by the words in that file.
std::vector<std::string> expand_response_files(const std::vector<std::string>& arguments);

// Compiles the sources among gcc's arguments into `scratch`, and asks the compiler what it would tell the linker:
// the start files, the libraries and their folders. Throws an Error if the compiler fails.
LinkOptions prepare_link(const std::vector<std::string>& gcc_arguments, const TemporaryFolder& scratch);

}  // namespace cutaway::link
