// Every reader of outside input that Cutaway wrote itself, as a function of some bytes. Each may throw an Error;
// anything else that goes wrong is a bug. `./dev fuzz` drives them with libFuzzer.
#pragma once

#include <functional>

#include "support/project.h"

namespace cutaway::fuzz {

using Samples = std::vector<std::string>;

struct Reader {
    std::string name;
    void (*feed)(const test::Workspace& folder, std::string_view input);
    std::function<Samples(const test::Workspace& folder)> samples;  // good inputs to start from
};

// For samples that need not be built.
inline auto ready_made(const Samples& samples) {
    return [samples](const test::Workspace& /*folder*/) { return samples; };
}

std::vector<Reader> text_readers();
std::vector<Reader> binary_readers();
std::vector<Reader> protocol_readers();

inline std::vector<Reader> all_readers() {
    std::vector<Reader> all;
    for (const auto family : {text_readers, binary_readers, protocol_readers}) {
        for (Reader& reader : family()) {
            all.push_back(std::move(reader));
        }
    }
    return all;
}

inline std::string project_text(const std::string& path) {
    return read_file(test::project_file(path), 1 << 20);
}

}  // namespace cutaway::fuzz
