#include "report/backtrace.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "program/symbols.h"

namespace cutaway {

std::string SourcePlace::file_and_line() const {
    return fmt::format("{}:{}", std::filesystem::path(file).filename().string(), line);
}

const StackFrame* Backtrace::users_frame() const {
    const auto found = std::ranges::find_if(frames, &StackFrame::is_users);
    return found != frames.end() ? &*found : nullptr;
}

bool Backtrace::is_inside(std::string_view library_function) const {
    for (const StackFrame& frame : frames) {
        // A static program without lines cannot be told from its library, so only lines end the search.
        if (frame.is_users && !frame.source.file.empty()) break;
        if (abbreviate_function_name(frame.function) == library_function) return true;
    }
    return false;
}

}  // namespace cutaway
