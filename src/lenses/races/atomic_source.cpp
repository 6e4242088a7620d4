#include "lenses/races/atomic_source.h"

#include <algorithm>

namespace cutaway::races {

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != text.npos; });
}

bool has_atomic_source(Inspector& inspector, const CodePlace& place, bool has_marks) {
    const std::optional<SourceLine> line =
        place.binary != nullptr ? place.binary->debug_info().line_at(place.address) : std::nullopt;
    if (!line) return false;
    if (!place.binary->is_users(*line)) return !has_marks && mentions(line->file, {"atomic"});
    const std::string text = inspector.show(*line).text;
    const std::string before = line->line > 1 ? inspector.show({line->file, line->line - 1}).text : "";
    if (mentions(text + before, {"omp atomic"})) return true;
    return !has_marks && mentions(text, {"atomic_load", "atomic_store", "atomic_flag", "__atomic_clear", "__sync_"});
}

}  // namespace cutaway::races
