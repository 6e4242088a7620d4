#include "courses/y86/program.h"

#include <strings.h>

#include <charconv>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway::y86 {
namespace {

constexpr int hexadecimal = 16;

std::string statement_of(std::string_view source) {
    const size_t comment = std::min({source.find('#'), source.find("//"), source.find("/*")});
    std::string text;
    for (const char c : trim(source.substr(0, comment))) {
        const bool is_blank = c == ' ' || c == '\t';
        if (!is_blank || !text.ends_with(' ')) text += is_blank ? ' ' : c;
    }
    return printable(text);
}

void load_line(std::string_view line, size_t number, LoadedListing& loaded) {
    const auto skip_blanks = [line](size_t from) { return std::min(line.find_first_not_of(" \t", from), line.size()); };
    size_t at = skip_blanks(0);
    if (line.substr(at, 2) != "0x" && line.substr(at, 2) != "0X") return;

    u64 start = 0;
    const auto [end, failure] = std::from_chars(line.data() + at + 2, line.data() + line.size(), start, hexadecimal);
    if (failure == std::errc::result_out_of_range) start = ~u64{0};
    at = skip_blanks(end - line.data());
    if (line.substr(at, 1) != ":") {
        loaded.errors.push_back({error_at({std::string(line), number, at}, tr("expected ':' after the address")),
                                 "Error reading file. Expected colon"});
        return;
    }

    u64 address = start;
    for (at = skip_blanks(at + 1); at + 2 <= line.size(); at += 2, address++) {
        const char* pair = line.data() + at;
        u8 byte = 0;
        if (std::from_chars(pair, pair + 2, byte, hexadecimal).ptr != pair + 2) break;
        if (!Memory::holds_byte(address)) {
            const std::string message =
                tr("address {} is outside memory, which ends at {}", format_hex(address), format_hex(memory_size - 1));
            loaded.errors.push_back({error_at({std::string(line), number, at, 2}, message),
                                     fmt::format("Error reading file. Invalid address. 0x{:x}", address)});
            return;
        }
        loaded.program.image.bytes[address] = byte;
        loaded.program.bytes_loaded++;
    }
    const size_t bar = line.find('|');
    if (address == start || bar == std::string_view::npos) return;
    loaded.program.lines[start] = {number, statement_of(line.substr(bar + 1))};
}

void refuse_if_any(const std::vector<SourceError>& errors, std::string_view file) {
    const auto show = [file](const SourceError& error) { return render_in_file(error.diagnostic, file); };
    if (!errors.empty()) throw Error(join(transformed(errors, show), "\n"));
}

Program load(std::string_view listing, std::string_view file) {
    LoadedListing loaded = load_listing(listing);
    refuse_if_any(loaded.errors, file);
    if (loaded.program.bytes_loaded == 0) throw Error(tr("{}: the file holds no code", printable(file)));
    return std::move(loaded.program);
}

}  // namespace

SourceLine Program::line_at(u64 address) const {
    const auto found = lines.find(address);
    return found == lines.end() ? SourceLine{0, format_hex(address)} : found->second;
}

LoadedListing load_listing(std::string_view listing) {
    LoadedListing loaded;
    size_t number = 0;
    for (const std::string_view line : split_lines(listing)) {
        load_line(line, ++number, loaded);
        if (!loaded.errors.empty()) break;
    }
    return loaded;
}

Program assemble_program(std::string_view source, std::string_view file) {
    const Assembly assembly = assemble(source);
    refuse_if_any(assembly.errors, file);
    return load(assembly.listing, file);
}

Program parse_program(std::string_view text, const std::filesystem::path& path) {
    if (strcasecmp(path.extension().c_str(), ".yo") == 0) return load(text, path.string());
    const Assembly assembly = assemble(text);
    refuse_if_any(assembly.errors, path.string());
    print_warnings(assembly.warnings, path.string());
    return load(assembly.listing, path.string());
}

Program read_program(const std::filesystem::path& path) {
    return parse_program(read_file(path, largest_source), path);
}

}  // namespace cutaway::y86
