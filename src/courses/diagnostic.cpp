#include "courses/diagnostic.h"

#include <algorithm>
#include <array>

#include "base/messages.h"
#include "base/terminal.h"
#include "base/text.h"

namespace cutaway {

std::string SourceComplaint::render(std::string_view file) const {
    // Of a very long line, only the part around the fault is shown.
    constexpr size_t context = 100;
    const size_t start = std::min(offset - std::min(offset, context), source.size());
    const std::string_view shown = std::string_view(source).substr(start, 2 * context);
    std::string text = fmt::format("{}:{}: {}\n{}", printable(file), line, message,
                                   underline(shown, line, offset - start, length, {}, Style::of(stderr)));
    text.pop_back();
    return text;
}

std::string SourceComplaint::render_as_warning(std::string_view file) const {
    SourceComplaint warning = *this;
    warning.message = tr("warning: {}", message);
    return warning.render(file);
}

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
