#include "explain/machine/address.h"

#include <bit>
#include <numeric>

#include "base/bits.h"
#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "explain/machine/address_tables.h"
#include "explain/numbers/typed.h"
#include "machine/machine_file.h"

namespace cutaway::explain {
namespace {

constexpr u64 largest_tables = 1 << 20;

struct Cache {
    std::string name;
    u64 sets = 1;
    u64 line = 1;
};

// A field's name and width. The first one of a split takes the bits that the others leave.
using Cuts = std::vector<std::pair<std::string, u64>>;

u64 bits_for(u64 count, const std::string& what) {
    if (!std::has_single_bit(count)) throw Error(tr("{} must be a power of two, not {}", what, count));
    return std::countr_zero(count);
}

u64 sets_of(u64 places, u64 ways) {
    if (places == 0 || places % ways != 0)
        throw Error(tr("{} lines or entries do not make sets of {} ways", places, ways));
    return places / ways;
}

u64 shifted_down(u64 value, u64 bits) {
    return bits >= 64 ? 0 : value >> bits;
}

class AddressExplainer {
public:
    AddressExplainer(std::string address, const Question& question) : typed_(std::move(address)), question_(question) {
        const std::string file = question.option("tables");
        if (!file.empty()) tables_.read(read_file(file, largest_tables), file);
        tables_.read(question.option("entries"), "--entries");

        const bool is_real_mode = typed_.find(':') != std::string::npos && !tables_.has("segment");
        width_ = read_width("address-bits", is_real_mode ? 20 : 48);
        is_pc_ = !is_real_mode && (!is_given("address-bits") || is_given("machine"));
        const std::string machine = is_given("machine") ? question.option("machine") : std::string(default_machine);
        if (is_pc_) machine_ = load_machine_file(machine).hierarchy;
    }

    AddressAnswer explain() {
        answer_.address_bits = width_;
        std::optional<u64> address = follow_segment();
        if (!address) return answer_;
        const bool is_paged =
            is_pc_ || tables_.has("page") || is_given("page-size") || is_given("levels") || is_given("tlb");
        const bool is_translated = tables_.has("page") || tables_.has("tlb");
        u64 physical_width = read_width("physical-bits", width_);
        if (is_paged) {
            const std::optional<u64> physical = follow_pages(*address, physical_width);
            if (is_translated) address = physical;
            if (!address) return answer_;
        }
        if (!is_translated) physical_width = std::max<u64>(physical_width, std::bit_width(*address));
        const size_t virtual_splits = answer_.splits.size();
        follow_caches(*address, physical_width);
        follow_dram(*address, physical_width);
        if (is_paged && !is_translated && answer_.splits.size() > virtual_splits) {
            answer_.notes.push_back(
                tr("Caches and DRAM see the physical address. Without --tables, the same address "
                   "stands in for it, so only the bits of the page offset are certain."));
        }
        if (answer_.splits.empty())
            throw Error(tr("give a size to split it by, such as --page-size, --cache or --dram"));
        return answer_;
    }

private:
    // An option with an empty value counts as left out.
    bool is_given(const char* option) const { return !question_.option(option).empty(); }

    std::vector<u64> read_sizes(const char* option, const char* shape, size_t least, size_t most) const {
        const std::string text = question_.option(option);
        std::vector<u64> sizes = parse_sizes(text);
        if (sizes.size() < least || sizes.size() > most || std::ranges::count(sizes, 0) > 0) {
            throw Error(tr("--{}: expected {}, above 0, not '{}'", option, shape, printable(text)));
        }
        return sizes;
    }

    u64 read_width(const char* option, u64 fallback) const {
        const u64 width = is_given(option) ? read_sizes(option, "N", 1, 1)[0] : fallback;
        if (width > 64) throw Error(tr("--{}: a width must be from 1 to {} bits", option, 64));
        return width;
    }

    // Returns each field's value.
    std::vector<u64> split(const char* part, const std::string& title, u64 value, u64 width, Cuts cuts) {
        const u64 taken = sum_of(cuts, &Cuts::value_type::second);
        if (taken > width) throw Error(tr("{}: this needs {} bits, but the address has only {}", title, taken, width));
        cuts[0].second += width - taken;
        AddressSplit& added = answer_.splits.emplace_back(AddressSplit{part, title});
        std::vector<u64> values;
        for (const auto& [name, bits] : cuts) {
            width -= bits;
            values.push_back(shifted_down(value, width) & low_mask(bits));
            if (bits > 0) added.fields.push_back({name, binary_digits(values.back(), bits), format_hex(values.back())});
        }
        return values;
    }

    void conclude(const std::string& outcome) { answer_.splits.back().outcome = outcome; }

    u64 within_width(u64 address) {
        const u64 kept = address & low_mask(width_);
        const bool is_canonical = is_pc_ && static_cast<u64>(sign_extend(kept, width_)) == address;
        if (kept != address && !is_canonical) {
            throw Error(tr("{:#x} does not fit in {} bits; see --address-bits", address, width_));
        }
        if (kept != address)
            answer_.notes.push_back(tr("The top {} bits only repeat bit {}.", 64 - width_, width_ - 1));
        return kept;
    }

    std::optional<u64> add_base(u64 segment, u64 offset) {
        const auto entry = tables_.find("segment", {segment});
        if (!entry || offset > (*entry)[1]) {
            conclude(entry ? tr("The offset is past the limit {:#x}: a segmentation fault.", (*entry)[1])
                           : tr("There is no such segment: a segmentation fault."));
            return std::nullopt;
        }
        const u64 linear = (*entry)[0] + offset;
        conclude(tr("The offset is within the limit. Base {:#x} + offset {:#x} = {:#x}.", (*entry)[0], offset, linear));
        answer_.linear = format_hex(linear);
        return linear;
    }

    // SEGMENT:OFFSET is always hexadecimal.
    std::optional<u64> follow_pair(size_t colon) {
        const auto read_hex = [](std::string_view text) {
            text = trim(text);
            if (text.ends_with('h') || text.ends_with('H')) text.remove_suffix(1);
            return read_word((text.starts_with("0x") || text.starts_with("0X") ? "" : "0x") + std::string(text));
        };
        const u64 segment = read_hex(typed_.substr(0, colon));
        const u64 offset = read_hex(typed_.substr(colon + 1));
        const u64 offset_bits = tables_.has("segment") ? 32 : 16;
        if (segment > low_mask(16) || offset > low_mask(offset_bits)) {
            throw Error(tr("a segment has 16 bits, and its offset here has {}", offset_bits));
        }
        answer_.address = fmt::format("{:#x}:{:#x}", segment, offset);
        split("segment", tr("Segment and offset"), segment << offset_bits | offset, 16 + offset_bits,
              {{tr("segment"), 16}, {tr("offset"), offset_bits}});
        if (tables_.has("segment")) return add_base(segment, offset);
        const u64 linear = 16 * segment + offset;
        conclude(tr("In real mode, 16 × {:#x} + {:#x} = {:#x}.", segment, offset, linear));
        if (linear > low_mask(width_)) answer_.notes.push_back(tr("With {} address lines, that wraps around.", width_));
        answer_.linear = format_hex(linear & low_mask(width_));
        return linear & low_mask(width_);
    }

    std::optional<u64> follow_segment() {
        if (const size_t colon = typed_.find(':'); colon != std::string::npos) return follow_pair(colon);
        const u64 typed = read_word(typed_);
        answer_.address = format_hex(typed);
        const u64 address = within_width(typed);
        if (!is_given("segment-bits")) return address;
        const u64 segment_bits = read_width("segment-bits", 0);
        const std::vector<u64> parts =
            split("segment", tr("Segment and offset"), address, width_,
                  {{tr("segment"), segment_bits}, {tr("offset"), width_ - std::min(width_, segment_bits)}});
        return tables_.has("segment") ? add_base(parts[0], parts[1]) : address;
    }

    std::vector<u64> level_widths(u64 page_number_bits) const {
        std::vector<u64> widths = {1};
        if (width_ > 32 && page_number_bits % 9 == 0) widths = {page_number_bits / 9};  // x86-64
        if (width_ == 32 && page_number_bits == 20) widths = {2};                       // IA32
        if (is_given("levels")) widths = read_sizes("levels", "N or BITS,BITS…", 1, 64);
        if (widths.size() == 1 && page_number_bits % widths[0] == 0) {
            widths = std::vector<u64>(widths[0], page_number_bits / widths[0]);
        }
        if (std::ranges::max(widths) > 64 || std::reduce(widths.begin(), widths.end()) != page_number_bits) {
            throw Error(tr("--levels: the levels must share the page number's {} bits; list their widths, as in 2,9,9",
                           page_number_bits));
        }
        return widths;
    }

    std::optional<u64> follow_tlb(u64 address, u64 offset_bits) {
        std::vector<u64> shape;
        if (machine_.tlbs[Dtlb]) shape = {machine_.tlbs[Dtlb]->entries, machine_.tlbs[Dtlb]->ways};
        if (is_given("tlb")) shape = read_sizes("tlb", "ENTRIES,WAYS", 2, 2);
        if (shape.empty() && tables_.has("tlb")) throw Error(tr("the tables have a TLB, so give its shape with --tlb"));
        if (shape.empty()) return std::nullopt;
        const u64 sets = sets_of(shape[0], shape[1]);
        const std::vector<u64> parts = split(
            "tlb", tr("TLB: {} sets × {} ways", sets, shape[1]), address, width_,
            {{tr("tag"), 0}, {tr("set"), bits_for(sets, tr("the number of sets"))}, {tr("page offset"), offset_bits}});
        if (!tables_.has("tlb")) return std::nullopt;
        const auto entry = tables_.find("tlb", {parts[1], parts[0]});
        answer_.tlb_hit = entry.has_value();
        conclude(entry ? tr("TLB hit: set {:#x} has the tag {:#x}, with the physical page {:#x}.", parts[1], parts[0],
                            (*entry)[0])
                       : tr("TLB miss: set {:#x} has no valid entry with the tag {:#x}.", parts[1], parts[0]));
        return entry ? std::optional((*entry)[0]) : std::nullopt;
    }

    std::optional<u64> follow_pages(u64 address, u64 physical_width) {
        const u64 size = is_given("page-size") ? read_sizes("page-size", "SIZE", 1, 1)[0] : page_size;
        const u64 offset_bits = bits_for(size, tr("the page size"));
        if (offset_bits >= width_) throw Error(tr("--page-size: a page must be smaller than the address space"));
        std::optional<u64> frame = follow_tlb(address, offset_bits);

        const u64 page = address >> offset_bits;
        const std::vector<u64> widths = level_widths(width_ - offset_bits);
        Cuts cuts;
        for (const u64 bits : widths) {
            cuts.emplace_back(widths.size() == 1 ? tr("virtual page") : tr("level {}", cuts.size() + 1), bits);
        }
        cuts.emplace_back(tr("page offset"), offset_bits);
        split("pages", tr("Page table, with pages of {} bytes: virtual page {:#x}", format_count(size), page), address,
              width_, cuts);
        if (frame) {
            answer_.page_fault = false;
            conclude(tr("After a TLB hit, the page table is not read."));
        } else if (tables_.has("page")) {
            if (const auto entry = tables_.find("page", {page})) frame = (*entry)[0];
            answer_.page_fault = !frame;
            conclude(frame ? tr("Its entry is valid, and gives the physical page {:#x}.", *frame)
                           : tr("It has no valid entry: a page fault."));
        }
        if (!frame) return std::nullopt;
        if (std::bit_width(*frame) + offset_bits > physical_width) {
            throw Error(
                tr("the physical page {:#x} does not fit in {} bits; see --physical-bits", *frame, physical_width));
        }
        const u64 physical = *frame << offset_bits | (address & low_mask(offset_bits));
        answer_.physical = format_hex(physical);
        split("physical", tr("The physical address is {:#x}", physical), physical, physical_width,
              {{tr("physical page"), 0}, {tr("page offset"), offset_bits}});
        return physical;
    }

    std::vector<Cache> caches() const {
        if (is_given("cache")) {
            const std::vector<u64> shape = read_sizes("cache", "SIZE,WAYS,LINE", 3, 3);
            if (shape[0] % shape[2] != 0) throw Error(tr("--cache: the size is not a whole number of lines"));
            return {{tr("Cache"), sets_of(shape[0] / shape[2], shape[1]), shape[2]}};
        }
        std::vector<Cache> found;
        for (const auto& [level, name] : {std::pair(L1d, "L1d"), std::pair(L2, "L2"), std::pair(L3, "L3")}) {
            if (const auto& cache = machine_.caches[level]) found.push_back({name, cache->sets(), cache->line});
        }
        if (found.empty() && tables_.has("cache"))
            throw Error(tr("the tables have a cache, so give its shape with --cache"));
        return found;
    }

    void follow_caches(u64 address, u64 width) {
        for (const Cache& cache : caches()) {
            const std::vector<u64> parts =
                split("cache", tr("{}: {} sets, lines of {} bytes", cache.name, cache.sets, cache.line), address, width,
                      {{tr("tag"), 0},
                       {tr("set"), bits_for(cache.sets, tr("the number of sets"))},
                       {tr("offset"), bits_for(cache.line, tr("the line size"))}});
            if (!tables_.has("cache") || answer_.cache_hit) continue;
            const auto bytes = tables_.find("cache", {parts[1], parts[0]});
            answer_.cache_hit = bytes.has_value();
            if (bytes && parts[2] < bytes->size()) answer_.byte = format_hex((*bytes)[parts[2]]);
            conclude(bytes ? tr("Cache hit: set {:#x} has the tag {:#x}.", parts[1], parts[0])
                           : tr("Cache miss: set {:#x} has no valid line with the tag {:#x}.", parts[1], parts[0]));
            if (answer_.byte) answer_.splits.back().outcome += " " + tr("The byte is {}.", *answer_.byte);
        }
    }

    void follow_dram(u64 address, u64 width) {
        if (!is_given("dram")) return;
        std::vector<u64> shape = read_sizes("dram", "ROWS,COLUMNS[,BYTES]", 2, 3);
        shape.resize(3, 1);
        split("dram", tr("DRAM: {} rows × {} columns × {} bytes", shape[0], shape[1], shape[2]), address, width,
              {{tr("bank or module"), 0},
               {tr("row"), bits_for(shape[0], tr("the number of rows"))},
               {tr("column"), bits_for(shape[1], tr("the number of columns"))},
               {tr("byte"), bits_for(shape[2], tr("the bytes in a column"))}});
        conclude(tr("The row is sent first (RAS) and copied to the row buffer. The column (CAS) then picks from it."));
    }

    std::string typed_;
    const Question& question_;
    AddressTables tables_;
    HierarchyConfig machine_;
    u64 width_ = 0;
    bool is_pc_ = false;  // and not the small machine of an exercise
    AddressAnswer answer_;
};

}  // namespace

AddressAnswer explain_address(const std::string& address, const Question& question) {
    return AddressExplainer(address, question).explain();
}

}  // namespace cutaway::explain
