#include "link/trace.h"

#include <algorithm>

#include "base/text.h"

namespace cutaway::link {

void Trace::tried(const std::string& path, bool is_found) const {
    if (!options_.verbose) return;
    fmt::print(streams_.files, "attempt to open {} {}\n", printable(path), is_found ? "succeeded" : "failed");
    std::fflush(streams_.files);  // an error about it may come next
}

void Trace::opened(const InputFile& file) const {
    if (options_.verbose || options_.trace_level > 0) fmt::print(streams_.files, "{}\n", printable(file.name));
}

void Trace::opened_script(const InputFile& script) const {
    if (options_.verbose) fmt::print(streams_.files, "opened script file {}\n", printable(script.name));
}

// The member "libm.a(sin.o)" is written "(libm.a)sin.o" here.
void Trace::chose(const ObjectFile& member) const {
    if (!options_.verbose && options_.trace_level < 2) return;
    const std::string& archive = member.archive->name;
    const std::string name = member.name.substr(archive.size() + 1, member.name.size() - archive.size() - 2);
    fmt::print(streams_.files, "({}){}\n", printable(archive), printable(name));
}

void Trace::needed(const SharedLibrary& library, const SharedLibrary& parent) const {
    if (!options_.verbose) return;
    fmt::print(streams_.files, "{0} needed by {1}\nfound {0} at {2}\n", printable(library.soname),
               printable(parent.name), printable(library.name));
}

void Trace::symbols_of(const InputFile& file) const {
    if (options_.traced_symbols.empty()) return;
    for (const Mention& mention : mentions_in(file)) {
        if (std::ranges::count(options_.traced_symbols, mention.name) == 0) continue;
        if (mention.is_versioned_reference) continue;  // to GNU ld that is another name
        fmt::print(streams_.symbols, "cutaway: {}: {} {}\n", printable(file.name),
                   mention.kind == Mention::Kind::Reference ? "reference to" : "definition of",
                   printable(mention.name));
    }
}

}  // namespace cutaway::link
