#include "courses/cache/transpose.h"

#include "support/project.h"

namespace cutaway::cachelab {
namespace {

const std::string signature = "void transpose_submit(int M, int N, int A[N][M], int B[M][N])";
const std::string each_element = "for (int i = 0; i < N; i++) for (int j = 0; j < M; j++)";

SubprocessResult score(const std::string& source) {
    const Workspace workspace;
    workspace.write("trans.c", source);
    return workspace.cutaway({"cache", "transpose", "trans.c", "-M", "32", "-N", "32"});
}

// The row-by-row figures are those of the lab's own test-trans.
TEST(Transpose, CountsAsTheLabDoes) {
    const TransposeResult result = score_transpose(project_file("examples/cache/trans.c"), {});
    ASSERT_THAT(result.descriptions, ElementsAre("Transpose submission", "Row by row"));
    EXPECT_EQ(result.trials.at(3).counts.misses, 1184);
    EXPECT_EQ(result.trials.at(4).counts.misses, 4724);
    EXPECT_EQ(result.trials.at(5).counts.misses, 4424);
    EXPECT_TRUE(result.is_correct());

    const Trial& blocked = result.trials.at(0);
    EXPECT_EQ(blocked.counts.misses, 344);
    EXPECT_DOUBLE_EQ(blocked.points, 6.8);

    // A[0][0] comes in, B[0][0] takes its line, and so A[0][1] misses.
    const ElementMiss& third = blocked.misses.at(2);
    EXPECT_EQ(std::tuple(third.element.matrix, third.element.column, third.line), std::tuple('A', 1U, 11U));
    EXPECT_EQ(third.evicted_by.value_or(Element()).matrix, 'B');
    EXPECT_THAT(render(result, Style()), HasSubstr("0 oB......o.......o.......o......."));
}

TEST(Transpose, LeavesOutTheStackButNotOtherMemory) {
    const std::string body = " int kept[1]; " + each_element + " { kept[0] = A[i][j]; B[j][i] = kept[0]; } }";
    EXPECT_THAT(score("\xef\xbb\xbf" + signature + "\r\n{" + body).output, HasSubstr(" 869 "));
    EXPECT_THAT(score(signature + "{ static" + body).output, HasSubstr("evicted by other memory"));
}

TEST(Transpose, GivesNoPointsForAWrongResult) {
    const SubprocessResult wrong = score(signature + "{" + each_element + " B[i][j] = A[i][j]; }");
    EXPECT_EQ(wrong.status, 1);
    EXPECT_THAT(wrong.output, HasSubstr("0.0 / 8  B[0][1] is wrong"));

    const SubprocessResult crashed = score(signature + "{\n*(int*)0 = 1; }");
    EXPECT_EQ(crashed.status, 1);
    EXPECT_THAT(crashed.output, HasSubstr("trans.c:2"));

    EXPECT_THAT(score("#include <stdlib.h>\n" + signature + "{ exit(0); }").output, HasSubstr("it did not return"));
    EXPECT_THAT(score("void registerFunctions(void) {}").errors, HasSubstr("no function is registered"));
}

}  // namespace
}  // namespace cutaway::cachelab
