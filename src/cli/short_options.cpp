// The lab tools parse their flags with getopt, so their replacements do too.
#include <getopt.h>

#include "base/subprocess.h"
#include "cli/options.h"

namespace cutaway::cli {

std::optional<ShortOptions> parse_short_options(const std::string& tool, Arguments arguments, const char* letters,
                                                const std::vector<const char*>& long_names) {
    arguments.insert(arguments.begin(), tool);
    std::vector<char*> words = pointers_to(arguments);
    std::vector<option> long_options(long_names.size() + 1);
    for (size_t i = 0; i < long_names.size(); i++) {
        long_options[i] = {long_names[i], required_argument};
    }

    ShortOptions given;
    optind = 0;  // makes getopt start afresh
    while (true) {
        int index = 0;
        const int letter = getopt_long(arguments.size(), words.data(), letters, long_options.data(), &index);
        if (letter == -1) break;
        if (letter == '?') return std::nullopt;
        const std::string name = letter == 0 ? long_names[index] : std::string(1, letter);
        given.values[name] = optarg == nullptr ? "" : optarg;
    }
    given.operands.assign(words.begin() + optind, words.end() - 1);
    return given;
}

}  // namespace cutaway::cli
