// The very symbol that is wanted exists, in a library that does not give it to this link.

#include "base/messages.h"
#include "base/text.h"
#include "link/diagnose/causes.h"
#include "link/read/elf_reader.h"
#include "link/read/readers.h"
#include "link/resolve/resolve.h"

namespace cutaway::link {
namespace {

struct KnownLibrary {
    std::string_view soname;
    const char* fix;
};

constexpr KnownLibrary known_libraries[] = {
    {"libm.so.6", tr_later("Add -lm at the end of the command.")},
    {"libstdc++.so.6", tr_later("Link with g++ in place of gcc, or add -lstdc++ at the end of the command.")},
    {"libatomic.so.1", tr_later("Add -latomic at the end of the command.")},
    {"libgomp.so.1", tr_later("Give -fopenmp when linking too.")},
    {"libresolv.so.2", tr_later("Add -lresolv at the end of the command.")},
    {"libcrypt.so.1", tr_later("Add -lcrypt at the end of the command.")},
    {"libz.so.1", tr_later("Add -lz at the end of the command.")},
    {"libc.so.6", tr_later("Link with gcc and without -nostdlib, or add -lc at the end of the command.")},
};

// People name the system's libm.so.6 or libm-2.36.a as -lm.
std::string as_typed(const InputFile& library) {
    std::string name = library.display_name();
    if (!library.is_system || !name.starts_with("lib")) return name;
    if (name.starts_with("libm-")) return "-lm";
    return "-l" + name.substr(3, std::min(name.find(".so"), name.rfind('.')) - 3);
}

bool is_in_link(const Context& context, const SharedLibrary& library) {
    const auto is_same = [&](const InputFile& file) { return file.is_system && as_typed(file) == as_typed(library); };
    return std::ranges::any_of(context.archives, is_same) || std::ranges::any_of(context.libraries, is_same);
}

}  // namespace

CauseFinder::Finding CauseFinder::declared_hidden(const Wanted& wanted) {
    if (!wanted.symbol.is_hidden()) return std::nullopt;
    for (const SharedLibrary& library : context_.libraries) {
        if (library.find(wanted.symbol.name) == nullptr) continue;
        return Cause{tr("{} defines it, but it is declared hidden, and no shared library can supply a hidden symbol.",
                        library.display_name()),
                     tr("Give its declaration default visibility.")};
    }
    return std::nullopt;
}

CauseFinder::Finding CauseFinder::given_too_early(const Wanted& wanted) {
    const InputFile& user = wanted.user;
    const Archive* users_archive = user.as_object() != nullptr ? user.as_object()->archive : nullptr;
    const std::string later = users_archive != nullptr ? as_typed(*users_archive) : user.display_name();
    for (const Archive& archive : context_.archives) {
        const auto entry = std::ranges::find(archive.index, wanted.symbol.name, &Archive::IndexEntry::symbol);
        if (entry == archive.index.end() || std::ranges::binary_search(archive.chosen, entry->member)) continue;
        return Cause{tr("{} defines it, but the archive was searched before {} asked for it.",
                        open_member(archive, entry->member, context_.storage).display_name(), user.display_name()),
                     users_archive == nullptr
                         ? tr("Move {} after {} on the command line. Libraries go last.", as_typed(archive), later)
                         : tr("Put {} after {}. If they need each other, put both between -Wl,--start-group and "
                              "-Wl,--end-group.",
                              as_typed(archive), later)};
    }
    for (const SharedLibrary& library : context_.libraries) {
        if (library.is_needed || library.is_indirect || library.find(wanted.symbol.name) == nullptr) continue;
        return Cause{tr("{} defines it, but came before {} asked for it, and --as-needed dropped it as unused.",
                        library.display_name(), user.display_name()),
                     tr("Move {} after {} on the command line. Libraries go last.", as_typed(library), later)};
    }
    return std::nullopt;
}

CauseFinder::Finding CauseFinder::only_a_dependency(const Wanted& wanted) {
    for (const SharedLibrary& library : context_.libraries) {
        if (!library.is_indirect || library.find(wanted.symbol.name) == nullptr) continue;
        const std::string stem = library.soname.substr(0, library.soname.find(".so"));
        const bool is_found_by_name =
            stem.starts_with("lib") && !find_in_library_folders(context_.options, {stem + ".so"}).empty();
        return Cause{tr("{} defines it. Another library depends on that one, but a program must name each library "
                        "that it uses itself.",
                        library.display_name()),
                     tr("Add {} at the end of the command.",
                        printable(is_found_by_name ? "-l" + stem.substr(3) : library.name))};
    }
    return std::nullopt;
}

CauseFinder::Finding CauseFinder::hidden_in_library(const Wanted& wanted) {
    for (const SharedLibrary& library : context_.libraries) {
        if (library.is_system) continue;
        const ElfReader elf(library);
        const Elf64_Shdr* table = elf.find(SHT_SYMTAB);
        if (table == nullptr) continue;
        const std::string_view names = elf.string_table(table->sh_link);
        for (const ElfSymbol& raw : records_in<ElfSymbol>(elf.contents(*table))) {
            if (raw.is_undefined() || raw.binding() != STB_LOCAL) continue;
            if (elf.string_at(names, raw.name) != wanted.symbol.name) continue;
            return Cause{tr("{} defines it, but does not export it.", library.display_name()),
                         tr("In the library it must not be static or hidden, and a version script must list it as "
                            "global.")};
        }
    }
    return std::nullopt;
}

CauseFinder::Finding CauseFinder::library_left_out(const Wanted& wanted) {
    if (context_.options.i386 || wanted.symbol.is_hidden()) return std::nullopt;
    for (const KnownLibrary& known : known_libraries) {
        const auto [entry, is_new] = known_libraries_.try_emplace(known.soname);
        SharedLibrary& library = entry->second;
        const std::string path = is_new ? find_in_library_folders(context_.options, {std::string(known.soname)}) : "";
        if (!path.empty()) {
            library = SharedLibrary{open_input(context_, path)};
            read_library(library);
        }
        if (library.find(wanted.symbol.name) == nullptr) continue;
        if (is_in_link(context_, library)) {
            return Cause{tr("The shared library {} defines it, but its archive does not.", known.soname),
                         tr("Link without -static.")};
        }
        return Cause{tr("It belongs to the library {}, which is not part of this link.", known.soname), tr(known.fix)};
    }
    return std::nullopt;
}

// Either the reference names a version that is not there, or it names none and no version is the default.
CauseFinder::Finding CauseFinder::other_version(const Wanted& wanted) {
    for (const SharedLibrary& library : context_.libraries) {
        std::vector<std::string> versions;
        for (const SharedLibrary::Entry& entry : library.definitions) {
            if (entry.name != wanted.symbol.unversioned_name() || entry.version.empty()) continue;
            versions.push_back(printable(fmt::format("{}@{}", entry.name, entry.version)));
        }
        if (versions.empty()) continue;
        const std::string detail = tr("{} has only {}.", library.display_name(), fmt::join(versions, ", "));
        if (wanted.symbol.names_version()) return Cause{detail, tr("Name one of those in the .symver directive.")};
        return Cause{detail, tr("That is kept for programs that were linked long ago. Use what has replaced it.")};
    }
    return std::nullopt;
}

}  // namespace cutaway::link
