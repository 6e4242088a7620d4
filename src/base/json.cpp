#include "base/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"

namespace cutaway {

std::string to_text(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void write_json(const std::string& destination, const Json& result) {
    Json document = {{"format", 1}};
    document.update(result);
    const std::string text = to_text(document, 1) + '\n';
    if (destination == "-") {
        fmt::print("{}", text);
    } else {
        write_file(destination, text);
    }
}

// It lives here because the JSON library is what repairs broken UTF-8.
std::string printable(std::string_view text) {
    if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) return std::string(text);
    const std::string valid = Json::parse(to_text(text));
    std::string shown;
    for (size_t i = 0; i < valid.size(); i++) {
        const u8 byte = valid[i];
        const bool is_two_byte_control = byte == 0xc2 && static_cast<u8>(valid[i + 1]) < 0xa0;
        if (byte == '\t') {
            shown += "    ";
        } else if (byte < 0x20 || byte == 0x7f || is_two_byte_control) {
            shown += "\ufffd";
            i += is_two_byte_control ? 1 : 0;
        } else {
            shown += valid[i];
        }
    }
    return shown;
}

}  // namespace cutaway
