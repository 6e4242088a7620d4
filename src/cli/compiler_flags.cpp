// The compiler's flags among Cutaway's own options, as in `cutaway run -O2 -DN=512 matmul.c`.
#include <algorithm>
#include <array>

#include "cli/options.h"

namespace cutaway::cli {
namespace {

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [word](std::string_view start) { return word.starts_with(start); });
}

}  // namespace

bool is_compiler_flag(std::string_view word) {
    constexpr std::array whole_words = {"-w", "-ansi", "-pedantic", "-pthread", "-static", "-pie", "-no-pie"};
    return starts_with_any(word, {"-O", "-D", "-U", "-I", "-L", "-l", "-W", "-f", "-g", "-m", "-std="}) ||
           std::ranges::count(whole_words, word) > 0;
}

bool takes_next_word(std::string_view flag) {
    return flag.size() == 2 && starts_with_any(flag, {"-D", "-U", "-I", "-L", "-l"});
}

bool is_surely_compiler_flag(std::string_view word) {
    return word != "-l" && starts_with_any(word, {"-O", "-D", "-I", "-l", "-std=", "-march="});
}

}  // namespace cutaway::cli
