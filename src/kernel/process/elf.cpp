#include "kernel/process/elf.h"

#include <elf.h>

#include <climits>

#include "base/bits.h"
#include "base/messages.h"
#include "kernel/file/contents.h"
#include "kernel/kernel.h"
#include "kernel/memory/user_memory.h"

namespace cutaway::os {
namespace {

[[noreturn]] void fail_truncated() {
    fail(ENOEXEC, tr("The file is cut short. Build or copy it again."));
}

[[noreturn]] void fail_damaged() {
    fail(ENOEXEC, tr("Its ELF headers are damaged. Build or copy it again."));
}

std::string read_exactly(Kernel& kernel, VnodeId file, u64 offset, u64 size) {
    std::string bytes = read_contents(kernel, *kernel.host, file, offset, size);
    if (bytes.size() != size) fail_truncated();
    return bytes;
}

std::string processor_name(u16 machine) {
    switch (machine) {
    case EM_AARCH64: return "AArch64";
    case EM_ARM: return "Arm";
    case EM_RISCV: return "RISC-V";
    case EM_MIPS: return "MIPS";
    case EM_LOONGARCH: return "LoongArch";
    default: return tr("ELF machine {}", machine);
    }
}

// The 32-bit headers have the same fields, narrower and in another order.
Elf64_Ehdr widen(const Elf32_Ehdr& narrow) {
    Elf64_Ehdr wide{.e_type = narrow.e_type,
                    .e_machine = narrow.e_machine,
                    .e_entry = narrow.e_entry,
                    .e_phoff = narrow.e_phoff,
                    .e_phentsize = narrow.e_phentsize,
                    .e_phnum = narrow.e_phnum};
    wide.e_ident[EI_CLASS] = narrow.e_ident[EI_CLASS];
    return wide;
}

Elf64_Phdr widen(const Elf32_Phdr& narrow) {
    return {narrow.p_type,  narrow.p_flags,  narrow.p_offset, narrow.p_vaddr,
            narrow.p_paddr, narrow.p_filesz, narrow.p_memsz,  narrow.p_align};
}

Elf64_Ehdr read_header(Kernel& kernel, VnodeId file) {
    const std::string magic = read_contents(kernel, *kernel.host, file, 0, SELFMAG);
    if (magic.empty()) fail(ENOEXEC, tr("The file is empty. Build or copy it again."));
    if (magic != ELFMAG) {
        fail(ENOEXEC, tr("It is neither an ELF program nor a #! script. Give a Linux program, or its C source."));
    }
    Elf64_Ehdr header = widen(load<Elf32_Ehdr>(read_exactly(kernel, file, 0, sizeof(Elf32_Ehdr)).data()));
    const bool is_narrow = header.e_machine == EM_386;
    if (!is_narrow) header = load<Elf64_Ehdr>(read_exactly(kernel, file, 0, sizeof(Elf64_Ehdr)).data());
    if (!is_narrow && header.e_machine != EM_X86_64) {
        fail(ENOEXEC, tr("It was built for another processor ({}). Build it for x86-64, or give its source.",
                         processor_name(header.e_machine)));
    }
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
        fail(ENOEXEC, tr("It is an ELF file but not a program. If it is an object file, link it first."));
    }
    if (header.e_ident[EI_CLASS] != (is_narrow ? ELFCLASS32 : ELFCLASS64)) fail_damaged();
    if (header.e_phentsize != (is_narrow ? sizeof(Elf32_Phdr) : sizeof(Elf64_Phdr))) fail_damaged();
    return header;
}

void add_segment(ElfImage& image, const Elf64_Phdr& header, u64 file_size) {
    if (header.p_filesz > 0 && (header.p_offset > file_size || header.p_filesz > file_size - header.p_offset)) {
        fail_truncated();
    }
    const bool fits = header.p_vaddr < user_space_end.value && header.p_memsz < user_space_end.value - header.p_vaddr;
    const bool is_congruent = header.p_filesz == 0 || (header.p_vaddr - header.p_offset) % page_size == 0;
    if (!fits || !is_congruent || header.p_filesz > header.p_memsz) fail_damaged();
    if (header.p_memsz == 0) return;

    const u32 protection = (has(header.p_flags, PF_R) ? PROT_READ : 0) | (has(header.p_flags, PF_W) ? PROT_WRITE : 0) |
                           (has(header.p_flags, PF_X) ? PROT_EXEC : 0);
    image.segments.push_back({header.p_vaddr, header.p_offset, header.p_filesz, header.p_memsz, protection});
    image.start = std::min(image.start, align_down(header.p_vaddr, page_size));
    image.end = std::max(image.end, align_up(header.p_vaddr + header.p_memsz, page_size));
    if (std::has_single_bit(header.p_align)) image.alignment = std::max(image.alignment, header.p_align);
}

}  // namespace

ElfImage read_elf(Kernel& kernel, VnodeId file) {
    const Elf64_Ehdr header = read_header(kernel, file);
    const bool is_narrow = header.e_machine == EM_386;
    bool has_stack_header = false;
    ElfImage image{.file = file,
                   .abi = is_narrow ? AbiId::I386 : AbiId::Amd64,
                   .is_position_independent = header.e_type == ET_DYN,
                   .entry = header.e_entry,
                   .start = user_space_end.value,
                   .header_size = header.e_phentsize,
                   .header_count = header.e_phnum};
    const std::string table = read_exactly(kernel, file, header.e_phoff, image.header_size * image.header_count);
    for (size_t offset = 0; offset < table.size(); offset += image.header_size) {
        const auto entry = is_narrow ? widen(load<Elf32_Phdr>(&table[offset])) : load<Elf64_Phdr>(&table[offset]);
        has_stack_header = has_stack_header || entry.p_type == PT_GNU_STACK;
        if (entry.p_type == PT_LOAD) add_segment(image, entry, kernel.files.vnodes.view(file).status.size);
        if (entry.p_type == PT_GNU_STACK) image.has_executable_stack = has(entry.p_flags, PF_X);
        if (entry.p_type != PT_INTERP) continue;
        if (entry.p_filesz > PATH_MAX) fail_damaged();
        const std::string name = read_exactly(kernel, file, entry.p_offset, entry.p_filesz);
        image.interpreter = name.substr(0, name.find('\0'));
    }
    if (image.segments.empty()) fail_damaged();
    // A 32-bit program that says nothing of its stack may be older than the no-execute bit, so it may run its data.
    const bool runs_data = is_narrow && !has_stack_header;
    if (runs_data) image.has_executable_stack = true;
    for (Segment& segment : image.segments) {
        if (runs_data) segment.protection |= PROT_EXEC;
        const u64 into = header.e_phoff - segment.offset;
        if (into < segment.file_size) image.headers = segment.address + into;
    }
    return image;
}

void map_elf(Kernel& kernel, Process& process, const ElfImage& image, u64 bias) {
    for (const Segment& segment : image.segments) {
        const VirtAddr start(segment.address + bias);
        const VirtAddr file_end = start + segment.file_size;
        const VirtAddr end = (start + segment.memory_size).page_round_up();
        if (start < lowest_address || end < start || end > kernel.spaces.view(process.space).top) fail_damaged();

        VirtAddr zeros_start = start.page_start();
        if (segment.file_size > 0) {
            zeros_start = file_end.page_round_up();
            map_area(kernel, process,
                     {.start = start.page_start(),
                      .end = zeros_start,
                      .protection = segment.protection,
                      .file = image.file,
                      .offset = segment.offset - start.page_offset()});
            // .bss starts in the middle of a page, where the file goes on with other things.
            if (segment.memory_size > segment.file_size && has(segment.protection, PROT_WRITE)) {
                UserMemory(kernel, process).write(file_end, std::string(zeros_start - file_end, '\0'));
            }
        }
        if (zeros_start < end) map_area(kernel, process, {zeros_start, end, segment.protection});
    }
}

}  // namespace cutaway::os
