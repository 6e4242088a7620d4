// The compiler marks sections of strings and constants whose addresses do not matter. Equal ones are stored once.
#include <map>

#include "base/bits.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

struct Pool {
    InputSection* section = nullptr;
    std::string bytes;
    NameTable<std::optional<u32>> offsets;
};

bool is_mergeable(const InputSection& section) {
    return section.is_kept() && (section.flags & SHF_MERGE) != 0 && !section.is_writable() && section.entry_size > 0 &&
           section.relocations.empty() && !section.bytes.empty() && section.alignment <= page_size;
}

// A constant has a fixed size. A string runs through a character of zero, which may be several bytes wide.
size_t first_piece_size(std::string_view bytes, const InputSection& section) {
    const size_t width = section.entry_size;
    if ((section.flags & SHF_STRINGS) == 0) return width;
    if (width == 1) return std::min(bytes.find('\0'), bytes.size()) + 1;
    size_t end = 0;
    while (end < bytes.size() && bytes.substr(end, width).find_first_not_of('\0') != std::string_view::npos) {
        end += width;
    }
    return end + width;
}

void pour(InputSection& section, Pool& pool) {
    for (size_t offset = 0; offset < section.bytes.size();) {
        const std::string_view rest = section.bytes.substr(offset);
        const std::string_view piece = rest.substr(0, first_piece_size(rest, section));
        std::optional<u32>& merged = pool.offsets[piece];
        if (!merged) {
            merged = align_up(pool.bytes.size(), section.alignment);
            pool.bytes.resize(*merged);
            pool.bytes += piece;
        }
        section.pieces.push_back({static_cast<u32>(offset), *merged});
        offset += piece.size();
    }
    section.fate = InputSection::Fate::Merged;
    section.merged_into = pool.section;
}

}  // namespace

void merge_constants(Context& context) {
    std::map<std::tuple<std::string_view, u64, u32, u32>, Pool> pools;
    for (ObjectFile& file : context.objects) {
        for (InputSection& section : file.sections) {
            if (!is_mergeable(section)) continue;
            const std::string_view name = output_name(section.name);
            const u64 flags = section.flags & ~u64{SHF_GROUP};
            Pool& pool = pools[{name, flags, section.entry_size, section.alignment}];
            if (pool.section == nullptr) {
                pool.section = context.make_section(name, section.type, flags, section.alignment, section.entry_size);
            }
            pour(section, pool);
        }
    }
    for (auto& [key, pool] : pools) {
        context.set_contents(*pool.section, std::move(pool.bytes));
    }
}

}  // namespace cutaway::link
