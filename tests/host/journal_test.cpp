#include "host/journal.h"

#include "host/fixed_streams.h"
#include "host/real_host.h"
#include "support/project.h"

namespace cutaway {
namespace {

class Journals : public InWorkspace {
protected:
    std::string path = workspace.write("file", "old");
    RealHost files{{.catches_signals = false}};
    std::string printed;
    FixedStreams world{files, {}, [this](StandardStream, std::string_view bytes) { printed += bytes; }};
    Journal journal{world};
};

TEST_F(Journals, AnswerAsTheWorldDidAtThatPosition) {
    EXPECT_EQ(journal.status(path).value.size, 3U);
    workspace.write("file", "longer");
    EXPECT_EQ(journal.status(path).value.size, 3U);
    journal.catch_up();
    EXPECT_EQ(journal.status(path).value.size, 6U);
    journal.move_to({});
    EXPECT_EQ(journal.status(path).value.size, 3U);
}

TEST_F(Journals, PrintOnceUnlessTheFutureIsDropped) {
    journal.write_output(StandardStream::Output, "a");
    journal.move_to({});
    journal.write_output(StandardStream::Output, "a");
    EXPECT_EQ(printed, "a");
    journal.move_to({});
    journal.drop_future();
    journal.write_output(StandardStream::Output, "b");
    EXPECT_EQ(printed, "ab");
}

TEST_F(Journals, OnceSavedNeverAskTheWorld) {
    journal.status(path);
    Journal saved(world, journal.contents());
    std::filesystem::remove(path);
    EXPECT_EQ(saved.status(path).value.size, 3U);
    EXPECT_EQ(saved.status(workspace.path()).error, ENOENT);
}

}  // namespace
}  // namespace cutaway
