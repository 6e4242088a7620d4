// Where input files are found.
#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "link/passes.h"
#include "link/read/readers.h"
#include "link/resolve/resolve.h"

namespace cutaway::link {
namespace {

using Strings = std::vector<std::string>;

std::string find_in(const Strings& folders, const Strings& names, const Trace* trace = nullptr) {
    for (const std::string& folder : folders) {
        for (const std::string& name : names) {
            std::string path = fmt::format("{}/{}", folder, name);
            if (is_file(path)) return path;
            if (trace != nullptr) trace->tried(path, false);
        }
    }
    return {};
}

// Those given with -L, and then Debian's and Red Hat's.
Strings library_folders(const LinkOptions& options) {
    Strings folders = options.library_folders;
    folders.insert(folders.end(), {"/usr/local/lib64", "/usr/local/lib", "/lib/x86_64-linux-gnu",
                                   "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"});
    return folders;
}

std::string find_library(const Context& context, const Input& input) {
    const Strings folders = library_folders(context.options);
    Strings names = {"lib" + input.name + ".so", "lib" + input.name + ".a"};
    if (input.mode.only_archives) names.erase(names.begin());
    if (input.name.starts_with(':')) names = {input.name.substr(1)};
    std::string path = find_in(folders, names, &context.trace);
    if (!path.empty()) return path;

    const std::string name = printable(input.name);
    if (const std::string shared = find_in(folders, {"lib" + input.name + ".so"}); !shared.empty()) {
        throw Error(tr("cannot find -l{}: a static link needs {}, and there is only {}.", name,
                       printable(names.front()), printable(shared)));
    }
    if (const std::string here = find_in({"."}, names); !here.empty()) {
        throw Error(tr("cannot find -l{}. {} is in the current folder, which is not searched unless you add -L.", name,
                       printable(here)));
    }
    throw Error(tr("cannot find -l{}: no library folder holds {}. Name its folder with -L, or install it.", name,
                   printable(names.front())));
}

// The folders that the loader would search for what `library` depends on.
Strings dependency_folders(const LinkOptions& options, const SharedLibrary& library) {
    Strings lists = options.dependency_folders;
    extend(lists, options.run_paths);
    lists.emplace_back(library.run_path);
    const std::string origin = (std::filesystem::path(".") / library.name).parent_path();

    Strings folders;
    for (const std::string& list : lists) {
        for (size_t start = 0; start < list.size();) {
            const size_t end = std::min(list.find(':', start), list.size());
            std::string& folder = folders.emplace_back(list.substr(start, end - start));
            for (const std::string_view variable : {"$ORIGIN", "${ORIGIN}"}) {
                if (folder.starts_with(variable)) folder.replace(0, variable.size(), origin);
            }
            start = end + 1;
        }
    }
    return folders;
}

SharedLibrary* open_dependency(Context& context, const SharedLibrary& parent, const std::string& soname) {
    const auto known = std::ranges::find(context.libraries, soname, &SharedLibrary::soname);
    if (known != context.libraries.end()) return &*known;

    std::string path = find_in(dependency_folders(context.options, parent), {soname});
    if (path.empty()) path = find_in_library_folders(context.options, {soname});
    if (path.empty()) return nullptr;
    SharedLibrary& library = context.libraries.emplace_back(SharedLibrary{open_input(context, path)});
    library.soname = soname;
    library.is_indirect = true;
    read_library(library);
    context.trace.needed(library, parent);
    context.trace.symbols_of(library);
    return &library;
}

}  // namespace

std::string find_in_library_folders(const LinkOptions& options, const Strings& names) {
    return find_in(library_folders(options), names);
}

std::string find_input(const Context& context, const Input& input, const InputFile* script) {
    if (input.kind == Input::Kind::Library) return find_library(context, input);
    if (script == nullptr || input.name.starts_with('/')) return input.name;
    std::string path = find_in({(std::filesystem::path(".") / script->name).parent_path(), "."}, {input.name});
    if (path.empty()) path = find_in(library_folders(context.options), {input.name}, &context.trace);
    return path.empty() ? input.name : path;
}

InputFile open_input(Context& context, const std::string& path) {
    InputFile file{.name = path, .bytes = context.storage.map(path)};
    for (const std::string_view folder : {"/usr/lib", "/lib", "/usr/bin/../lib", "/bin/../lib"}) {
        if (path.starts_with(folder)) file.is_system = true;
    }
    const std::string& scratch = context.options.scratch_folder;
    if (!scratch.empty() && path.starts_with(scratch)) file.name = std::filesystem::path(path).filename();
    return file;
}

// The libraries that our libraries depend on will be loaded too. They may satisfy a library's references, and may
// themselves use the program's symbols. Only under --copy-dt-needed-entries may they satisfy the program's.
void read_indirect_libraries(Context& context) {
    std::vector<SharedLibrary*>& loaded = context.loaded_libraries;
    loaded = context.needed_libraries;
    for (size_t i = 0; i < loaded.size(); i++) {
        if (context.options.shared && !loaded[i]->lends_dependencies) continue;
        for (const std::string_view soname : loaded[i]->dependencies) {
            if (std::ranges::count(loaded, soname, &SharedLibrary::soname) > 0) continue;
            SharedLibrary* library = open_dependency(context, *loaded[i], std::string(soname));
            if (library == nullptr) context.options.allow_library_undefined = true;  // it might define anything
            if (library == nullptr || std::ranges::count(loaded, library) > 0) continue;
            loaded.push_back(library);
            library->lends_dependencies = loaded[i]->lends_dependencies;
            if (library->lends_dependencies && satisfies_a_reference(context, *library)) {
                context.record(ScanEvent::Kind::Open, *library);
                take_library(context, *library);
            }
            for (const SharedLibrary::Entry& entry : library->references) {
                if (Symbol* symbol = context.symbols.find(entry.name)) symbol->is_known_to_library = true;
            }
        }
    }
}

}  // namespace cutaway::link
