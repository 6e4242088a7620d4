// The output is built in memory, and only a finished one gets the output's name.
#include "base/output_file.h"

#include <xxhash.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

constexpr u64 largest_output = u64{4} << 30;

struct BuildIdNote {
    Elf64_Nhdr header = {sizeof ELF_NOTE_GNU, sizeof(XXH128_canonical_t), NT_GNU_BUILD_ID};
    char owner[sizeof ELF_NOTE_GNU] = ELF_NOTE_GNU;
    XXH128_canonical_t id = {};
};

// A comma would split gcc's -Wl, so the JSON may write any byte as %XX.
std::string decode_percents(std::string_view text) {
    std::string decoded;
    while (!text.empty()) {
        const auto byte = text.size() >= 3 && text[0] == '%' ? number_from<u8>(text.substr(1, 2), 16) : std::nullopt;
        decoded += static_cast<char>(byte.value_or(text[0]));
        text.remove_prefix(byte ? 3 : 1);
    }
    return decoded;
}

// Fedora and Ubuntu record in each binary which package it belongs to, so that a core dump can tell.
void make_package_note(Context& context) {
    constexpr u32 packaging_metadata = 0xcafe1a7e;
    constexpr char owner[] = "FDO";
    std::string json = decode_percents(context.options.package_metadata);
    json.resize(align_up(json.size() + 1, sizeof(u32)));
    std::string bytes;
    append(bytes, Elf64_Nhdr{sizeof owner, static_cast<u32>(json.size()), packaging_metadata});
    append(bytes, owner);
    context.set_contents(*context.make_section(".note.package", SHT_NOTE, SHF_ALLOC, sizeof(u32)), bytes + json);
}

}  // namespace

void make_identity_sections(Context& context) {
    const auto add_text = [&](InputSection* section, const std::string& text) {
        context.set_contents(*section, text + '\0');
        return section;
    };
    LinkerSections& made = context.made;
    if (context.has_loader() && !context.options.shared) {
        made.interpreter =
            add_text(context.make_section(".interp", SHT_PROGBITS, SHF_ALLOC, 1), context.options.interpreter);
    }
    if (context.options.build_id) {
        made.build_id = context.make_section(".note.gnu.build-id", SHT_NOTE, SHF_ALLOC, sizeof(u32));
        made.build_id->size = sizeof(BuildIdNote);
    }
    if (!context.options.package_metadata.empty()) make_package_note(context);
    add_text(context.make_section(".comment", SHT_PROGBITS, 0, 1, 1), "Linker: Cutaway");
    made.shstrtab = context.make_section(".shstrtab", SHT_STRTAB, 0, 1);
}

void copy_sections(Context& context) {
    constexpr char nop = '\x90';
    const u64 header_size = context.options.i386 ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr);
    const u64 size = context.section_headers_offset + (1 + context.outputs.size()) * header_size;
    if (size > largest_output) {
        throw Error(tr("{}: it would take {} bytes, and the limit is {}.", printable(context.options.output),
                       format_count(size), format_size(largest_output)));
    }
    context.image = context.storage.allocate_zeros(size);
    for (const OutputSection* output : context.outputs) {
        if (output->is_zeros()) continue;
        // .init is one function pasted together from several files, so control runs through the padding.
        if ((output->flags & SHF_EXECINSTR) != 0) std::memset(&context.image[output->file_offset], nop, output->size);
        for (const InputSection* section : output->members) {
            std::ranges::copy(section->bytes, context.bytes_of(*section));
        }
    }
}

// A hash of the whole file, by which a debugger finds its separate debug information.
void write_build_id(Context& context) {
    if (context.made.build_id == nullptr) return;
    BuildIdNote note;
    XXH128_canonicalFromHash(&note.id, XXH3_128bits(context.image.data(), context.image.size()));
    store(context.bytes_of(*context.made.build_id), note);
}

void save_output(Context& context) {
    if (context.has_failed()) return;
    OutputFile file(context.options.output, OutputFile::for_programs);
    file.write({context.image.data(), context.image.size()});
    file.commit();
}

}  // namespace cutaway::link
