#include <cstring>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace cutaway {

std::string quote_for_shell(const std::string& word) {
    const auto is_plain = [](u8 letter) {
        return std::isalnum(letter) != 0 || letter >= 0x80 || std::strchr("_-+=./,:@%", letter) != nullptr;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string quoted = word;
    replace_all(quoted, "'", "'\\''");
    return "'" + quoted + "'";
}

std::string join_for_shell(const std::vector<std::string>& words) {
    return join(transformed(words, quote_for_shell), " ");
}

std::vector<std::string> split_words(std::string_view text) {
    std::vector<std::string> words;
    bool is_in_word = false;
    char quote = '\0';
    for (size_t at = 0; at < text.size(); at++) {
        const char letter = text[at];
        if (quote == '\0' && std::isspace(static_cast<u8>(letter)) != 0) {
            is_in_word = false;
            continue;
        }
        if (!is_in_word) words.emplace_back();
        is_in_word = true;
        if (letter == quote) {
            quote = '\0';
        } else if (quote == '\0' && (letter == '\'' || letter == '"')) {
            quote = letter;
        } else if (letter == '\\' && quote != '\'' && at + 1 < text.size()) {
            words.back() += text[++at];
        } else {
            words.back() += letter;
        }
    }
    if (quote != '\0') throw Error(tr("a quotation mark is not closed in '{}'", printable(text)));
    return words;
}

}  // namespace cutaway
