#include "explain/support.h"

namespace cutaway::explain {
namespace {

Row values_of(const AddressSplit& split) {
    return transformed(split.fields, &BitField::meaning);
}

TEST(Address, IsSplitForTheUsualMachine) {
    const auto answer = ask<AddressAnswer>("address", {"0x0000_7f80_4020_1abc"}, {{"dram", "64K,1K,8"}});
    EXPECT_THAT(values_of(answer.splits.at(1)), ElementsAre("0xff", "0x1", "0x1", "0x1", "0xabc"));
    EXPECT_THAT(values_of(answer.splits.at(2)), ElementsAre("0x7f8040201", "0x2a", "0x3c"));
    EXPECT_THAT(values_of(answer.splits.back()), ElementsAre("0x3fc02", "0x100", "0x357", "0x4"));
    EXPECT_EQ(ask<AddressAnswer>("address", {"07c0:0010"}).linear, "0x7c10");
}

TEST(Address, IsTranslatedThroughGivenTables) {
    const Workspace workspace;
    const std::string tables =
        workspace.write("tables", "\ufeff# \xb1\xed\r\nTLB 1 02 1a\r\n\r\npage 0x04, 0x07\r\ncache 2 1a 10 20 30 40");
    const std::map<std::string, std::string> small = {{"address-bits", "14"}, {"physical-bits", "12"},
                                                      {"page-size", "64"},    {"tlb", "16,4"},
                                                      {"cache", "64,1,4"},    {"tables", tables}};
    const auto hit = ask<AddressAnswer>("address", {"0x24a"}, small);
    EXPECT_EQ(hit.tlb_hit, true);
    EXPECT_EQ(hit.physical, "0x68a");
    EXPECT_EQ(hit.byte, "0x30");
    const auto miss = ask<AddressAnswer>("address", {"0x101"}, small);
    EXPECT_EQ(miss.tlb_hit, false);
    EXPECT_EQ(miss.physical, "0x1c1");
    EXPECT_EQ(miss.cache_hit, false);
    EXPECT_EQ(ask<AddressAnswer>("address", {"0"}, small).page_fault, true);
    EXPECT_THAT(refusal("address", {"0x4000"}, small), HasSubstr("14 bits"));
    EXPECT_THAT(refusal("address", {"0"}, {{"entries", "page 1"}}), HasSubstr("--entries:1"));
    EXPECT_THAT(refusal("address", {"0"}, {{"cache", "96,1,32"}}), HasSubstr("power of two"));
    EXPECT_EQ(ask<AddressAnswer>("address", {"0x1068"},
                                 {{"address-bits", "14"}, {"segment-bits", "2"}, {"entries", "segment 1 8800 7ff"}})
                  .linear,
              "0x8868");
}

TEST(Instruction, IsTheSameFromBytesAndFromEitherSyntax) {
    for (const std::string& text : Row{"48 8b 44 8f 10", "488B448F10", "\\x48\\x8b\\x44\\x8f\\x10",
                                       "movq 16(%rdi,%rcx,4), %rax", "mov rax, [rdi+rcx*4+16]"}) {
        const ExplainedInstruction instruction = ask<InstructionAnswer>("insn", {text}).instructions.at(0);
        EXPECT_EQ(instruction.meaning, "%rax = M8[%rdi + %rcx * 4 + 0x10]") << text;
    }
    const ExplainedInstruction jump =
        ask<InstructionAnswer>("insn", {"7f f8"}, {{"at", "0x4004db"}}).instructions.at(0);
    EXPECT_EQ(jump.att, "jg 0x4004d5");
    EXPECT_THAT(jump.flags_read, ElementsAre("ZF", "SF", "OF"));
    EXPECT_EQ(ask<InstructionAnswer>("insn", {"call *%rax"}).instructions.at(0).att, "call *%rax");
    EXPECT_THAT(refusal("insn", {"48 8g"}), HasSubstr("column 5: expected a hexadecimal digit"));
    EXPECT_THAT(refusal("insn", {"90 48 8b"}), HasSubstr("column 4: the bytes end"));
}

TEST(Instruction, PartsAccountForEveryByte) {
    Random random(1);
    int decoded = 0;
    for (int i = 0; i < 1500; i++) {
        std::string bytes = random.pick({"", "", "0f ", "66 0f ", "48 ", "c5 ", "c4 ", "62 ", "f3 41 "});
        for (int k = 0; k < 3; k++) {
            bytes += fmt::format("{:02x} ", random.below(256));
        }
        InstructionAnswer answer;
        try {
            answer = explain_instructions({bytes + "90 90 90 90 90 90 90 90 90 90 90 90", "", i % 4 == 0});
        } catch (const Error&) {
            continue;
        }
        const Row parts = transformed(answer.instructions[0].parts, &InstructionPart::bytes);
        EXPECT_EQ(join(parts, " "), answer.instructions[0].bytes);
        decoded++;
    }
    EXPECT_GT(decoded, 500);
}

constexpr const char* variables =
    "#include <stdio.h>\n#define N 7\nint given = N, zero;\nconst int fixed = 1;\n_Thread_local int own;\n"
    "int main(void) { return puts(\"hi\") + given; }\n";

using ElfFiles = InWorkspace;

TEST_F(ElfFiles, SaysWhereEachVariableWent) {
    const std::string source = workspace.write("a.c", variables);
    std::map<std::string, std::string> sections;
    const auto object = ask<ElfAnswer>("elf", {source});
    for (const ElfSymbol& symbol : object.symbols) {
        sections[symbol.name] = symbol.section;
    }
    EXPECT_THAT(sections,
                testing::IsSupersetOf(std::map<std::string, std::string>{
                    {"given", ".data"}, {"zero", ".bss"}, {"fixed", ".rodata"}, {"own", ".tbss"}, {"puts", "UNDEF"}}));
    const auto call = std::ranges::find(object.relocations, "puts", &ElfRelocation::symbol);
    EXPECT_EQ(call->type, "R_X86_64_PLT32");
    const auto narrow = ask<ElfAnswer>("elf", {source}, {{"m32", ""}});
    EXPECT_EQ(std::ranges::find(narrow.relocations, "puts", &ElfRelocation::symbol)->addend, -4);
    const auto program = ask<ElfAnswer>("elf", {workspace.build(source)});
    EXPECT_THAT(program.needed, Contains("libc.so.6"));
    EXPECT_THAT(std::ranges::find(program.segments, "r-x", &ElfSegment::permissions)->sections, Contains(".text"));
}

TEST_F(ElfFiles, SurvivesDamage) {
    const std::string whole = read_file(workspace.build(workspace.write("a.c", variables)), 1 << 20);
    EXPECT_THAT(refusal("elf", {workspace.write("cut", whole.substr(0, 3000))}), HasSubstr("cut short"));
    EXPECT_THAT(refusal("elf", {workspace.write("text", "hello")}), HasSubstr("neither"));
    Random random(2);
    for (int i = 0; i < 200; i++) {
        std::string damaged = whole;
        for (int k = 0; k < 30; k++) {
            damaged[k == 0 ? random.below(800) : whole.size() - 1 - random.below(4000)] =
                static_cast<char>(random.next());
        }
        EXPECT_THAT(refusal("elf", {workspace.write("damaged", damaged)}),
                    testing::AnyOf("it was accepted", HasSubstr("damaged: ")));
    }
}

TEST(Build, ShowsEachProductUpToAFailure) {
    const Workspace workspace;
    const auto built =
        ask<BuildAnswer>("build", {workspace.write("a b.c", variables)}, {{"keep", workspace.path() / "kept"}});
    EXPECT_THAT(built.stages.at(0).excerpt, Contains("int given = 7, zero;"));
    EXPECT_THAT(built.stages.at(1).excerpt, Contains("main:"));
    EXPECT_THAT(built.stages.at(2).excerpt, Contains(HasSubstr("R_X86_64_PLT32")));
    EXPECT_THAT(built.stages.at(3).excerpt, Contains(HasSubstr("<puts@plt>")));
    EXPECT_EQ(workspace.run({workspace.path() / "kept/a b"}).output, "hi\n");

    workspace.write("lonely.c", "int f(void);\nint main(void) { return f(); }\n");
    const SubprocessResult failed = workspace.cutaway({"explain", "build", "lonely.c"});
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.output, HasSubstr("The linker fails"));
}

using ExplainCommand = InWorkspace;

TEST_F(ExplainCommand, TakesOperandsThatStartWithAMinus) {
    EXPECT_THAT(workspace.cutaway({"explain", "expr", "-1L < 1U", "--m32", "--json", "-"}).output,
                HasSubstr("\"value\": \"0\""));
    EXPECT_THAT(workspace.cutaway({"explain", "float", "--json", "-", "-inf"}).output, HasSubstr("\"format\": 1,"));
    EXPECT_THAT(workspace.cutaway({"explain", "int", "-3", "-", "-5", "--type=i4"}).output, HasSubstr("is 2,"));
    EXPECT_EQ(workspace.cutaway({"explain", "int", "1", "--typo"}).status, 2);
}

TEST_F(ExplainCommand, RefusesCThatNestsTooDeeply) {
    workspace.write("deep.c", "int x = " + std::string(100'000, '!') + "1;");
    for (const Row& words :
         {Row{"explain", "expr", std::string(1100, '!') + "1"}, Row{"explain", "layout", "deep.c", "int"}}) {
        const SubprocessResult result = workspace.cutaway(words);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.errors, HasSubstr("nested"));
    }
}

TEST_F(ExplainCommand, LinksNeitherClangNorTheNumberLibraries) {
    EXPECT_THAT(explain_elf(cutaway_binary(), {}).needed,
                testing::Each(Not(testing::ContainsRegex("clang|LLVM|mpfr|gmp"))));
}

}  // namespace
}  // namespace cutaway::explain
