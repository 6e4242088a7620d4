// Every reader of outside input that Cutaway wrote itself, as a function of some bytes. Each may throw an Error;
// anything else that goes wrong is a bug. `./dev fuzz` drives them with libFuzzer.
#pragma once

#include <functional>

#include "support/project.h"

namespace cutaway::fuzz {

using Samples = std::vector<std::string>;

struct Reader {
    std::string name;
    void (*feed)(const Workspace& folder, std::string_view input);
    std::function<Samples(const Workspace& folder)> samples;  // good inputs to start from
};

// For samples that need not be built.
inline auto ready_made(const Samples& samples) {
    return [samples](const Workspace& /*folder*/) { return samples; };
}

std::vector<Reader> text_readers();
std::vector<Reader> binary_readers();
std::vector<Reader> protocol_readers();

inline std::vector<Reader> all_readers() {
    std::vector<Reader> all;
    for (const auto family : {text_readers, binary_readers, protocol_readers}) {
        extend(all, family());
    }
    return all;
}

}  // namespace cutaway::fuzz
