// The scan goes over the command line once, from left to right. An object file is always taken. An archive gives only
// the members that define a symbol which is undefined at that moment, and is not looked at again. That is why
// libraries go last. Only inside a group does the scan go round until nothing changes.
#include <filesystem>

#include "base/error.h"
#include "base/messages.h"
#include "link/passes.h"
#include "link/read/readers.h"
#include "link/resolve/resolve.h"

namespace cutaway::link {
namespace {

using Event = ScanEvent::Kind;

class Scanner {
public:
    explicit Scanner(Context& context) : context_(context) {}

    void scan(const std::vector<Input>& inputs, const InputFile* script = nullptr) {
        const size_t outer_groups = groups_.size();
        for (const Input& input : inputs) {
            if (input.kind == Input::Kind::StartGroup) {
                groups_.push_back(searchable_.size());
            } else if (input.kind != Input::Kind::EndGroup) {
                scan_file(input, find_input(context_, input, script));
            } else if (groups_.size() > outer_groups) {
                end_group();
            } else {
                throw Error(tr("--end-group has no --start-group before it."));
            }
        }
        while (groups_.size() > outer_groups) {
            end_group();
        }
    }

private:
    struct KeptGroup {
        ObjectFile* file = nullptr;
        const ObjectFile::Group* group = nullptr;
    };

    void scan_file(const Input& input, const std::string& path) {
        const InputFile file = open_input(context_, path);
        context_.trace.tried(file.name, true);
        context_.trace.opened(file);
        switch (identify(file)) {
        case FileFormat::Object:
            context_.record(Event::Open, context_.objects.emplace_back(ObjectFile{file}));
            take_object(context_.objects.back());
            break;
        case FileFormat::Archive: scan_archive(file, input.mode); break;
        case FileFormat::Library: scan_library(file, input); break;
        case FileFormat::Script: scan_script(file, input.mode); break;
        }
    }

    void scan_script(const InputFile& script, InputMode mode) {
        constexpr size_t deepest = 16;
        if (++script_depth_ > deepest) {
            throw Error(tr("{}: scripts are nested too deeply. Does this one name itself?", script.display_name()));
        }
        context_.trace.opened_script(script);
        scan(read_input_script(script, mode), &script);
        script_depth_--;
    }

    void take_object(ObjectFile& file) {
        read_object(file, context_.storage);
        if (context_.objects.size() == 1 && file.is_i386) context_.options.i386 = true;
        if (file.is_i386 != context_.options.i386) {
            throw Error(
                file.is_i386
                    ? tr("{}: this is a 32-bit object in a 64-bit link. Compile it without -m32.", file.display_name())
                    : tr("{}: this is a 64-bit object in a 32-bit link. Compile it with -m32.", file.display_name()));
        }
        if (file.is_i386 && context_.options.is_position_independent()) {
            throw Error(
                tr("{}: for i386, only static links of freestanding files are supported: use -static "
                   "-nostdlib.",
                   file.display_name()));
        }
        drop_duplicate_groups(file);
        if (context_.options.strip_all || context_.options.strip_debug) drop_debug_sections(file);
        context_.trace.symbols_of(file);
        add_object_symbols(context_, file);
    }

    static void drop_debug_sections(ObjectFile& file) {
        for (InputSection& section : file.sections) {
            if (section.name.starts_with(".debug")) section.fate = InputSection::Fate::Ignored;
        }
    }

    // Every file that uses an inline function or a template has a copy of it, in a COMDAT group. One is enough.
    void drop_duplicate_groups(ObjectFile& file) {
        for (const ObjectFile::Group& group : file.groups) {
            KeptGroup& kept = kept_groups_[group.signature];
            if (kept.file == nullptr) {
                kept = {&file, &group};
                continue;
            }
            for (const u32 index : group.sections) {
                InputSection& section = file.sections[index];
                if (!section.is_kept()) continue;
                section.fate = InputSection::Fate::Duplicate;
                if (!section.is_loaded()) redirect_to_twin(section, kept);
            }
        }
    }

    // Debug information, such as the macros of a header, can refer to the copy that was kept.
    static void redirect_to_twin(InputSection& section, const KeptGroup& kept) {
        for (const u32 index : kept.group->sections) {
            InputSection& twin = kept.file->sections[index];
            if (twin.name != section.name || !twin.is_kept()) continue;
            section.fate = InputSection::Fate::Merged;
            section.merged_into = &twin;
        }
    }

    void scan_archive(const InputFile& file, InputMode mode) {
        Archive& archive = context_.archives.emplace_back(Archive{file});
        read_archive(archive);
        context_.record(Event::Open, archive);
        if (mode.whole_archive) {
            for (const u64 position : list_members(archive)) {
                take_member(archive, position, nullptr);
            }
        }
        search_archive(archive);
        searchable_.push_back(&archive);
    }

    // A member may need another of the same archive, so the index is read until it gives no more.
    bool search_archive(Archive& archive, bool is_revisit = false) {
        const size_t chosen_before = archive.chosen.size();
        for (size_t chosen = SIZE_MAX; chosen != archive.chosen.size();) {
            chosen = archive.chosen.size();
            for (const Archive::IndexEntry& entry : archive.index) {
                const Symbol* symbol = context_.symbols.find(entry.symbol, entry.hash);
                if (symbol == nullptr || !is_wanted_from(archive, entry.member, *symbol)) continue;
                if (is_revisit && archive.chosen.size() == chosen_before) context_.record(Event::Open, archive);
                take_member(archive, entry.member, symbol);
            }
        }
        return archive.chosen.size() > chosen_before;
    }

    // A weak reference draws nothing from an archive. A common symbol draws a member that gives it a value.
    bool is_wanted_from(const Archive& archive, u64 position, const Symbol& symbol) {
        const bool is_common = symbol.kind == Symbol::Kind::Common;
        if (!is_common && !(symbol.is_undefined() && symbol.is_required)) return false;
        if (std::ranges::binary_search(archive.chosen, position)) return false;
        if (!is_common) return true;

        ObjectFile member{open_member(archive, position, context_.storage)};
        read_object(member, context_.storage);
        return std::ranges::any_of(member.elf_symbols, [&](const ElfSymbol& raw) {
            return raw.binding() == STB_GLOBAL && raw.type() != STT_FUNC && !raw.is_undefined() &&
                   raw.section != SHN_COMMON && member.name_of(raw) == symbol.name;
        });
    }

    void take_member(Archive& archive, u64 position, const Symbol* symbol) {
        archive.chosen.insert(std::ranges::upper_bound(archive.chosen, position), position);
        ObjectFile& member =
            context_.objects.emplace_back(ObjectFile{open_member(archive, position, context_.storage)});
        member.archive = &archive;
        member.pulled_for = symbol;
        if (symbol != nullptr) member.pulled_by = symbol->is_undefined() ? symbol->wanted_by : symbol->file;
        context_.record(Event::Choose, member, symbol);
        context_.trace.chose(member);
        take_object(member);
    }

    void scan_library(const InputFile& file, const Input& input) {
        if (input.mode.only_archives) {
            throw Error(tr("{}: a shared library cannot go into a static link. Give its archive (.a) instead.",
                           file.display_name()));
        }
        auto known = std::ranges::find(context_.libraries, file.name, &SharedLibrary::name);
        SharedLibrary& library = known != context_.libraries.end() ? *known : open_library(file, input);
        if (is_already_needed(library.soname)) return;
        library.lends_dependencies = input.mode.copy_dependencies;
        context_.record(Event::Open, library);
        context_.trace.symbols_of(library);
        if (!input.mode.as_needed || satisfies_a_reference(context_, library)) {
            take_library(context_, library);
        } else {
            context_.record(Event::Drop, library);
            searchable_.push_back(&library);
        }
    }

    SharedLibrary& open_library(const InputFile& file, const Input& input) {
        SharedLibrary& library = context_.libraries.emplace_back(SharedLibrary{file});
        library.soname =
            input.kind == Input::Kind::Library ? std::filesystem::path(file.name).filename().string() : file.name;
        read_library(library);
        return library;
    }

    bool is_already_needed(const std::string& soname) const {
        return std::ranges::count(context_.needed_libraries, soname, &SharedLibrary::soname) > 0;
    }

    void end_group() {
        for (bool changed = true; changed;) {
            changed = false;
            for (size_t i = groups_.back(); i < searchable_.size(); i++) {
                changed |= revisit(*searchable_[i]);
            }
        }
        groups_.pop_back();
    }

    bool revisit(InputFile& file) {
        if (file.kind == InputFile::Kind::Archive) return search_archive(static_cast<Archive&>(file), true);
        auto& library = static_cast<SharedLibrary&>(file);
        if (is_already_needed(library.soname) || !satisfies_a_reference(context_, library)) return false;
        context_.record(Event::Open, library);
        take_library(context_, library);
        return true;
    }

    Context& context_;
    NameTable<KeptGroup> kept_groups_;
    std::vector<InputFile*> searchable_;  // the archives so far, and the libraries that were not needed
    std::vector<size_t> groups_;          // where each open group starts in `searchable_`
    size_t script_depth_ = 0;
};

}  // namespace

void scan_inputs(Context& context) {
    const LinkOptions& options = context.options;
    for (const std::string& name : options.wrapped) {
        context.symbols.intern(name).is_wrapped = true;
    }
    for (const std::string& name : options.undefined) {
        context.symbols.intern(name).is_required = true;
    }
    if (!options.shared || !options.entry.empty()) context.symbols.intern(context.entry_name()).is_required = true;

    Scanner(context).scan(options.inputs);
    if (context.objects.empty() && context.archives.empty() && context.libraries.empty()) {
        throw Error(tr("there are no files to link."));
    }
}

}  // namespace cutaway::link
