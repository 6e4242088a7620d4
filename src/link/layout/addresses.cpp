// Gives each output section its address, and describes the result to the loader as segments.
//
// The file is an image of memory: a section lies as far from the file's start as its address from the base address.
// Permissions belong to whole pages, so a new page begins wherever they change.
#include <functional>
#include <utility>

#include "base/bits.h"
#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

constexpr u64 x86_64_base = 0x400000;
constexpr u64 i386_base = 0x8048000;

u32 permissions_of(const OutputSection& section) {
    return PF_R | ((section.flags & SHF_WRITE) != 0 ? PF_W : 0) | ((section.flags & SHF_EXECINSTR) != 0 ? PF_X : 0);
}

// .tbss only says how much more each thread gets. It has an address, but takes no room there.
bool takes_room(const OutputSection& section) {
    return !(section.is_thread_local() && section.is_zeros());
}

void report_executable_stack(Context& context, const std::string& message, const std::string& fix) {
    if (!context.options.warn_of_executable_stack) return;
    if (context.options.forbid_executable_stack) return context.fail("executable-stack", message, {}, fix);
    context.warn("executable-stack", message, {}, fix);
}

bool wants_executable_stack(Context& context) {
    if (context.options.executable_stack) return *context.options.executable_stack;
    const ObjectFile* asking = nullptr;
    const ObjectFile* silent = nullptr;
    size_t with_note = 0;
    for (const ObjectFile& file : context.objects) {
        const InputSection* note = file.find_section(".note.GNU-stack");
        if (note == nullptr) silent = &file;
        if (note != nullptr) with_note++;
        if (note != nullptr && (note->flags & SHF_EXECINSTR) != 0) asking = &file;
    }
    if (asking != nullptr) {
        report_executable_stack(context, tr("{} asks for an executable stack", asking->display_name()), "");
        return true;
    }
    if (silent == nullptr || with_note == 0) return false;
    report_executable_stack(
        context, tr("{} has no .note.GNU-stack section, so the stack is made executable", silent->display_name()),
        tr("Link with -z noexecstack. Or, if it is written for the GNU assembler, end it with: .section "
           ".note.GNU-stack,\"\",@progbits"));
    return true;
}

// Adds a segment over the sections that match, if there are any.
void add_segment(Context& context, u32 type, const std::function<bool(const OutputSection&)>& matches) {
    Segment segment{.type = type};
    for (const OutputSection* section : context.outputs) {
        if (section->is_loaded() && matches(*section)) segment.sections.push_back(section);
    }
    if (segment.sections.empty()) return;
    if (type == PT_DYNAMIC) segment.flags |= PF_W;
    context.segments.push_back(std::move(segment));
}

void add_segment(Context& context, u32 type, const InputSection* section) {
    if (section != nullptr) context.segments.push_back({.type = type, .sections = {section->output}});
}

void choose_segments(Context& context) {
    std::vector<Segment>& segments = context.segments;
    if (context.made.interpreter != nullptr) segments.push_back({.type = PT_PHDR});
    add_segment(context, PT_INTERP, context.made.interpreter);

    segments.push_back({.type = PT_LOAD});  // starts with the headers
    for (const OutputSection* section : context.outputs) {
        if (!section->is_loaded() || !takes_room(*section)) continue;
        if (permissions_of(*section) != segments.back().flags && section->size > 0) {
            segments.push_back({.type = PT_LOAD, .flags = permissions_of(*section)});
            if (context.options.forbid_writable_code && segments.back().flags == (PF_R | PF_W | PF_X)) {
                context.fail("writable-code",
                             tr("the section {} is both writable and executable", printable(section->name)));
            }
        }
        segments.back().sections.push_back(section);
    }

    add_segment(context, PT_DYNAMIC, [](auto& section) { return section.type == SHT_DYNAMIC; });
    for (const OutputSection* section : context.outputs) {
        if (section->is_loaded() && section->type == SHT_NOTE) add_segment(context, PT_NOTE, section->members[0]);
    }
    add_segment(context, PT_TLS, [](auto& section) { return section.is_thread_local(); });
    add_segment(context, PT_GNU_EH_FRAME, context.made.eh_frame_header);
    const u32 stack_flags = PF_R | PF_W | (wants_executable_stack(context) ? PF_X : 0);
    segments.push_back({.type = PT_GNU_STACK, .flags = stack_flags, .memory_size = context.options.stack_size});
    if (context.options.relro) {
        add_segment(context, PT_GNU_RELRO, [](auto& section) { return section.is_relro && takes_room(section); });
    }
}

u64 largest_alignment(const std::vector<const OutputSection*>& sections) {
    u64 alignment = 1;
    for (const OutputSection* section : sections) {
        alignment = std::max(alignment, section->alignment);
    }
    return alignment;
}

u64 choose_base(const LinkOptions& options) {
    if (options.base_address) return align_down(*options.base_address, page_size);
    if (options.text_address) return align_down(std::max(*options.text_address, page_size) - page_size, page_size);
    if (options.is_position_independent()) return 0;
    return options.i386 ? i386_base : x86_64_base;
}

u64 start_of_text(const Context& context, u64 earliest) {
    const u64 wanted = context.options.text_address.value_or(earliest);
    if (wanted < earliest) {
        throw Error(tr("-Ttext={:#x} leaves no room for what comes before the code. Use -Ttext-segment.", wanted));
    }
    return wanted;
}

// Returns where the loaded part of the file ends.
u64 place_loaded_sections(Context& context, u64 headers_size, u64 tls_alignment) {
    u64 address = context.base_address + headers_size;
    u64 file_end = headers_size;
    std::pair<u32, bool> protection(PF_R, false);
    for (OutputSection* section : context.outputs) {
        if (!section->is_loaded()) continue;
        const std::pair wanted(permissions_of(*section), section->is_relro && context.options.relro);
        if (wanted != protection && section->size > 0) {
            address = align_up(address, page_size);
            protection = wanted;
        }
        if (section->name == ".text") address = start_of_text(context, address);
        if (section->is_thread_local() && context.tls_start == 0) {
            address = context.tls_start = align_up(address, tls_alignment);
        }
        section->address = align_up(address, section->alignment);
        section->file_offset = section->address - context.base_address;
        if (takes_room(*section)) address = section->end();
        if (!section->is_zeros()) file_end = section->file_offset + section->size;
    }
    if (context.options.i386 && address > low_mask(32)) throw Error(tr("the program does not fit in 32 bits."));
    return file_end;
}

void measure(const Context& context, Segment& segment, std::optional<u64> headers_size) {
    segment.address = headers_size ? context.base_address : segment.sections.front()->address;
    segment.file_offset = segment.address - context.base_address;
    segment.file_size = segment.memory_size = headers_size.value_or(0);
    for (const OutputSection* section : segment.sections) {
        if (section->size == 0) continue;
        segment.memory_size = section->end() - segment.address;
        if (!section->is_zeros()) segment.file_size = segment.memory_size;
    }
    segment.alignment = largest_alignment(segment.sections);
    if (segment.type == PT_LOAD) {
        segment.alignment = context.base_address == 0 ? std::max(segment.alignment, page_size) : page_size;
    }
    if (segment.type == PT_GNU_RELRO) {
        // The loader protects only the pages that this covers to their end.
        segment.memory_size = align_up(segment.address + segment.memory_size, page_size) - segment.address;
        segment.alignment = 1;
    }
}

}  // namespace

void assign_addresses(Context& context) {
    choose_segments(context);
    const bool i386 = context.options.i386;
    const u64 file_header_size = i386 ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
    const u64 table_size = context.segments.size() * (i386 ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr));
    const auto tls = std::ranges::find(context.segments, PT_TLS, &Segment::type);
    const u64 tls_alignment = tls == context.segments.end() ? 1 : largest_alignment(tls->sections);

    context.base_address = choose_base(context.options);
    u64 file_end = place_loaded_sections(context, file_header_size + table_size, tls_alignment);
    for (OutputSection* section : context.outputs) {
        if (section->is_loaded()) continue;
        section->file_offset = align_up(file_end, section->alignment);
        if (!section->is_zeros()) file_end = section->file_offset + section->size;
    }
    context.section_headers_offset = align_up(file_end, sizeof(u64));

    std::optional<u64> headers_size = file_header_size + table_size;
    for (Segment& segment : context.segments) {
        if (segment.type == PT_PHDR) {
            segment = {PT_PHDR,    PF_R,       file_header_size, context.base_address + file_header_size,
                       table_size, table_size, sizeof(u64)};
        } else if (segment.type == PT_LOAD) {
            measure(context, segment, std::exchange(headers_size, std::nullopt));
        } else if (!segment.sections.empty()) {
            measure(context, segment, std::nullopt);
        }
    }
    if (tls != context.segments.end())
        context.thread_pointer = align_up(tls->address + tls->memory_size, tls_alignment);
}

}  // namespace cutaway::link
