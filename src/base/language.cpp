#include "base/language.h"

#include <algorithm>
#include <cstdlib>
#include <locale>
#include <ranges>

#include "base/bits.h"
#include "base/embedded.h"
#include "base/messages.h"

namespace cutaway {

std::span<const EmbeddedFile> catalogues();

namespace {

// A locale has this facet when its messages are Chinese. It reads gettext's .mo format: a header, then two tables of
// (length, offset) pairs, for the sorted messages and for their translations.
class Catalogue : public std::locale::facet {
public:
    static inline std::locale::id id;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): std::locale's rule

    explicit Catalogue(std::string_view file) : file_(file) {}

    std::optional<std::string_view> find(std::string_view message) const {
        const auto entries = std::views::iota(u32{0}, word(count_field));
        const auto message_of = [this](u32 entry) { return text(messages_field, entry); };
        const auto found = std::ranges::lower_bound(entries, message, {}, message_of);
        if (found == entries.end() || message_of(*found) != message) return std::nullopt;
        return text(translations_field, *found);
    }

private:
    static constexpr u32 count_field = 8;
    static constexpr u32 messages_field = 12;
    static constexpr u32 translations_field = 16;

    u32 word(u32 offset) const { return load<u32>(file_.data() + offset); }

    // It ends at the first NUL, which leaves out any plural form. Chinese has none.
    std::string_view text(u32 table_field, u32 entry) const {
        return file_.data() + word(word(table_field) + 8 * entry + 4);
    }

    std::string_view file_;
};

std::string_view first_set(std::initializer_list<const char*> variables) {
    for (const char* variable : variables) {
        const char* value = std::getenv(variable);
        if (value != nullptr && *value != '\0') return value;
    }
    return {};
}

}  // namespace

std::optional<Language> language_named(std::string_view name) {
    const std::string_view language = name.substr(0, name.find_first_of("-_.@"));
    if (language == "en") return Language::English;
    if (language == "zh") return Language::Chinese;
    return std::nullopt;
}

Language language_of_locale() {
    const std::string_view locale = first_set({"LC_ALL", "LC_MESSAGES", "LANG"});
    if (locale.empty() || locale == "C" || locale == "POSIX") return Language::English;
    for (const auto name : std::views::split(first_set({"LANGUAGE"}), ':')) {
        if (const std::optional<Language> wanted = language_named({name.begin(), name.end()})) return *wanted;
    }
    return language_named(locale).value_or(Language::English);
}

void use_language(Language language) {
    if (language == language_in_use()) return;
    const std::locale& plain = std::locale::classic();
    std::locale::global(language == Language::Chinese ? std::locale(plain, new Catalogue(catalogues()[0].content))
                                                      : plain);
}

Language language_in_use() {
    return std::has_facet<Catalogue>(std::locale()) ? Language::Chinese : Language::English;
}

static std::optional<std::string_view> find_translation(std::string_view message) {
    // The entry for the empty message is the catalogue's header.
    if (language_in_use() == Language::English || message.empty()) return std::nullopt;
    return std::use_facet<Catalogue>(std::locale()).find(message);
}

std::string translate(const char* message, fmt::format_args arguments) {
    return fmt::vformat(find_translation(message).value_or(message), arguments);
}

std::string translate(const char* singular, const char* plural, u64 count, fmt::format_args arguments) {
    return fmt::vformat(find_translation(singular).value_or(count == 1 ? singular : plural), arguments);
}

}  // namespace cutaway
