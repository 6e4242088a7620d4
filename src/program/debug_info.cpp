#include "program/debug_info.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "program/dwarf_entries.h"

namespace cutaway {

// Walks a unit's tree of entries once, and files each inlined call under the function that holds it.
class DebugInfo::InlineReader {
public:
    InlineReader(DebugInfo& info, Unit& unit, Dwarf_Die& root) : info_(info), unit_(unit) {
        dwarf_getsrcfiles(&root, &files_, nullptr);
    }

    void read_children(Dwarf_Die& parent, unsigned depth = 0) {
        constexpr unsigned deepest = 500;
        if (depth > deepest) return;
        for_each_child(parent, [&](Dwarf_Die& entry) {
            if (dwarf_tag(&entry) == DW_TAG_subprogram) add_function(entry);
            if (dwarf_tag(&entry) == DW_TAG_inlined_subroutine) add_call(entry);
            read_children(entry, depth + 1);
        });
    }

private:
    void add_function(Dwarf_Die& entry) {
        for_each_range(entry, [&](LinkAddr start, LinkAddr end) { (*unit_.functions)[start] = {.end = end}; });
    }

    void add_call(Dwarf_Die& entry) {
        const char* file = dwarf_filesrc(files_, number_of(entry, DW_AT_call_file), nullptr, nullptr);
        if (file == nullptr) return;
        const std::string_view mangled = text_of(entry, DW_AT_linkage_name);
        const InlinedCall call = {.linker_name = mangled.empty() ? text_of(entry, DW_AT_name) : mangled,
                                  .site = {info_.whole_path(unit_, file), number_of(entry, DW_AT_call_line),
                                           number_of(entry, DW_AT_call_column)}};
        for_each_range(entry, [&](LinkAddr start, LinkAddr end) {
            if (FunctionRange* function = range_at(*unit_.functions, start)) {
                function->inlined.push_back({start, end, call});
            }
        });
    }

    DebugInfo& info_;
    Unit& unit_;
    Dwarf_Files* files_ = nullptr;
};

DebugInfo::DebugInfo(const ElfFile& file) : dwarf_(nullptr, dwarf_end) {
    if (file.find_section(".debug_info") == nullptr) return;
    dwarf_.reset(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr));
    // Each unit is asked for its addresses, since clang writes no index of them.
    for_each_unit(handle(), [&](Dwarf_Die& root) {
        for_each_range(root, [&](LinkAddr start, LinkAddr end) {
            unit_ranges_.emplace(start, UnitRange{end, dwarf_dieoffset(&root)});
        });
    });
}

DebugInfo::Unit& DebugInfo::unit(u64 offset) {
    const auto [found, is_new] = units_.try_emplace(offset);
    Dwarf_Die root;
    if (is_new && dwarf_offdie(handle(), offset, &root) != nullptr)
        found->second.folder = text_of(root, DW_AT_comp_dir);
    return found->second;
}

std::string_view DebugInfo::whole_path(const Unit& unit, const char* name) {
    const auto [found, is_new] = whole_paths_.try_emplace(name);
    if (is_new) {
        // A unit whose own folder is relative has it in the name already.
        const std::filesystem::path folder = unit.folder.starts_with('/') ? unit.folder : "";
        found->second = (folder / name).lexically_normal();
    }
    return found->second;
}

std::vector<std::string_view> DebugInfo::source_files() {
    std::vector<std::string_view> paths;
    for_each_unit(handle(), [&](Dwarf_Die& root) {
        Dwarf_Files* files = nullptr;
        size_t count = 0;
        if (dwarf_getsrcfiles(&root, &files, &count) != 0) return;
        for (size_t index = 0; index < count; index++) {
            const char* name = dwarf_filesrc(files, index, nullptr, nullptr);
            if (name != nullptr) paths.push_back(whole_path(unit(dwarf_dieoffset(&root)), name));
        }
    });
    return paths;
}

std::optional<SourceLine> DebugInfo::line_at(LinkAddr address) {
    const UnitRange* range = range_at(unit_ranges_, address);
    Dwarf_Die root;
    if (range == nullptr || dwarf_offdie(handle(), range->offset, &root) == nullptr) return std::nullopt;
    Dwarf_Line* row = dwarf_getsrc_die(&root, address.value);
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    int line = 0;
    int column = 0;
    if (file == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return std::nullopt;
    dwarf_linecol(row, &column);
    return SourceLine{whole_path(unit(range->offset), file), static_cast<u32>(line), static_cast<u32>(column)};
}

std::vector<Statement> DebugInfo::statements() {
    std::set<u64> offsets;
    for (const auto& [start, range] : unit_ranges_) {
        offsets.insert(range.offset);
    }
    std::vector<Statement> found;
    for (const u64 offset : offsets) {
        Dwarf_Die root;
        Dwarf_Lines* rows = nullptr;
        size_t count = 0;
        if (dwarf_getsrclines(dwarf_offdie(handle(), offset, &root), &rows, &count) != 0) continue;
        for (size_t index = 0; index < count; index++) {
            Dwarf_Line* row = dwarf_onesrcline(rows, index);
            const char* file = dwarf_linesrc(row, nullptr, nullptr);
            Dwarf_Addr address = 0;
            int line = 0;
            bool begins = false;
            bool ends_code = false;
            dwarf_lineaddr(row, &address);
            dwarf_lineno(row, &line);
            dwarf_linebeginstatement(row, &begins);
            dwarf_lineendsequence(row, &ends_code);
            if (!begins || ends_code || file == nullptr || line <= 0) continue;
            if (range_at(unit_ranges_, LinkAddr(address)) == nullptr) continue;
            found.push_back({LinkAddr(address), {whole_path(unit(offset), file), static_cast<u32>(line)}});
        }
    }
    std::ranges::stable_sort(found, {}, &Statement::address);
    return found;
}

std::vector<InlinedCall> DebugInfo::inlined_calls_at(LinkAddr address) {
    const UnitRange* range = range_at(unit_ranges_, address);
    Dwarf_Die root;
    if (range == nullptr || dwarf_offdie(handle(), range->offset, &root) == nullptr) return {};
    Unit& holder = unit(range->offset);
    if (!holder.functions) {
        holder.functions.emplace();
        InlineReader(*this, holder, root).read_children(root);
    }
    std::vector<InlinedCall> calls;
    if (const FunctionRange* function = range_at(*holder.functions, address)) {
        for (const InlinedRange& inlined : function->inlined) {
            if (inlined.start <= address && address < inlined.end) calls.push_back(inlined.call);
        }
    }
    std::ranges::reverse(calls);
    return calls;
}

}  // namespace cutaway
