// libFuzzer's entry points. usage: fuzzer --reader=NAME CORPUS [libFuzzer's options], or fuzzer alone for the names.

#include "fuzz/readers.h"

namespace {

using namespace cutaway;

struct Campaign {
    fuzz::Reader reader;
    Workspace folder;
};

Campaign& campaign() {
    static Campaign current;
    return current;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's

// libFuzzer passes over an option that starts with two dashes.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    for (const fuzz::Reader& reader : fuzz::all_readers()) {
        if (*count < 3) fmt::print("{}\n", reader.name);
        if (*count < 3 || (*arguments)[1] != "--reader=" + reader.name) continue;
        campaign().reader = reader;
        const std::filesystem::path corpus = (*arguments)[2];
        if (!std::filesystem::is_directory(corpus)) return 0;
        int number = 0;
        for (const std::string& sample : reader.samples(Workspace())) {
            write_file(corpus / fmt::format("sample-{}", number++), sample);
        }
        return 0;
    }
    if (*count >= 3) fmt::print(stderr, "There is no such reader: {}\n", (*arguments)[1]);
    std::exit(*count < 3 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    try {
        campaign().reader.feed(campaign().folder, {data, size});
    } catch (const Error&) {
        return 0;
    }
    return 0;
}

// NOLINTEND(readability-identifier-naming)
