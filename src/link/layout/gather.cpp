// Input sections of one name are laid end to end, in command-line order, to make an output section. Those are then
// sorted so that the ones with equal permissions are neighbours, and can share a segment.
#include <charconv>

#include "base/bits.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

constexpr std::string_view folded_names[] = {
    ".text",  ".rodata", ".data.rel.ro", ".data",          ".bss",        ".tdata",      ".tbss",
    ".ldata", ".lbss",   ".lrodata",     ".preinit_array", ".init_array", ".fini_array", ".gcc_except_table",
};

// The order within each kind of segment. Any other name comes after these.
constexpr std::string_view usual_order[] = {
    ".interp",        ".note.gnu.build-id",
    ".note.ABI-tag",  ".hash",
    ".gnu.hash",      ".dynsym",
    ".dynstr",        ".gnu.version",
    ".gnu.version_d", ".gnu.version_r",
    ".rela.dyn",      ".rela.plt",
    ".init",          ".plt",
    ".text",          ".fini",
    ".rodata",        ".eh_frame_hdr",
    ".eh_frame",      ".gcc_except_table",
    ".preinit_array", ".init_array",
    ".fini_array",    ".data.rel.ro",
    ".dynamic",       ".got",
    ".got.plt",       ".data",
    ".bss",           ".comment",
};

constexpr std::string_view relro_names[] = {".preinit_array", ".init_array", ".fini_array",
                                            ".data.rel.ro",   ".dynamic",    ".got"};

enum class Region { LoaderTables, Code, Constants, ThreadData, ThreadZeros, Relro, Data, Zeros, NotLoaded, Names };

Region region_of(const OutputSection& section) {
    if (!section.is_loaded())
        return section.type == SHT_SYMTAB || section.type == SHT_STRTAB ? Region::Names : Region::NotLoaded;
    if (section.is_thread_local()) return section.is_zeros() ? Region::ThreadZeros : Region::ThreadData;
    if (section.is_relro) return Region::Relro;
    if ((section.flags & SHF_WRITE) != 0) return section.is_zeros() ? Region::Zeros : Region::Data;
    if ((section.flags & SHF_EXECINSTR) != 0) return Region::Code;
    return section.type == SHT_PROGBITS && section.name != ".interp" ? Region::Constants : Region::LoaderTables;
}

// Constructors with a number, as in .init_array.00101, run first. The older .ctors counts the other way.
u32 priority_of(const InputSection* section) {
    constexpr u32 lowest = 65535;
    const std::string_view digits = section->name.substr(section->name.rfind('.') + 1);
    u32 number = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc()) return lowest + 1;
    return section->name.starts_with(".ctors") || section->name.starts_with(".dtors") ? lowest - number : number;
}

void add_member(OutputSection& output, InputSection& section) {
    constexpr u64 merge_flags = SHF_MERGE | SHF_STRINGS;
    constexpr u64 lasting_flags = SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR | SHF_TLS | SHF_INFO_LINK;
    if (output.members.empty()) {
        output.type = section.type;
        output.entry_size = section.entry_size;
        output.flags = section.flags & merge_flags;
    } else {
        output.flags &= ~merge_flags;
        if (output.entry_size != section.entry_size) output.entry_size = 0;
        if (output.is_zeros() || output.type == SHT_PROGBITS) {
            if (section.type != SHT_NOBITS) output.type = section.type;
        }
    }
    output.flags |= section.flags & lasting_flags;
    output.alignment = std::max<u64>(output.alignment, section.alignment);
    output.members.push_back(&section);
    section.output = &output;
}

void arrange_members(OutputSection& output) {
    constexpr u64 address_space = u64{1} << 47;
    if (output.name == ".init_array" || output.name == ".fini_array") {
        std::ranges::stable_sort(output.members, {}, priority_of);
    }
    for (InputSection* section : output.members) {
        section->offset = align_up(output.size, section->alignment);
        output.size = section->offset + section->size;
        if (output.size > address_space) throw Error(tr("{} does not fit in memory.", printable(output.name)));
    }
}

bool is_relro(const LinkOptions& options, const OutputSection& section) {
    if ((section.flags & SHF_WRITE) == 0) return false;
    if (section.name == ".got.plt") return options.bind_now;
    return section.is_thread_local() || std::ranges::count(relro_names, section.name) > 0;
}

}  // namespace

std::string_view output_name(std::string_view input_name) {
    for (const std::string_view name : folded_names) {
        if (input_name.starts_with(name) && (input_name.size() == name.size() || input_name[name.size()] == '.')) {
            return name;
        }
    }
    if (input_name == "COMMON") return ".bss";
    if (input_name.starts_with(".ctors")) return ".init_array";
    if (input_name.starts_with(".dtors")) return ".fini_array";
    return input_name;
}

void gather_output_sections(Context& context) {
    NameTable<OutputSection*> by_name;
    const auto gather = [&](InputSection& section) {
        if (!section.is_kept()) return;
        const std::string_view name = output_name(section.name);
        OutputSection*& output = by_name[name];
        if (output == nullptr) {
            output = &context.output_storage.emplace_back(OutputSection{.name = name});
            context.outputs.push_back(output);
        }
        add_member(*output, section);
    };
    for (ObjectFile& file : context.objects) {
        std::ranges::for_each(file.sections, gather);
    }
    std::ranges::for_each(context.made_sections, gather);
    if (context.outputs.size() >= SHN_LORESERVE) throw Error(tr("there are too many differently named sections."));

    for (OutputSection* output : context.outputs) {
        output->is_relro = is_relro(context.options, *output);
        if (output->is_relro && !output->is_thread_local() && output->is_zeros()) output->type = SHT_PROGBITS;
        arrange_members(*output);
    }
    std::ranges::stable_sort(context.outputs, {}, [](const OutputSection* section) {
        return std::pair(region_of(*section), std::ranges::find(usual_order, section->name));
    });
    for (u32 i = 0; i < context.outputs.size(); i++) {
        context.outputs[i]->index = i + 1;
    }
}

}  // namespace cutaway::link
