#include <map>

#include "base/messages.h"
#include "link/link.h"

namespace cutaway::link {

std::string render_text(const std::vector<Diagnostic>& diagnostics, const Style& style) {
    constexpr size_t most_with_one_fix = 5;
    std::map<std::string, size_t> uses_of_fix;
    size_t left_out = 0;
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics) {
        // One library that is left out can explain hundreds of them.
        if (diagnostic.kind == "undefined-symbol" && diagnostic.help.find(" -l") != std::string::npos &&
            ++uses_of_fix[diagnostic.help] > most_with_one_fix) {
            left_out++;
            continue;
        }
        text += render_as_tool(diagnostic, style);
    }
    if (left_out > 0) text += tr("cutaway: further undefined references with the same fix: {}", left_out) + '\n';
    return text;
}

}  // namespace cutaway::link
