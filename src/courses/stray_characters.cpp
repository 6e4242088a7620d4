#include "courses/stray_characters.h"

#include <algorithm>
#include <array>

#include "base/messages.h"
#include "base/text.h"

namespace cutaway {

std::string_view first_character(std::string_view text) {
    constexpr size_t longest = 4;
    const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
    size_t length = 1;
    while (length < std::min(text.size(), longest) && continues(text[length])) {
        length++;
    }
    return text.substr(0, length);
}

std::string describe_stray_character(std::string_view character) {
    struct Twin {
        std::string_view wide;
        char ascii;
    };
    constexpr auto twins = std::to_array<Twin>({{"，", ','},
                                                {"：", ':'},
                                                {"；", ';'},
                                                {"（", '('},
                                                {"）", ')'},
                                                {"％", '%'},
                                                {"＄", '$'},
                                                {"￥", '$'},
                                                {"＃", '#'},
                                                {"！", '!'},
                                                {"【", '['},
                                                {"】", ']'},
                                                {"‘", '\''},
                                                {"’", '\''},
                                                {"。", '.'},
                                                {"\u3000", ' '},
                                                {"\u00a0", ' '},
                                                {"−", '-'},
                                                {"–", '-'}});
    const auto twin = std::ranges::find(twins, character, &Twin::wide);
    if (twin != twins.end()) return tr("'{}' is a look-alike; expected the ASCII '{}'", character, twin->ascii);
    return tr("'{}' cannot stand here", printable(character));
}

}  // namespace cutaway
