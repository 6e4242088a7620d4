// Which symbols the loader gets to see, and which references it gets to decide.
//
// A library exports all that is not hidden. The loader binds each name to the first definition that it finds, so even
// a library's calls to its own functions may end elsewhere: they are preemptible. That is how LD_PRELOAD works.
// A program comes first in the search, so nothing preempts its definitions. It exports those that its libraries know.
#include <fnmatch.h>

#include <filesystem>

#include "base/messages.h"
#include "base/text.h"
#include "link/passes.h"
#include "link/read/readers.h"
#include "link/resolve/resolve.h"
#include "program/symbols.h"

namespace cutaway::link {
namespace {

using Pattern = VersionScript::Pattern;

// An exact name outranks a wildcard, and any wildcard outranks a bare "*".
class Matcher {
public:
    explicit Matcher(const std::vector<Pattern>& patterns) {
        for (const Pattern& pattern : patterns) {
            if (pattern.is_demangled) demangles_ = true;
            if (!pattern.is_literal) {
                wildcards_.push_back(&pattern);
            } else if (literals_.find(pattern.text) == nullptr) {
                literals_[pattern.text] = &pattern;
            }
        }
        std::ranges::stable_sort(
            wildcards_, {}, [](const Pattern* pattern) { return std::pair(pattern->text == "*", pattern->is_local); });
    }

    const Pattern* match(std::string_view name) const {
        if (const Pattern* exact = literals_.find(name)) return exact;
        const std::string demangled = demangles_ ? demangle(name) : "";
        if (const Pattern* exact = literals_.find(demangled)) return exact;
        for (const Pattern* pattern : wildcards_) {
            const std::string subject = pattern->is_demangled ? demangled : std::string(name);
            if (fnmatch(pattern->text.c_str(), subject.c_str(), 0) == 0) return pattern;
        }
        return nullptr;
    }

private:
    NameTable<const Pattern*> literals_;
    std::vector<const Pattern*> wildcards_;
    bool demangles_ = false;
};

VersionScript read_scripts(Context& context, const std::vector<std::string>& paths) {
    VersionScript script;
    for (const std::string& path : paths) {
        read_version_script(open_input(context, path), script);
    }
    return script;
}

bool is_from_excluded_archive(const LinkOptions& options, const Symbol& symbol) {
    if (options.excluded_archives.empty() || symbol.file == nullptr) return false;
    const Archive* archive = static_cast<const ObjectFile*>(symbol.file)->archive;
    if (archive == nullptr) return false;
    const std::string name = std::filesystem::path(archive->name).filename();
    return std::ranges::any_of(options.excluded_archives, [&](const std::string& list) {
        return list == "ALL" || ("," + list + ",").find("," + name + ",") != std::string::npos;
    });
}

void assign_version(Context& context, Symbol& symbol, const Matcher& versions) {
    if (symbol.version.empty()) {
        const Pattern* pattern = versions.match(symbol.name);
        if (pattern != nullptr && pattern->is_local) symbol.visibility = STV_HIDDEN;
        if (pattern != nullptr && !pattern->is_local) symbol.version = pattern->version;
    } else if (context.options.shared && std::ranges::count(context.defined_versions, symbol.version) == 0) {
        context.fail(
            "unknown-version",
            tr("'{}' is given the version {}, which is not defined", symbol.display_name(), printable(symbol.version)),
            {symbol.file->display_name()}, tr("Define it in a file, and give that with --version-script."));
    }
}

}  // namespace

void choose_exports(Context& context) {
    if (!context.has_loader()) return;
    const LinkOptions& options = context.options;
    const VersionScript script = read_scripts(context, options.version_scripts);
    VersionScript list = read_scripts(context, options.dynamic_lists);
    for (const std::string& pattern : options.exported_patterns) {
        list.patterns.push_back({.text = pattern});
    }
    context.defined_versions = script.versions;
    const Matcher versions(script.patterns);
    const Matcher listed(list.patterns);

    for (Symbol& symbol : context.symbols) {
        if (!symbol.is_defined_here()) {
            symbol.is_preemptible = !symbol.is_hidden();
            continue;
        }
        assign_version(context, symbol, versions);
        if (is_from_excluded_archive(options, symbol)) symbol.visibility = STV_HIDDEN;
        if (symbol.is_hidden()) continue;

        const bool is_listed = listed.match(symbol.name) != nullptr;
        const bool binds_locally =
            options.symbolic || (options.symbolic_functions && symbol.is_function()) || !options.dynamic_lists.empty();
        symbol.is_exported = options.shared || options.export_all || symbol.is_known_to_library || is_listed;
        symbol.is_preemptible = options.shared && symbol.visibility == STV_DEFAULT && (is_listed || !binds_locally);
    }
}

}  // namespace cutaway::link
