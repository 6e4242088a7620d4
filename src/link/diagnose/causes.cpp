// The order in which causes are sought, and those in which no definition was ever compiled.
#include "link/diagnose/causes.h"

#include "base/messages.h"
#include "base/text.h"

namespace cutaway::link {
namespace {

std::string show(const SourceLine& line) {
    return fmt::format("{}:{}", line.file, line.line);
}

// Whether the parameters name a template other than those of the standard library.
bool takes_users_template(const std::string& parameters) {
    for (size_t at = parameters.find('<'); at != std::string::npos; at = parameters.find('<', at + 1)) {
        const std::string_view type = std::string_view(parameters).substr(parameters.find_last_of("(< ", at - 1) + 1);
        if (!type.starts_with("std::") && !type.starts_with("__gnu")) return true;
    }
    return false;
}

}  // namespace

void CauseFinder::explain(const Symbol& symbol, Diagnostic& diagnostic) {
    // A search may read every name in the input. With a great many errors, the first ones tell the story.
    constexpr size_t most_searches = 100;
    if (++searches_ > most_searches) return;
    if (!candidates_) candidates_.emplace(context_);

    Wanted wanted{symbol, *symbol.wanted_by, take_apart(symbol.name)};
    wanted.namesakes = candidates_->called(wanted.parts.bare);
    std::erase_if(wanted.namesakes, [&](const Candidate* one) { return one->is_static || one->name == symbol.name; });

    // The surest come first.
    constexpr std::array tests = {
        &CauseFinder::wrapped,
        &CauseFinder::declared_hidden,
        &CauseFinder::given_too_early,
        &CauseFinder::only_a_dependency,
        &CauseFinder::static_elsewhere,
        &CauseFinder::hidden_in_library,
        &CauseFinder::other_library_mode,
        &CauseFinder::friend_of_template,
        &CauseFinder::only_inline,
        &CauseFinder::other_linkage,
        &CauseFinder::library_left_out,
        &CauseFinder::other_version,
        &CauseFinder::made_by_compiler,
        &CauseFinder::missing_instance,
        &CauseFinder::other_parameters,
        &CauseFinder::other_scope,
        &CauseFinder::near_spelling,
    };
    Finding cause;
    for (const auto test : tests) {
        if (!cause) cause = (this->*test)(wanted);
    }
    if (!cause) cause = never_defined(wanted);
    diagnostic.notes.push_back(cause->detail);
    diagnostic.help = cause->fix;
}

std::vector<const WrittenFunction*> CauseFinder::find_in_users_source(const Wanted& wanted) {
    const ObjectFile* user = wanted.user.as_object();
    if (user == nullptr) return {};
    return sources_.find(*user, wanted.parts.bare);
}

CauseFinder::Finding CauseFinder::wrapped(const Wanted& wanted) {
    constexpr std::string_view wrapper = "__wrap_";
    constexpr std::string_view real = "__real_";
    const std::string_view name = wanted.symbol.name;
    if (name.starts_with(real)) {
        return Cause{tr("A name that starts with __real_ works only together with --wrap."),
                     tr("Give -Wl,--wrap={}.", printable(name.substr(real.size())))};
    }
    const Symbol* original = name.starts_with(wrapper) ? context_.symbols.find(name.substr(wrapper.size())) : nullptr;
    if (original == nullptr || !original->is_wrapped || !candidates_->called(wanted.parts.bare).empty()) {
        return std::nullopt;
    }
    return Cause{tr("--wrap turns each reference to '{}' into one to this name.", printable(original->name)),
                 tr("Define it, or leave that option out.")};
}

// In C, `inline` alone offers a body for inlining, and promises that another file defines the function. In C++, an
// inline function is compiled only in the files that use it.
CauseFinder::Finding CauseFinder::only_inline(const Wanted& wanted) {
    if (wanted.parts.is_template_instance()) return std::nullopt;
    const std::vector<const WrittenFunction*> seen_by_user = find_in_users_source(wanted);

    const auto is_inline_body = [this](const WrittenFunction* one) {
        return one->has_body && sources_.is_inline(*one);
    };
    const auto own = std::ranges::find_if(seen_by_user, is_inline_body);
    if (own != seen_by_user.end() && !wanted.parts.is_mangled) {
        return Cause{tr("{} defines it as inline. In C that makes no function to call where it is not inlined.",
                        show((*own)->line)),
                     tr("Make it 'static inline'.")};
    }
    for (const ObjectFile* object : candidates_->objects()) {
        for (const WrittenFunction* function : sources_.find(*object, wanted.parts.bare)) {
            if (!is_inline_body(function) || std::ranges::count(seen_by_user, function) > 0) continue;
            if (function->is("template") || function->scope != wanted.parts.scope) continue;
            return Cause{tr("{} defines it as inline, where {} cannot see the body.", show(function->line),
                            wanted.user.display_name()),
                         function->is("static") || !wanted.parts.is_mangled
                             ? tr("Move the definition into a header as 'static inline', or make it an ordinary "
                                  "function.")
                             : tr("Move the definition into a header, or remove 'inline'.")};
        }
    }
    return std::nullopt;
}

// `friend void show(Box<T>);` declares an ordinary function for each T. A call prefers that to a template of the same
// name, so the template is never used.
CauseFinder::Finding CauseFinder::friend_of_template(const Wanted& wanted) {
    if (wanted.parts.is_template_instance()) return std::nullopt;
    const auto is_parameter = [&](const std::string& name) {
        return wanted.parts.parameters.find(name + '<') != std::string::npos;
    };
    for (const WrittenFunction* function : find_in_users_source(wanted)) {
        if (!function->is("friend") || function->is("template") || function->has_body) continue;
        if (std::ranges::none_of(function->in_templates, is_parameter)) continue;
        const std::string detail =
            tr("The friend at {} declares a function that is not a template, so no template defines it.",
               show(function->line));
        // A template's arguments cannot be deduced from a class that is nested in it.
        if (!function->scope.ends_with(function->in_templates[0] + "::")) {
            return Cause{detail, tr("Define the friend inside the class.")};
        }
        return Cause{detail, tr("Define the friend inside the class. Or declare the function template before the "
                                "class, and write the friend as '{} <>'.",
                                printable(function->name))};
    }
    return std::nullopt;
}

CauseFinder::Finding CauseFinder::made_by_compiler(const Wanted& wanted) {
    const std::string_view name = wanted.symbol.name;
    const bool is_type_info = name.starts_with("_ZTI");
    if (!is_type_info && !name.starts_with("_ZTV") && !name.starts_with("_ZTT")) return std::nullopt;

    const std::string table = take_apart("_ZTV" + std::string(name.substr(4))).bare;
    if (const auto tables = candidates_->called(table); is_type_info && !tables.empty()) {
        const std::string home = Places::describe(*tables[0]->file);
        return Cause{tr("{} has the class's vtable but not this, as happens under -fno-rtti.", home),
                     tr("Compile all files with -fno-rtti, or none.")};
    }
    return Cause{tr("It goes into the file that defines the class's first virtual function that is not inline."),
                 tr("Define every virtual function of the class, or mark it '= 0', and link that file.")};
}

CauseFinder::Finding CauseFinder::missing_instance(const Wanted& wanted) {
    if (wanted.parts.scope.starts_with("std::__1::")) {
        return Cause{tr("It belongs to libc++, which is not part of this link."),
                     tr("Give -stdlib=libc++ when linking too.")};
    }
    if (wanted.parts.scope.starts_with("std::")) {
        return Cause{tr("It is in namespace std, but the C++ library of this link does not define it."),
                     tr("If a newer compiler made {}, link with that one.", wanted.user.display_name())};
    }
    if (!wanted.parts.is_template_instance()) return std::nullopt;
    const std::vector<const WrittenFunction*> seen_by_user = find_in_users_source(wanted);
    for (const WrittenFunction* function : seen_by_user) {
        if (!function->is("friend") || !function->is("template") || function->has_body) continue;
        if (std::ranges::none_of(seen_by_user, &WrittenFunction::has_body)) break;
        return Cause{tr("The friend at {} declares a template of its own, unless a definition matches it exactly.",
                        show(function->line)),
                     tr("Define the friend inside the class, or give it the definition's template parameters and "
                        "parameters.")};
    }
    return Cause{tr("No file in this link has this instance. A template is compiled only where its definition can be "
                    "seen."),
                 tr("Put the template's definition into its header, or instantiate it explicitly for these types.")};
}

CauseFinder::Cause CauseFinder::never_defined(const Wanted& wanted) {
    const NameParts& parts = wanted.parts;
    if (context_.options.i386) {
        return {tr("No file in this link defines it, and a 32-bit link has no C library."),
                tr("Define it, or link with gcc -m32.")};
    }
    if (wanted.symbol.name == "main") {
        return {tr("The start-up code calls main, and no file defines it."),
                tr("Add the file that has main. To compile one file without linking, use -c; for a library, -shared.")};
    }
    if (parts.is_mangled && !parts.is_special && !parts.is_function()) {
        return {tr("A static member or an extern variable is only declared where it is named."),
                tr("Define it in one source file, and link that file.")};
    }
    Cause cause{tr("No file in this link defines it."), tr("Define it, or add the file or library that does.")};

    // Without the source, two causes can be neither shown nor ruled out.
    const ObjectFile* user = wanted.user.as_object();
    if (user == nullptr || user->is_system || sources_.is_readable(*user)) return cause;
    const auto declared = places_.dwarf_of(*user).find(wanted.symbol.name);
    if (user->source.ends_with(".c") && (!declared || declared->is_definition)) {
        cause.fix += ' ' + tr("If it is defined as 'inline', make it 'static inline'.");
    } else if (takes_users_template(parts.parameters)) {
        cause.fix += ' ' + tr("If it is a friend of a class template, define it inside the class.");
    }
    return cause;
}

}  // namespace cutaway::link
