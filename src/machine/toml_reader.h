// Reads TOML files, with errors that name the file, the line and the key. It is slow to compile.
#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway {

inline toml::table parse_toml(std::string_view text, const std::string& name) {
    // TOML must be UTF-8 throughout, but a comment in another encoding does no harm. Tabs stay as they are.
    std::string clean;
    for (std::string_view line : split_lines(text)) {
        for (size_t tab = 0; (tab = line.find('\t')) != std::string_view::npos; line.remove_prefix(tab + 1)) {
            clean += printable(line.substr(0, tab)) + '\t';
        }
        clean += printable(line) + '\n';
    }
    try {
        return toml::parse(clean);
    } catch (const toml::parse_error& error) {
        throw Error(tr("{}:{}: this is not valid TOML (sizes and names need quotes, as in \"32K\"): {}",
                       printable(name), error.source().begin.line, error.description()));
    }
}

template <typename Value>
using Choices = std::initializer_list<std::pair<std::string_view, Value>>;

// Reads the keys of one table into their places. A key that is left out keeps what is there, and one that nobody
// asked for is an error.
class TableReader {
public:
    TableReader(const toml::table& table, const std::string& file, std::string title)
        : table_(table), file_(file), title_(std::move(title)) {}

    const toml::node* find(std::string_view key) {
        known_.push_back(key);
        return table_.get(key);
    }

    template <typename Read>
    void table(std::string_view key, Read read) {
        const toml::node* node = find(key);
        if (node == nullptr) return;
        const std::string title = title_.empty() ? std::string(key) : fmt::format("{}.{}", title_, key);
        if (!node->is_table()) fail(*node, tr("{} must be a table, which starts with the line [{}]", key, title));
        TableReader inner(*node->as_table(), file_, title);
        read(inner);
        inner.refuse_other_keys();
    }

    void number(std::string_view key, u32& target, u64 limit = std::numeric_limits<u32>::max(), i64 least = 0) {
        const toml::node* node = find(key);
        if (node == nullptr) return;
        if (node->is_string()) fail(*node, tr("{} must be a number, without quotes", key));
        const i64 value = node->value_exact<i64>().value_or(-1);
        if (value < least || static_cast<u64>(value) > limit) {
            fail(*node, tr("{} must be a whole number from {} to {}", key, least, limit));
        }
        target = value;
    }

    void positive(std::string_view key, u32& target, u64 limit) { number(key, target, limit, 1); }

    void size(std::string_view key, u64& target) {
        const toml::node* node = find(key);
        if (node == nullptr) return;
        const std::optional<i64> bytes = node->value_exact<i64>();
        const std::optional<u64> size = parse_size(bytes ? std::to_string(*bytes) : node->value_or(std::string()));
        if (!size) fail(*node, tr("{} must be a number of bytes, or a size in quotes such as \"32K\"", key));
        target = *size;
    }

    void flag(std::string_view key, bool& target) {
        const toml::node* node = find(key);
        if (node == nullptr) return;
        if (!node->is_boolean()) fail(*node, tr("{} must be true or false", key));
        target = node->value_or(false);
    }

    template <typename Value>
    void choice(std::string_view key, Value& target, Choices<Value> choices) {
        const toml::node* node = find(key);
        if (node == nullptr) return;
        const std::string given = lower_case(node->value_or(std::string()));
        std::vector<std::string_view> names;
        for (const auto& [name, value] : choices) {
            if (name == given) {
                target = value;
                return;
            }
            names.push_back(name);
        }
        fail(*node, tr("{} must be one of {}", key, fmt::format("\"{}\"", fmt::join(names, "\", \""))));
    }

    bool has(std::string_view key) const { return table_.contains(key); }

    void require(std::string_view key) const {
        if (!has(key)) fail(table_, tr("the key {} is missing", key));
    }

    void refuse_other_keys() const {
        for (const auto& [key, node] : table_) {
            if (std::ranges::find(known_, key.str()) != known_.end()) continue;
            fail(node, tr("there is no key '{}'. The keys here are: {}", printable(key.str()), join(known_, ", ")));
        }
    }

    void refuse_fault(const std::optional<std::string>& fault) const {
        if (fault) fail(table_, *fault);
    }

    [[noreturn]] void fail(const toml::node& node, const std::string& cause) const {
        const std::string where = fmt::format("{}:{}: ", printable(file_), node.source().begin.line);
        throw Error(title_.empty() ? where + cause : fmt::format("{}[{}] {}", where, title_, cause));
    }

private:
    const toml::table& table_;
    const std::string& file_;
    std::string title_;
    std::vector<std::string_view> known_;
};

}  // namespace cutaway
