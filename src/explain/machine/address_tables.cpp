#include "explain/machine/address_tables.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"

namespace cutaway::explain {

std::optional<AddressTables::Entry> AddressTables::read_entry(std::string_view text) {
    const std::string line = lower_case(std::string(text));
    Entry entry;
    for (const std::string_view word : words_in(line, std::string(white_space) + ',')) {
        if (entry.table.empty()) {
            entry.table = word;
        } else if (const auto number = number_from<u64>(word.substr(word.starts_with("0x") ? 2 : 0), 16)) {
            entry.numbers.push_back(*number);
        } else {
            return std::nullopt;
        }
    }
    const size_t count = entry.numbers.size();
    const bool is_whole = ((entry.table == "tlb" || entry.table == "segment") && count == 3) ||
                          (entry.table == "page" && count == 2) || (entry.table == "cache" && count >= 2);
    return is_whole ? std::optional(entry) : std::nullopt;
}

void AddressTables::read(std::string_view text, const std::string& source) {
    const std::vector<std::string_view> lines = split_lines(text);
    for (size_t i = 0; i < lines.size(); i++) {
        const size_t comment = std::min(lines[i].find('#'), lines[i].find("//"));
        for (const std::string_view piece : words_in(lines[i].substr(0, comment), ";")) {
            if (trim(piece).empty()) continue;
            const std::optional<Entry> entry = read_entry(piece);
            if (!entry) {
                throw Error(tr("{}:{}: '{}' is not one of these, in hexadecimal: {}", printable(source), i + 1,
                               printable(trim(piece).substr(0, 80)),
                               "tlb SET TAG PPN; page VPN PPN; cache SET TAG BYTE…; segment NUMBER BASE LIMIT"));
            }
            entries_.push_back(*entry);
        }
    }
}

bool AddressTables::has(std::string_view table) const {
    return std::ranges::count(entries_, table, &Entry::table) > 0;
}

std::optional<std::vector<u64>> AddressTables::find(std::string_view table, const std::vector<u64>& key) const {
    for (const Entry& entry : entries_) {
        if (entry.table != table || !std::equal(key.begin(), key.end(), entry.numbers.begin())) continue;
        return std::vector<u64>(entry.numbers.begin() + static_cast<i64>(key.size()), entry.numbers.end());
    }
    return std::nullopt;
}

}  // namespace cutaway::explain
