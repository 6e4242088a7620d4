// .eh_frame tells how to unwind each function's frame, for exceptions and backtraces. It is a row of records, so
// unlike other sections it has to be understood: the record of a function that is dropped must go too.
// .eh_frame_hdr is an index of the records, sorted by address, for the unwinder to search.
#include <dwarf.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

// A record starts with its length, then 0 for a CIE or the distance back to the CIE, then an FDE's function.
constexpr u64 cie_field = 4;
constexpr u64 function_field = 8;

struct IndexHeader {
    u8 version = 1;
    u8 pointer_encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
    u8 count_encoding = DW_EH_PE_udata4;
    u8 table_encoding = DW_EH_PE_datarel | DW_EH_PE_sdata4;
    i32 eh_frame = 0;
    u32 count = 0;
};

struct IndexRow {
    i32 function;
    i32 fde;
};

void require(const InputSection& section, bool holds) {
    if (!holds) throw Error(tr("{}: its .eh_frame section is damaged. Build it again.", section.file->display_name()));
}

void link_fde(const InputSection& section, UnwindRecord& fde, const std::vector<UnwindRecord>& earlier) {
    const u64 cie = fde.offset + cie_field - load<u32>(section.bytes.data() + fde.offset + cie_field);
    const auto found = std::ranges::lower_bound(earlier, cie, {}, &UnwindRecord::offset);
    require(section, found != earlier.end() && found->offset == cie && !found->is_fde);
    fde.cie = found - earlier.begin();
    if (fde.relocations.empty() || fde.relocations[0].offset != fde.offset + function_field) return;
    fde.function = &section.file->sections[section.file->section_index_of(fde.relocations[0].symbol)];
}

std::vector<UnwindRecord> split(const InputSection& section) {
    std::vector<UnwindRecord> records;
    std::span<const Relocation> relocations = section.relocations;
    for (u64 offset = 0; offset + function_field <= section.bytes.size();) {
        const char* bytes = section.bytes.data() + offset;
        UnwindRecord record{.offset = offset, .size = sizeof(u32) + load<u32>(bytes)};
        if (record.size == sizeof(u32)) break;
        offset += record.size;
        require(section, record.size >= function_field && offset <= section.bytes.size());

        size_t count = 0;
        for (; count < relocations.size() && relocations[count].offset < offset; count++) {
            const u64 size = relocation_type(relocations[count].type, section.file->is_i386).size;
            require(section, relocations[count].offset >= record.offset && relocations[count].offset + size <= offset);
        }
        record.relocations = relocations.first(count);
        relocations = relocations.subspan(count);
        record.is_fde = load<u32>(bytes + cie_field) != 0;
        if (record.is_fde) link_fde(section, record, records);
        records.push_back(record);
    }
    return records;
}

// Builds a section anew from the records that are still wanted.
void compact(Context& context, InputSection& section, const std::vector<UnwindRecord>& records) {
    std::string bytes;
    std::string relocations;
    const auto keep = [&](const UnwindRecord& record) {
        const u64 offset = bytes.size();
        bytes += section.bytes.substr(record.offset, record.size);
        for (Relocation relocation : record.relocations) {
            relocation.offset += offset - record.offset;
            append(relocations, relocation);
        }
        return offset;
    };

    std::vector<std::optional<u64>> cie_offsets(records.size());
    for (const UnwindRecord& fde : records) {
        if (fde.function == nullptr || !fde.function->is_kept()) continue;
        std::optional<u64>& cie = cie_offsets[fde.cie];
        if (!cie) cie = keep(records[fde.cie]);
        const u64 offset = keep(fde);
        store<u32>(bytes.data() + offset + cie_field, offset + cie_field - *cie);
        const Relocation& start = fde.relocations[0];
        context.unwind_index.push_back({{&section, offset}, section.file->symbols[start.symbol], start.addend});
    }
    context.set_contents(section, std::move(bytes));
    section.relocations = records_in<Relocation>(context.storage.keep(std::move(relocations)));
}

}  // namespace

void split_unwind_records(Context& context) {
    for (ObjectFile& file : context.objects) {
        for (InputSection& section : file.sections) {
            if (!section.is_kept() || section.name != ".eh_frame") continue;
            context.unwind_sections.push_back({&section, split(section)});
            section.alignment = sizeof(u32);  // padding would read as the zero that ends the records
            section.flags = SHF_ALLOC;
        }
    }
}

void drop_dead_unwind_records(Context& context) {
    for (UnwindSection& unwind : context.unwind_sections) {
        if (!unwind.records.empty()) compact(context, *unwind.section, unwind.records);
    }
    if (!context.options.eh_frame_header || context.unwind_index.empty()) return;
    context.made.eh_frame_header = context.make_section(".eh_frame_hdr", SHT_PROGBITS, SHF_ALLOC, sizeof(u32));
    context.made.eh_frame_header->size = sizeof(IndexHeader) + context.unwind_index.size() * sizeof(IndexRow);
}

void write_unwind_index(Context& context) {
    const InputSection* section = context.made.eh_frame_header;
    if (section == nullptr) return;
    const u64 start = section->address();
    std::vector<IndexRow> rows = transformed(context.unwind_index, [start](const UnwindIndexEntry& entry) {
        return IndexRow{static_cast<i32>(entry.function->address() + entry.addend - start),
                        static_cast<i32>(entry.fde.section->address(entry.fde.offset) - start)};
    });
    std::ranges::stable_sort(rows, {}, &IndexRow::function);

    IndexHeader header;
    header.eh_frame = context.find_output(".eh_frame")->address - (start + offsetof(IndexHeader, eh_frame));
    header.count = rows.size();
    store(context.bytes_of(*section), header);
    std::memcpy(context.bytes_of(*section) + sizeof header, rows.data(), rows.size() * sizeof(IndexRow));
}

}  // namespace cutaway::link
