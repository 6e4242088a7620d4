#include "report/diagnostic.h"

#include <algorithm>
#include <array>

namespace cutaway {

std::string_view name_of(Diagnostic::Severity severity) {
    constexpr std::array names = {"crash", "hang", "stopped", "unsupported", "finding", "note", "warning", "error"};
    return names[static_cast<size_t>(severity)];
}

Diagnostic error_at(QuotedLine line, std::string message) {
    return {.severity = Diagnostic::Severity::Error, .headline = std::move(message), .line = std::move(line)};
}

Diagnostic warning_at(QuotedLine line, std::string message) {
    return {.severity = Diagnostic::Severity::Warning, .headline = std::move(message), .line = std::move(line)};
}

void merge_into(std::vector<Diagnostic>& list, Diagnostic diagnostic) {
    const auto place_of = [](const Diagnostic& one) {
        const StackFrame* frame = one.backtrace.users_frame();
        return frame != nullptr ? frame->function + ' ' + frame->source.file_and_line() : one.headline;
    };
    const auto same = std::ranges::find_if(list, [&](const Diagnostic& known) {
        return known.kind == diagnostic.kind && known.signal == diagnostic.signal &&
               place_of(known) == place_of(diagnostic);
    });
    if (same != list.end()) {
        same->count += diagnostic.count;
    } else {
        list.push_back(std::move(diagnostic));
    }
}

}  // namespace cutaway
