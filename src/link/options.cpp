#include "link/options.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "link/elf.h"

namespace cutaway::link {
namespace {

// An option that sets one flag of the LinkOptions or of the InputMode.
template <typename Settings>
struct Switch {
    std::string_view name;
    bool Settings::*field;
    bool value = true;
};

constexpr Switch<LinkOptions> switches[] = {
    {"shared", &LinkOptions::shared},
    {"Bshareable", &LinkOptions::shared},
    {"pie", &LinkOptions::pie},
    {"pic-executable", &LinkOptions::pie},
    {"no-pie", &LinkOptions::pie, false},
    {"E", &LinkOptions::export_all},
    {"export-dynamic", &LinkOptions::export_all},
    {"no-export-dynamic", &LinkOptions::export_all, false},
    {"Bsymbolic", &LinkOptions::symbolic},
    {"Bsymbolic-functions", &LinkOptions::symbolic_functions},
    {"no-undefined", &LinkOptions::no_undefined},
    {"allow-shlib-undefined", &LinkOptions::allow_library_undefined},
    {"no-allow-shlib-undefined", &LinkOptions::allow_library_undefined, false},
    {"allow-multiple-definition", &LinkOptions::allow_duplicates},
    {"enable-new-dtags", &LinkOptions::new_tags},
    {"disable-new-dtags", &LinkOptions::new_tags, false},
    {"gc-sections", &LinkOptions::gc_sections},
    {"no-gc-sections", &LinkOptions::gc_sections, false},
    {"print-gc-sections", &LinkOptions::print_gc_sections},
    {"eh-frame-hdr", &LinkOptions::eh_frame_header},
    {"no-eh-frame-hdr", &LinkOptions::eh_frame_header, false},
    {"build-id", &LinkOptions::build_id},
    {"s", &LinkOptions::strip_all},
    {"strip-all", &LinkOptions::strip_all},
    {"S", &LinkOptions::strip_debug},
    {"strip-debug", &LinkOptions::strip_debug},
    {"fatal-warnings", &LinkOptions::fatal_warnings},
    {"no-fatal-warnings", &LinkOptions::fatal_warnings, false},
    {"no-type-check", &LinkOptions::check_types, false},
    {"v", &LinkOptions::print_version},
    {"cref", &LinkOptions::cross_references},
    {"warn-execstack", &LinkOptions::warn_of_executable_stack},
    {"warn-execstack-objects", &LinkOptions::warn_of_executable_stack},
    {"no-warn-execstack", &LinkOptions::warn_of_executable_stack, false},
    {"error-execstack", &LinkOptions::forbid_executable_stack},
    {"no-error-execstack", &LinkOptions::forbid_executable_stack, false},
    {"error-rwx-segments", &LinkOptions::forbid_writable_code},
    {"no-error-rwx-segments", &LinkOptions::forbid_writable_code, false},
    {"no-warn-rwx-segments", &LinkOptions::forbid_writable_code, false},
    {"help", &LinkOptions::print_help},
    {"explain", &LinkOptions::explain},
    {"unfold", &LinkOptions::unfold},
};

constexpr Switch<InputMode> mode_switches[] = {
    {"static", &InputMode::only_archives},
    {"Bstatic", &InputMode::only_archives},
    {"dn", &InputMode::only_archives},
    {"non_shared", &InputMode::only_archives},
    {"Bdynamic", &InputMode::only_archives, false},
    {"dy", &InputMode::only_archives, false},
    {"call_shared", &InputMode::only_archives, false},
    {"as-needed", &InputMode::as_needed},
    {"no-as-needed", &InputMode::as_needed, false},
    {"whole-archive", &InputMode::whole_archive},
    {"no-whole-archive", &InputMode::whole_archive, false},
    {"copy-dt-needed-entries", &InputMode::copy_dependencies},
    {"no-copy-dt-needed-entries", &InputMode::copy_dependencies, false},
    {"add-needed", &InputMode::copy_dependencies},
    {"no-add-needed", &InputMode::copy_dependencies, false},
};

// The parser has code of its own for these.
constexpr std::string_view other_switches[] = {"push-state", "pop-state",         "start-group",
                                               "end-group",  "no-dynamic-linker", "print-map",
                                               "trace",      "verbose",           "version"};

constexpr Switch<LinkOptions> z_switches[] = {
    {"now", &LinkOptions::bind_now},
    {"lazy", &LinkOptions::bind_now, false},
    {"relro", &LinkOptions::relro},
    {"norelro", &LinkOptions::relro, false},
    {"defs", &LinkOptions::no_undefined},
    {"undefs", &LinkOptions::no_undefined, false},
    {"muldefs", &LinkOptions::allow_duplicates},
    {"text", &LinkOptions::forbid_text_relocations},
    {"notext", &LinkOptions::forbid_text_relocations, false},
};

constexpr std::pair<std::string_view, u64> z_loader_flags[] = {
    {"nodelete", DF_1_NODELETE}, {"nodlopen", DF_1_NOOPEN},     {"initfirst", DF_1_INITFIRST},
    {"origin", DF_1_ORIGIN},     {"interpose", DF_1_INTERPOSE},
};

constexpr std::pair<std::string_view, std::string LinkOptions::*> texts[] = {
    {"output", &LinkOptions::output},
    {"entry", &LinkOptions::entry},
    {"dynamic-linker", &LinkOptions::interpreter},
    {"soname", &LinkOptions::soname},
    {"Map", &LinkOptions::map},
    {"json", &LinkOptions::json},
    {"retain-symbols-file", &LinkOptions::retained_symbols},
    {"package-metadata", &LinkOptions::package_metadata},
};

constexpr std::pair<std::string_view, Words LinkOptions::*> lists[] = {
    {"library-path", &LinkOptions::library_folders},
    {"rpath", &LinkOptions::run_paths},
    {"rpath-link", &LinkOptions::dependency_folders},
    {"undefined", &LinkOptions::undefined},
    {"wrap", &LinkOptions::wrapped},
    {"defsym", &LinkOptions::definitions},
    {"version-script", &LinkOptions::version_scripts},
    {"dynamic-list", &LinkOptions::dynamic_lists},
    {"export-dynamic-symbol", &LinkOptions::exported_patterns},
    {"exclude-libs", &LinkOptions::excluded_archives},
    {"trace-symbol", &LinkOptions::traced_symbols},
    {"why", &LinkOptions::why},
};

// The one-letter options that take a value, which may follow without a space.
constexpr std::pair<char, std::string_view> letters[] = {
    {'o', "output"},  {'e', "entry"},     {'h', "soname"},       {'L', "library-path"},
    {'l', "library"}, {'u', "undefined"}, {'R', "rpath"},        {'m', "m"},
    {'z', "z"},       {'O', "O"},         {'y', "trace-symbol"},
};

// These ask for what is done anyway, or for a choice that no program can tell from ours.
constexpr std::string_view harmless_switches[] = {
    "g",
    "X",
    "discard-locals",
    "x",
    "discard-all",
    "relax",
    "no-relax",
    "sort-common",
    "warn-common",
    "warn-once",
    "demangle",
    "no-undefined-version",
    "undefined-version",
    "nostdlib",
    "warn-rwx-segments",
    "sysroot=/",
    "color-diagnostics",
    "no-keep-memory",
};
constexpr std::string_view harmless_values[] = {"plugin",      "plugin-opt", "O", "compress-debug-sections",
                                                "sort-common", "threads"};
constexpr std::string_view harmless_z[] = {
    "combreloc",
    "nocombreloc",
    "separate-code",
    "noseparate-code",
    "pack-relative-relocs",
    "nopack-relative-relocs",
    "max-page-size=4096",
    "max-page-size=0x1000",
    "common-page-size=4096",
    "common-page-size=0x1000",
};
constexpr std::string_view other_values[] = {"library", "m", "z", "hash-style", "Ttext", "Ttext-segment"};

template <typename Table, typename Key>
auto look_up(const Table& table, const Key& key) {
    for (const auto& [name, value] : table) {
        if (name == key) return value;
    }
    return decltype(table[0].second){};
}

[[noreturn]] void unsupported(const std::string& option) {
    throw Error(
        tr("the linker option '{}' is not supported, and ignoring it could change the result. Leave it out, "
           "or link with GNU ld.",
           printable(option)));
}

u64 parse_number(const std::string& text, int base) {
    char* end = nullptr;
    const u64 number = std::strtoull(text.c_str(), &end, base);
    if (text.empty() || *end != '\0') throw Error(tr("'{}' is not a number.", printable(text)));
    return number;
}

class Parser {
public:
    explicit Parser(Words words) : words_(std::move(words)) {}

    LinkOptions parse() {
        while (next_ < words_.size()) {
            const std::string& word = words_[next_++];
            if (word.size() > 1 && word[0] == '-') {
                parse_option(word);
            } else {
                add_input(Input::Kind::File, word);
            }
        }
        if (options_.shared) options_.pie = false;
        if (only_version_) options_.inputs.clear();
        return std::move(options_);
    }

private:
    // A long option may have one dash or two, so "-export-dynamic" is tried as a whole before "-e xport-dynamic".
    void parse_option(const std::string& word) {
        const bool two_dashes = word[1] == '-';
        const std::string body = word.substr(two_dashes ? 2 : 1);
        if (set_switch(switches, body, options_) || set_switch(mode_switches, body, mode_)) return;
        if (set_other_switch(body) || contains(harmless_switches, body)) return;

        const size_t equals = body.find('=');
        const std::string name = body.substr(0, equals);
        if (name == "build-id" && !body.starts_with("build-id=0x")) {
            options_.build_id = body != "build-id=none";
        } else if (takes_value(name)) {
            set_value(name, equals == std::string::npos ? next_word(word) : body.substr(equals + 1));
        } else if (const auto full = look_up(letters, word[1]); !full.empty() && !looks_long(body)) {
            set_value(full, body.size() == 1 ? next_word(word) : body.substr(1));
        } else {
            unsupported(word);
        }
    }

    // "-emit-relocs" is an option that we lack, not the entry point "mit-relocs".
    static bool looks_long(const std::string& body) {
        return (body[0] == 'e' || body[0] == 'u' || body[0] == 'h') && body.find('-') != std::string::npos;
    }

    static bool takes_value(std::string_view name) {
        return look_up(texts, name) != nullptr || look_up(lists, name) != nullptr || contains(harmless_values, name) ||
               contains(other_values, name);
    }

    std::string next_word(const std::string& option) {
        if (next_ == words_.size()) throw Error(tr("the linker option '{}' needs a value.", printable(option)));
        return words_[next_++];
    }

    template <typename Table, typename Settings>
    static bool set_switch(const Table& table, std::string_view name, Settings& settings) {
        const auto found = std::ranges::find(table, name, &Switch<Settings>::name);
        if (found == std::end(table)) return false;
        settings.*found->field = found->value;
        return true;
    }

    bool set_other_switch(std::string_view name) {
        if (name == "push-state") {
            saved_modes_.push_back(mode_);
        } else if (name == "pop-state") {
            if (saved_modes_.empty()) throw Error(tr("--pop-state has no --push-state before it."));
            mode_ = saved_modes_.back();
            saved_modes_.pop_back();
        } else if (name == "start-group" || name == "(") {
            add_input(Input::Kind::StartGroup, "");
        } else if (name == "end-group" || name == ")") {
            add_input(Input::Kind::EndGroup, "");
        } else if (name == "no-dynamic-linker") {
            options_.interpreter.clear();
        } else if (name == "print-map" || name == "M") {
            options_.map = "-";
        } else if (name == "trace" || name == "t") {
            options_.trace_level++;
        } else if (name == "verbose" || name.starts_with("verbose=")) {
            options_.verbose = options_.print_version = options_.print_emulations = true;
        } else if (name == "V") {
            options_.print_version = options_.print_emulations = true;
        } else if (name == "version") {
            options_.print_version = only_version_ = true;
        } else {
            return false;
        }
        return true;
    }

    void set_value(std::string_view name, const std::string& value) {
        if (const auto text = look_up(texts, name)) {
            options_.*text = value;
        } else if (const auto list = look_up(lists, name)) {
            (options_.*list).push_back(value);
        } else if (name == "library") {
            add_input(Input::Kind::Library, value);
        } else if (name == "z") {
            set_keyword(value);
        } else if (name == "m") {
            if (value != "elf_x86_64" && value != "elf_i386") unsupported("-m " + value);
            options_.i386 = value == "elf_i386";
        } else if (name == "hash-style") {
            options_.gnu_hash = value != "sysv";
            options_.sysv_hash = value != "gnu";
        } else if (name == "Ttext") {
            options_.text_address = parse_number(value, 16);
        } else if (name == "Ttext-segment") {
            options_.base_address = parse_number(value, 16);
        }
    }

    void set_keyword(const std::string& keyword) {
        if (set_switch(z_switches, keyword, options_) || contains(harmless_z, keyword)) return;
        if (const u64 flag = look_up(z_loader_flags, keyword)) {
            options_.loader_flags |= flag;
        } else if (keyword == "execstack" || keyword == "noexecstack") {
            options_.executable_stack = keyword == "execstack";
        } else if (keyword.starts_with("stack-size=")) {
            options_.stack_size = parse_number(keyword.substr(keyword.find('=') + 1), 0);
        } else {
            unsupported("-z " + keyword);
        }
    }

    void add_input(Input::Kind kind, const std::string& name) { options_.inputs.push_back({kind, name, mode_}); }

    Words words_;
    size_t next_ = 0;
    LinkOptions options_;
    InputMode mode_;
    std::vector<InputMode> saved_modes_;
    bool only_version_ = false;
};

void expand_into(Words& expanded, const Words& arguments, int& files_left) {
    constexpr u64 size_limit = 16 << 20;
    for (const std::string& argument : arguments) {
        if (!argument.starts_with('@')) {
            expanded.push_back(argument);
            continue;
        }
        if (files_left-- == 0) throw Error(tr("{}: too many option files. Does one name itself?", printable(argument)));
        const std::string text = read_file(argument.substr(1), size_limit);
        expand_into(expanded, split_words(without_byte_order_mark(text)), files_left);
    }
}

}  // namespace

Words expand_response_files(const Words& arguments) {
    Words expanded;
    int files_left = 200;
    expand_into(expanded, arguments, files_left);
    return expanded;
}

Words list_ld_options() {
    Words names(std::begin(other_switches), std::end(other_switches));
    names.insert(names.end(), std::begin(other_values), std::end(other_values));
    const auto add = [&](const auto& row) { names.emplace_back(row.name); };
    const auto add_key = [&](const auto& row) { names.emplace_back(row.first); };
    std::ranges::for_each(switches, add);
    std::ranges::for_each(mode_switches, add);
    std::ranges::for_each(texts, add_key);
    std::ranges::for_each(lists, add_key);
    std::erase_if(names, [](const std::string& name) { return name.size() <= 2; });
    std::ranges::sort(names);
    for (std::string& name : names) {
        name.insert(0, std::isupper(name[0]) != 0 ? "-" : "--");
    }
    return names;
}

LinkOptions parse_ld_arguments(const Words& arguments) {
    return Parser(expand_response_files(arguments)).parse();
}

}  // namespace cutaway::link
