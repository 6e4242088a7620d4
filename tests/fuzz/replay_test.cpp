// Keeps the fuzzer's readers in working order, and replays what it has found: findings/READER/ holds those inputs.

#include "fuzz/readers.h"

namespace cutaway::fuzz {

// NOLINTNEXTLINE(readability-identifier-naming): the name is GoogleTest's
void PrintTo(const Reader& reader, std::ostream* stream) {
    *stream << reader.name;
}

namespace {

class Readers : public testing::TestWithParam<Reader> {
protected:
    void feed_or_be_refused(std::string_view input) {
        try {
            GetParam().feed(folder, input);
        } catch (const Error& error) {
            EXPECT_STRNE(error.what(), "");
        }
    }

    Workspace folder;
};

TEST_P(Readers, AcceptTheirSamplesAndSurviveDamageToThem) {
    Random random(1);
    for (const std::string& sample : GetParam().samples(Workspace())) {
        ASSERT_FALSE(sample.empty());
        EXPECT_NO_THROW(GetParam().feed(folder, sample));
        for (int round = 0; round < 10; round++) {
            std::string damaged = sample;
            damaged[random.below(sample.size())] = static_cast<char>(random.below(256));
            feed_or_be_refused(damaged);
            feed_or_be_refused(sample.substr(0, random.below(sample.size())));
        }
    }
}

TEST_P(Readers, SurviveEarlierFindings) {
    std::error_code none_yet;
    feed_or_be_refused("");
    for (const auto& file :
         std::filesystem::directory_iterator(project_file("tests/fuzz/findings") / GetParam().name, none_yet)) {
        SCOPED_TRACE(file.path());
        feed_or_be_refused(read_file(file, 1 << 20));
    }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Readers, testing::ValuesIn(all_readers()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace cutaway::fuzz
