
#include <algorithm>

#include "program/binary.h"
#include "support/project.h"

namespace cutaway {
namespace {

const Variable& named(const std::vector<Variable>& variables, std::string_view name) {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    if (found == variables.end()) throw std::runtime_error(fmt::format("no variable {}", name));
    return *found;
}

class VariablesTest : public testing::TestWithParam<const char*> {
protected:
    // What gdb prints for a command, after any "=".
    std::string ask_gdb(const std::string& command) const {
        const std::string answer = workspace.run({"gdb", "-nx", "-batch", "-ex", command, path}).output;
        const size_t start = answer.find("= ") + 2;
        return answer.substr(start, answer.find('\n') - start);
    }

    Workspace workspace;
    std::string path = workspace.build(project_file("tests/program/guests/variables.c"), {GetParam()});
    Binary binary{"variables", workspace.read("variables")};
    Variables& variables = binary.variables();
    const Symbol& sum = *std::ranges::find(binary.symbols().functions(), "sum", &Symbol::linker_name);
};

TEST_P(VariablesTest, SpellsTypesAsGdbDoes) {
    for (const char* name : {"nodes", "words", "compare", "rows", "colour", "handle", "print", "finish"}) {
        EXPECT_EQ(named(variables.globals(), name).type->name, ask_gdb(fmt::format("whatis {}", name)));
    }
}

TEST_P(VariablesTest, LaysOutMembersAsTheAbiDoes) {
    const Variable& nodes = named(variables.globals(), "nodes");
    const DataType& node = *nodes.type->target;
    EXPECT_EQ(node.size, 40U);
    EXPECT_EQ(node.members.at(1).type->target->members.size(), node.members.size());
    const DataType::Member& high = node.members.at(4);
    EXPECT_EQ(std::tuple(high.name, high.offset, high.first_bit, high.bits), std::tuple("high", 20U, 3, 13));
    EXPECT_EQ(part_at(*nodes.type, 2 * 40 + 22 + 10), "[2].grid[1][2]");
    EXPECT_EQ(part_at(*nodes.type, 16), "[0].ratio");
    EXPECT_EQ(part_at(*nodes.type, 3), "[0]");
    EXPECT_EQ(variables.global_at(*nodes.address + 199), &nodes);
    EXPECT_NE(variables.global_at(*nodes.address + 200), &nodes);

    const std::vector<DataType::Enumerator>& colours = named(variables.globals(), "colour").type->enumerators;
    EXPECT_EQ(std::pair(colours.at(0).value, colours.at(1).value), std::pair(i64{-1}, i64{200}));
    EXPECT_EQ(named(variables.globals(), "calls").type->size, 8U);
}

TEST_P(VariablesTest, FindsLocalsWhereGdbDoes) {
    const FunctionScope& function = *variables.function_at(sum.start + 5);
    const std::string scope = workspace.run({"gdb", "-nx", "-batch", "-ex", "info scope sum", path}).output;
    for (const char* name : {"count", "total"}) {
        const std::string place = fmt::format("DW_OP_fbreg {}", named(function.locals, name).frame_offset.value());
        EXPECT_EQ(scope.find(place), scope.find("DW_OP_fbreg", scope.find(fmt::format("Symbol {}", name)))) << scope;
    }
    EXPECT_TRUE(named(function.locals, "count").is_parameter);
    EXPECT_TRUE(named(function.locals, "total").is_in_scope(sum.start));
    EXPECT_FALSE(named(function.locals, "i").is_in_scope(sum.start));

    // Every word of this stack reads as 6: the array's address, and its last index.
    const FrameState frame = {.address = sum.start + 5, .frame_address = VirtAddr(0x1000), .read = [](VirtAddr) {
                                  return std::optional<u64>(6);
                              }};
    const Variable& table = named(function.locals, "table");
    EXPECT_EQ(variables.locate(table, function, frame).value, 6U);
    EXPECT_EQ(variables.sized_type(*table.type, function, frame).name, "int [7][3]");
    EXPECT_EQ(variables.sized_type(*table.type, function, frame).size, 84U);
}

INSTANTIATE_TEST_SUITE_P(Versions, VariablesTest, testing::Values("-gdwarf-4", "-gdwarf-5"));

}  // namespace
}  // namespace cutaway
