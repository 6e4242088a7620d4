#include "program/binary.h"

#include <algorithm>

#include "program/source_files.h"
#include "support/project.h"

namespace cutaway {
namespace {

const Symbol& function_named(Binary& binary, std::string_view name) {
    for (const Symbol& function : binary.symbols().functions()) {
        if (function.name() == name) return function;
    }
    throw std::runtime_error(fmt::format("no function {}", name));
}

class BinaryTest : public InWorkspace {
protected:
    std::string build(const std::vector<std::string>& flags) {
        path = workspace.build(project_file("tests/program/guests/shapes.cpp"), flags);
        return workspace.read("shapes");
    }

    std::string path;
    const std::string side = "shapes::Polygon::side(int) const";
};

TEST_F(BinaryTest, NamesFunctionsVariablesAndStubsAsBinutilsDo) {
    Binary binary("shapes", build({"-g"}));
    const std::string disassembly = workspace.run({"objdump", "-d", "-C", path}).output;
    for (const std::string& name : {side, std::string("main"), std::string("puts@plt")}) {
        const Symbol& function = function_named(binary, name);
        EXPECT_NE(disassembly.find(fmt::format("{:016x} <{}>:", function.start.value, name)), std::string::npos)
            << name;
        EXPECT_EQ(binary.symbols().function_at(function.start + (function.size - 1)), &function);
    }
    const auto squares = std::ranges::find(binary.symbols().variables(), "squares", &Symbol::linker_name);
    ASSERT_NE(squares, binary.symbols().variables().end());
    EXPECT_EQ(binary.symbols().variable_at(squares->start + 63), &*squares);
    EXPECT_NE(binary.symbols().variable_at(squares->start + 64), &*squares);

    EXPECT_TRUE(binary.is_users(function_named(binary, "main")));
    EXPECT_FALSE(binary.is_users(function_named(binary, "_start")));
    EXPECT_FALSE(binary.is_users(function_named(binary, "puts@plt")));
    EXPECT_FALSE(binary.is_users(function_named(binary, "std::vector<int, std::allocator<int> >::~vector()")));
}

TEST_F(BinaryTest, GivesTheLinesThatAddr2lineGives) {
    Binary binary("shapes", build({"-g"}));
    const Symbol& main = function_named(binary, "main");
    std::string addresses;
    for (u64 offset = 0; offset < main.size; offset++) {
        addresses += fmt::format("{:x}\n", (main.start + offset).value);
    }
    const std::string answers = workspace.run({"addr2line", "-e", path}, addresses).output;
    LinkAddr address = main.start;
    for (const std::string_view answer : split_lines(answers)) {
        const SourceLine line = binary.debug_info().line_at(address).value();
        EXPECT_EQ(fmt::format("{}:{}", line.file, line.line), answer.substr(0, answer.find(" (discriminator")));
        address += 1;
    }
    EXPECT_EQ(address, main.start + main.size);
}

TEST_F(BinaryTest, ChargesInlinedLibraryCodeToTheCall) {
    Binary binary("shapes", build({"-g", "-O2"}));
    const auto function = std::ranges::find_if(binary.symbols().functions(), [](const Symbol& symbol) {
        return symbol.name().starts_with("shapes::Polygon::side");
    });
    size_t from_header = 0;
    for (u64 offset = 0; offset < function->size; offset++) {
        const LinkAddr address = function->start + offset;
        if (!is_system_path(binary.debug_info().line_at(address).value().file)) continue;
        from_header++;
        const SourceLine line = binary.users_line_at(address).value();
        EXPECT_EQ(SourceFiles().line(line.file, line.line), "        return sides.at(index);");
    }
    EXPECT_GT(from_header, 0);
}

TEST_F(BinaryTest, FindsTheFunctionsOfAStrippedProgram) {
    Binary whole("shapes", build({}));
    ASSERT_EQ(workspace.run({"strip", path}).status, 0);
    Binary stripped("shapes", workspace.read("shapes"));
    const LinkAddr main = function_named(whole, "main").start;
    const Symbol* found = stripped.symbols().function_at(main + 10);
    ASSERT_NE(found, nullptr);
    EXPECT_EQ(stripped.name_of(*found), fmt::format("shapes+{:#x}", main.value));
    EXPECT_TRUE(stripped.is_users(*found));
}

TEST_F(BinaryTest, UnwindsThroughAPrologue) {
    Binary binary("shapes", build({}));
    const LinkAddr start = function_named(binary, side).start;
    const WordReader read = [](VirtAddr address) { return address.value + 0x100000; };
    FrameRegisters registers;
    registers[x86_64_numbering.stack_pointer] = 0x1000;
    registers[x86_64_numbering.frame_pointer] = 0x2000;

    // At entry, after push %rbp, and after mov %rsp, %rbp.
    for (const auto& [offset, frame] : {std::pair<u64, u64>{0, 0x1008}, {1, 0x1010}, {4, 0x2010}}) {
        const Unwound unwound = binary.call_frames().unwind(start + offset, registers, read).value();
        EXPECT_EQ(unwound.frame_address, VirtAddr(frame));
        EXPECT_EQ(unwound.caller[x86_64_numbering.program_counter], read(VirtAddr(frame - 8)));
        EXPECT_EQ(unwound.caller[x86_64_numbering.frame_pointer], offset == 0 ? 0x2000 : read(VirtAddr(frame - 16)));
    }
}

TEST_F(BinaryTest, DamagedDebugInformationLeavesTheNames) {
    const std::string bytes = build({"-g", "-O2"});
    Binary whole("shapes", bytes);
    const Symbol& main = function_named(whole, "main");
    const ElfFile::Segment& last = *std::ranges::max_element(whole.elf().segments(), {}, &ElfFile::Segment::offset);
    const size_t first = last.offset + last.file_size + 0x1000;
    const size_t end = bytes.size() * 3 / 4;
    Random random(1);
    for (int round = 0; round < 200; round++) {
        std::string damaged = bytes;
        for (int change = 0; change < 50; change++) {
            damaged[first + random.below(end - first)] = static_cast<char>(random.next());
        }
        Binary binary("shapes", damaged);
        for (u64 offset = 0; offset < main.size; offset += 7) {
            binary.users_line_at(main.start + offset);
        }
        EXPECT_EQ(function_named(binary, "main").start, main.start);
    }
}

TEST_F(BinaryTest, ATruncatedFileNamesNothingWrongly) {
    const std::string bytes = build({"-g"});
    Binary whole("shapes", bytes);
    const LinkAddr main = function_named(whole, "main").start;
    for (size_t size = 0; size < bytes.size(); size += 1 + size / 8) {
        Binary binary("shapes", bytes.substr(0, size));
        const Symbol* found = binary.symbols().function_at(main);
        EXPECT_TRUE(found == nullptr || found->start == main) << size;
        EXPECT_FALSE(binary.users_line_at(main)) << size;
        binary.call_frames().unwind(main, {}, [](VirtAddr) { return std::nullopt; });
    }
}

TEST(FunctionNames, AreAbbreviatedToWhatPeopleSay) {
    for (const auto& [name, brief] : std::initializer_list<std::pair<const char*, const char*>>{
             {"main", "main"},
             {"Stack::top() const", "Stack::top"},
             {"void std::sort<int*>(int*, int*)", "std::sort<…>"},
             {"std::vector<int, std::allocator<int> >::operator[](unsigned long)", "std::vector<…>::operator[]"},
             {"std::ostream::operator<<(int)", "std::ostream::operator<<"},
             {"Less::operator()(int, int) const", "Less::operator()"},
             {"operator delete(void*, unsigned long)", "operator delete"},
             {"(anonymous namespace)::helper(int)", "helper"}}) {
        EXPECT_EQ(abbreviate_function_name(name), brief);
    }
}

}  // namespace
}  // namespace cutaway
