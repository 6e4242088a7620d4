// The language of messages. Its catalogue is built into the binary and read here, because the C library's gettext
// translates only where the language's locale is installed.
#pragma once

#include <optional>
#include <string_view>

namespace cutaway {

enum class Language { English, Chinese };

// "en" or "zh-CN", or a locale's name such as "zh_CN.UTF-8".
std::optional<Language> language_named(std::string_view name);

// What LANGUAGE, LC_ALL, LC_MESSAGES and LANG ask for, by gettext's rules.
Language language_of_locale();

// The choice is part of the process's C++ locale. It starts as English.
void use_language(Language language);
Language language_in_use();

// The value of --lang that passes our language on to another Cutaway.
inline const char* language_option() {
    return language_in_use() == Language::Chinese ? "zh-CN" : "en";
}

}  // namespace cutaway
