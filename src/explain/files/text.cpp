#include "base/text.h"

#include "base/lists.h"
#include "base/messages.h"
#include "explain/answers.h"

namespace cutaway::explain {
namespace {

constexpr size_t usual_rows = 40;

// Returns a sentence about what was cut off, if anything was.
template <typename Line>
std::string shorten(std::vector<Line>& lines, bool shows_all) {
    if (shows_all || lines.size() <= usual_rows) return "";
    const size_t left_out = lines.size() - usual_rows;
    lines.resize(usual_rows);
    return tr("… and {} more; --all shows them.", format_count(left_out));
}

void write_list(const ElfAnswer& answer, const std::string& title, const std::string& alignments, const Row& headings,
                std::vector<Row> rows, Page& page) {
    if (rows.empty()) return;
    const std::string remark = shorten(rows, answer.shows_all);
    page.heading(title);
    page.table(alignments, headings, rows);
    page.say(remark);
}

std::string describe_kind(const std::string& kind) {
    if (kind == "relocatable") return tr("an object file, for the linker; its addresses all count from 0");
    if (kind == "executable") return tr("a program, at fixed addresses");
    if (kind == "position-independent") return tr("a program that can be loaded at any address");
    return kind == "shared" ? tr("a shared library") : tr("an ELF file of another kind");
}

void write_header(const ElfAnswer& answer, Page& page) {
    page.heading(fmt::format("{}: {}", answer.file, describe_kind(answer.kind)));
    std::vector<Row> rows = {{tr("for"), tr("{}, {} bits, {}", answer.machine, answer.word_bits,
                                            answer.is_big_endian ? tr("big-endian") : tr("little-endian"))}};
    if (answer.entry != "0x0") rows.push_back({tr("starts at"), answer.entry});
    if (!answer.interpreter.empty()) rows.push_back({tr("loaded by"), answer.interpreter});
    if (!answer.needed.empty()) rows.push_back({tr("needs"), join(answer.needed, ", ")});
    page.table("ll", {}, rows);
}

void write_sections_and_segments(const ElfAnswer& answer, Page& page) {
    const auto section_row = [](const ElfSection& section) {
        return Row{section.name,
                   section.permissions,
                   section.permissions.empty() ? "" : section.address,
                   format_hex(section.offset),
                   std::to_string(section.size),
                   section.purpose};
    };
    write_list(answer, tr("Sections: the parts that the linker sees"), "llrrrl",
               {"", tr("loaded"), tr("address"), tr("in the file"), tr("size")},
               transformed(answer.sections, section_row), page);
    std::vector<Row> rows;
    for (const ElfSegment& segment : answer.segments) {
        constexpr size_t most_names = 6;
        Row names = segment.sections;
        if (names.size() > most_names && !answer.shows_all) {
            names.erase(names.begin() + 1, names.end() - (most_names - 2));
            names.insert(names.begin() + 1, "…");
        }
        rows.push_back({segment.type, segment.permissions, segment.address, std::to_string(segment.file_size),
                        std::to_string(segment.memory_size), join(names, " ")});
    }
    write_list(answer, tr("Segments: what the loader sees. It maps each LOAD, and fills the excess with zeros"),
               "llrrrl", {"", "", tr("address"), tr("file size"), tr("memory size"), tr("sections")}, rows, page);
}

void write_symbols(const ElfAnswer& answer, Page& page) {
    std::vector<Row> variables;
    std::vector<Row> others;
    for (const ElfSymbol& symbol : answer.symbols) {
        Row row = {symbol.name,  symbol.binding, symbol.section, symbol.value, std::to_string(symbol.size),
                   symbol.reason};
        if (symbol.section == "UNDEF")
            row = {symbol.name, symbol.binding, symbol.section, "", "", tr("another file must define it")};
        if (symbol.section == "UNDEF" && symbol.binding == "weak") row.back() = tr("it may stay undefined, as 0");
        (symbol.reason.empty() ? others : variables).push_back(row);
    }
    Row headings = {"", tr("binding"), tr("section"), tr("value"), tr("size")};
    write_list(answer, tr("Functions and other symbols"), "lllrrl", headings, others, page);
    headings.push_back(tr("why there"));
    write_list(answer, tr("Variables"), "lllrrl", headings, variables, page);
    if (variables.empty()) return;
    page.say(
        tr("A local symbol is a static one, and a name such as count.0 is a static inside a function. Other "
           "variables of functions have no symbol or section: they live on the stack or in registers."));
}

void write_relocations(const ElfAnswer& answer, Page& page) {
    std::vector<Row> rows;
    for (const ElfRelocation& relocation : answer.relocations) {
        if (relocation.section.starts_with(".debug") && !answer.shows_all) continue;
        rows.push_back({relocation.section, relocation.offset, relocation.type, relocation.symbol,
                        std::to_string(relocation.addend), relocation.formula});
    }
    write_list(answer, tr("Relocations: bytes to fill in once addresses are known"), "lrllrl",
               {tr("section"), tr("at"), tr("type"), tr("symbol"), tr("addend"), tr("gets")}, rows, page);
    if (rows.empty()) return;
    page.say(
        tr("S is the symbol's address, A the addend, P the address of the bytes, L the symbol's PLT stub (or the "
           "symbol itself), G its GOT slot, and B where the file is loaded."));
}

std::string name_of_tool(const std::string& tool) {
    if (tool == "preprocessor") return tr("1. The preprocessor");
    if (tool == "compiler") return tr("2. The compiler");
    return tool == "assembler" ? tr("3. The assembler") : tr("4. The linker");
}

// Tabs line up the tools' columns.
std::string with_spaces(const std::string& line) {
    constexpr size_t tab_width = 8;
    std::string spaced;
    for (const char letter : line) {
        spaced += letter == '\t' ? std::string(tab_width - spaced.size() % tab_width, ' ') : std::string(1, letter);
    }
    return spaced;
}

}  // namespace

void write(const ElfAnswer& answer, Page& page) {
    write_header(answer, page);
    write_sections_and_segments(answer, page);
    write_symbols(answer, page);
    write_relocations(answer, page);
}

void write(const BuildAnswer& answer, Page& page) {
    for (const BuildStage& stage : answer.stages) {
        page.heading(stage.has_failed ? tr("{} fails", name_of_tool(stage.tool))
                                      : tr("{} makes {}, of {} bytes", name_of_tool(stage.tool), stage.product,
                                           format_count(stage.size)));
        Row lines = stage.messages;
        lines.insert(lines.begin(), "$ " + stage.command);
        page.verbatim(lines);
        page.say(stage.summary);
        lines = transformed(stage.excerpt, with_spaces);
        const std::string remark = shorten(lines, answer.shows_all);
        page.verbatim(lines);
        page.say(remark);
    }
}

}  // namespace cutaway::explain
