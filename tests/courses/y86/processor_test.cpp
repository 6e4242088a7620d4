// HCL, the processors that it drives, and verify.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "courses/y86/designs.h"
#include "courses/y86/verify.h"

namespace cutaway::y86 {
namespace {

using testing::HasSubstr;

constexpr VerifyOptions quickly = {.random_programs = 50};

// The value of an expression, by compiled code and by the interpreter, which must agree.
i64 evaluate(const std::string& expression, const Wires& inputs = {}) {
    const auto design = edited("pipe", {{"word e_valA = E_valA;", "word e_valA = " + expression + ";"}});
    Wires compiled = inputs;
    Wires interpreted = inputs;
    Explanation explanation;
    design->evaluate(Step::AluOutputs, compiled, nullptr);
    design->evaluate(Step::AluOutputs, interpreted, &explanation);
    EXPECT_EQ(compiled.M_in.val_a, interpreted.M_in.val_a) << expression;
    return compiled.M_in.val_a;
}

constexpr std::array<i64, 9> awkward_numbers = {0, 1, 5, 30, 31, 64, -1, (i64{1} << 32) + 1, -(i64{1} << 40)};

std::string random_expression(Random& random, bool is_boolean, int depth) {
    const auto part = [&](bool boolean) { return random_expression(random, boolean, depth - 1 - random.below(2)); };

    const auto number = [&] { return std::to_string(random.pick(awkward_numbers)); };
    if (depth <= 0) return is_boolean ? random.pick({"0", "1", "M_Cnd"}) : random.pick({number(), "E_valA", "E_valB"});
    std::vector<std::string> parts;
    const auto compose = [&](const char* shape, std::initializer_list<bool> kinds) {
        std::ranges::transform(kinds, std::back_inserter(parts), part);
        parts.resize(4);
        return fmt::format(fmt::runtime(shape), parts[0], parts[1], parts[2], parts[3]);
    };
    if (!is_boolean) return compose("[{} : {}; {} : {};]", {true, false, true, false});
    switch (random.below(5)) {
    case 0: return compose("(!{})", {true});
    case 1: return compose("({} && {} || {})", {true, true, true});
    case 2: return compose("({} in {{{}, {}}})", {false, false, true});
    case 3: return compose("({} in {{0, 5, 30}})", {false});
    default:
        return compose(("({} " + random.pick({"==", "!=", "<", "<=", ">", ">="}) + " {})").c_str(), {false, false});
    }
}

TEST(Hcl, FollowsItsRulesOfPrecedenceAndNumbers) {
    EXPECT_EQ(evaluate("[1 || 0 && 0 : 7;]"), 7);
    EXPECT_EQ(evaluate("[!2 in {3} : 7;]"), 7);
    EXPECT_EQ(evaluate("[!2 == 2 : 7; -1 < 0 : 8; 1 : 9;]"), 8);
    EXPECT_EQ(evaluate("[0 : 7;]"), 0);
    EXPECT_EQ(evaluate("010"), 8);
}

TEST(Hcl, CompiledCodeAgreesWithTheInterpreter) {
    Random random(1);
    for (int i = 0; i < 500; i++) {
        Wires inputs;
        for (i64* wire : {&inputs.E.val_a, &inputs.E.val_b, &inputs.M.condition}) {
            *wire = random.pick(awkward_numbers);
        }
        evaluate(random_expression(random, false, 1 + i % 9), inputs);
    }
}

TEST(Hcl, ErrorsShowThePlaceAndWhatWasExpected) {
    const std::vector<std::pair<Edit, std::string>> cases = {
        {{"= W_valE;", "= W_vale;"}, "'W_vale' is not declared"},
        {{"= W_valE;", "= w_dstE;"}, "'w_dstE' is a definition"},
        {{"= W_valE;", "= W_valE"}, "expected ';'"},
        {{"= W_valE;", "= W_valE；"}, "expected the ASCII ';'"},
        {{"= W_valE;", "= 0x10;"}, "expected a decimal number"},
        {{"= W_valE;", "= e_Cnd;"}, "expected a word"},
        {{"!M_Cnd", "!M_valA"}, "expected a Boolean"},
        {{"word w_valE", "word w_valM"}, "defined twice"},
        {{"bool F_bubble = 0;", ""}, "without a definition of F_bubble"},
        {{"'mem_wb_curr->vale'", "'mem_wb_curr->value'"}, "expected a variable of this processor"},
        {{"= W_valE;", "= " + std::string(100'000, '(')}, "limit of 100"},
        {{"= 0;", "= " + std::string(100'000, '!')}, "limit of 100"},
    };
    for (const auto& [edit, wanted] : cases) {
        const auto shows_place = testing::AllOf(testing::StartsWith("edited.hcl:"), HasSubstr("^"), HasSubstr(wanted));
        EXPECT_THAT([&made = edit] { edited("pipe", {made}); }, testing::ThrowsMessage<Error>(shows_place));
    }
}

TEST(Hcl, NamesAreTheAuthorsAndAFileMayComeFromWindows) {
    std::string source = "\xef\xbb\xbfquote '#include <stdio.h>'\r\nwordsig unused 'any(C, text)'\r\n" +
                         edited_source("pipe", {{"\n", "\r\n"}, {"M_Cnd", "taken"}, {"->", " -> "}}) +
                         "# \xd7\xa2\xca\xcd";
    EXPECT_FALSE(verify(std::make_shared<Design>(source, "windows.hcl"), quickly).counterexample);
}

TEST(Processors, AgreeWithTheInstructionSetOnRandomPrograms) {
    const std::vector designs = {Design::load("seq"), Design::load("seq+"), Design::load("pipe-"),
                                 Design::load("pipe")};
    Random random(7);
    int halted = 0;
    for (int i = 0; i < 300; i++) {
        const std::string source = source_of(random_program(random, false));
        const Program program = assemble_program(source);
        const RunResult wanted = run_program(program, nullptr, {});
        const bool keeps_its_code =
            std::equal(program.image.bytes.begin(), program.image.bytes.begin() + test_code_limit,
                       wanted.state.memory.bytes.begin());
        if (wanted.status != Halted || !keeps_its_code) continue;
        halted++;
        for (const auto& design : designs) {
            const RunResult got = run_program(program, design, {});
            ASSERT_TRUE(got.status == Halted && got.state == wanted.state) << got.processor << '\n' << source;
            EXPECT_EQ(got.instructions, wanted.instructions);
            EXPECT_EQ(got.cycles, got.instructions + got.lost[0] + got.lost[1] + got.lost[2] + got.lost[3]);
        }
    }
    EXPECT_GT(halted, 250);
}

TEST(Processors, ACopyRunsOnAloneAndExplainsEachSignal) {
    Processor processor(Design::load("pipe"), assemble_program("irmovq $5,%rax\naddq %rax,%rbx\nhalt").image);
    processor.step();
    processor.step();
    Processor copy = processor;
    processor.run(unlimited);
    EXPECT_EQ(copy.state().registers.read(3), 0);

    Explanation explanation;
    copy.step(&explanation);
    EXPECT_EQ(explanation.size(), sockets_of(Datapath::Pipe).size());
    const Choice& choice = *std::ranges::find(explanation, "d_valA", &Choice::signal);
    EXPECT_EQ(choice.value, 5);
    EXPECT_EQ(choice.arm, 1);
    EXPECT_EQ(copy.design().file().text_of(choice.reason), "d_srcA == e_dstE : e_valE");
    EXPECT_EQ(copy.design().file().text_of(choice.source), "e_valE");
    EXPECT_EQ(copy.wires().D.icode, Opq);
    EXPECT_EQ(copy.wires().D_in.pc, 12);
    EXPECT_EQ(copy.wires().at(std::ranges::find(copy.design().declared_wires(), "E_valC", &NamedWire::name)->wire), 5);
    copy.run(unlimited);
    EXPECT_TRUE(copy.state() == processor.state());
}

const std::string load_use = "E_icode in { IMRMOVQ, IPOPQ } && E_dstM in { d_srcA, d_srcB }";
const std::string misprediction = "E_icode == IJXX && !e_Cnd";
const std::string declare_more =
    "wordsig UNCOND 'C_YES' wordsig IPOP2 'I_POP2' wordsig f_pc 'f_pc' "
    "wordsig f_ifun 'if_id_next->ifun' wordsig M_ifun 'ex_mem_curr->ifun' "
    "wordsig M_srcA 'ex_mem_curr->srca' wordsig IHALT";

const std::vector<Edit> add_iaddq = {{"IPUSHQ, IPOPQ };\n\n# These", "IPUSHQ, IPOPQ, IIADDQ };\n\n# These"},
                                     {"IOPQ, IPUSHQ, IPOPQ };", "IOPQ, IPUSHQ, IPOPQ, IIADDQ };"},
                                     {"{ IIRMOVQ, IRMMOVQ, IMRMOVQ", "{ IIADDQ, IIRMOVQ, IRMMOVQ, IMRMOVQ"},
                                     {"{ IRMMOVQ, IMRMOVQ, IOPQ", "{ IIADDQ, IRMMOVQ, IMRMOVQ, IOPQ"},
                                     {"IIRMOVQ, IOPQ }", "IIRMOVQ, IOPQ, IIADDQ }"},
                                     {"icode == IOPQ &&", "icode in { IOPQ, IIADDQ } &&"}};

// A jump sends its target down the pipeline as valE. Each argument says, for a stage, when it is predicted taken.
std::vector<Edit> predict(const std::string& fetch, const std::string& execute, const std::string& memory) {
    return {{"wordsig IHALT", declare_more},
            {"f_icode in { IJXX, ICALL } : f_valC", "f_icode == ICALL || f_icode == IJXX && " + fetch + " : f_valC"},
            {"IMRMOVQ } : E_valC", "IMRMOVQ, IJXX } : E_valC"},
            {"M_icode == IJXX && !M_Cnd :",
             fmt::format("M_icode == IJXX && M_Cnd && !{0} : M_valE; M_icode == IJXX && !M_Cnd && {0} :", memory)},
            {misprediction, fmt::format("E_icode == IJXX && (e_Cnd && !{0} || !e_Cnd && {0})", execute)}};
}

// Returns the cycles that the design takes for the source.
u64 check_variant(const std::vector<Edit>& edits, const std::string& source) {
    const auto design = edited("pipe", edits);
    const VerifyResult result = verify(design, quickly);
    EXPECT_FALSE(result.counterexample) << result.counterexample->source;
    return run_program(assemble_program(source), design, {}).cycles;
}

TEST(Variants, Iaddq) {
    EXPECT_EQ(check_variant(add_iaddq, "iaddq $1,%rax\niaddq $1,%rax\nhalt"), 3);
    EXPECT_TRUE(verify(edited("pipe", add_iaddq), quickly).tests_iaddq);
    EXPECT_EQ(verify(Design::load("seq"), {.requires_iaddq = true}).counterexample->cause->signal, "instr_valid");
}

TEST(Variants, OtherPredictions) {
    // Nine instructions. The first jump is forward and not taken; the second is backward, and taken once.
    const std::string source = "jne out\nirmovq $2,%rax\nirmovq $1,%rbx\nnop\nl: subq %rbx,%rax\njne l\nout: halt";
    const auto never = predict("(f_ifun == UNCOND)", "(E_ifun == UNCOND)", "(M_ifun == UNCOND)");
    const auto backward = predict("(f_ifun == UNCOND || f_valC < f_valP)", "(E_ifun == UNCOND || E_valC < E_valA)",
                                  "(M_ifun == UNCOND || M_valE < M_valA)");
    EXPECT_EQ(check_variant({}, source), 9 + 4);
    EXPECT_EQ(check_variant(never, source), 9 + 2);
    EXPECT_EQ(check_variant(backward, source), 9 + 2);
}

TEST(Variants, LoadForwarding) {
    const std::vector<Edit> edits = {
        {"wordsig IHALT", declare_more},
        {"e_valA = E_valA", "e_valA = [E_icode in {IRMMOVQ, IPUSHQ} && M_dstM == E_srcA : m_valM; 1 : E_valA;]"},
        {"wordsig SAOK", "wordsig E_srcA 'id_ex_curr->srca' wordsig SAOK"},
        {"E_dstM in { d_srcA, d_srcB }", "(E_dstM == d_srcB || E_dstM == d_srcA && !D_icode in {IRMMOVQ, IPUSHQ})"}};
    EXPECT_EQ(check_variant(edits, "mrmovq (%rbx),%rax\nrmmovq %rax,256(%rbx)\nhalt"), 3);
}

// popq is fetched twice: first it moves %rsp, and then, as pop2, it loads from below it.
TEST(Variants, OneWritePort) {
    const std::vector<Edit> edits = {
        {"wordsig IHALT", declare_more},
        {"    1 : imem_icode;", "imem_icode == IPOPQ && D_icode == IPOPQ : IPOP2; 1 : imem_icode;"},
        {"IPUSHQ, IPOPQ };", "IPUSHQ, IPOPQ, IPOP2 };"},
        {"    1 : f_valP;", "f_icode == IPOPQ : f_pc; 1 : f_valP;"},
        {"    D_icode in { IRMMOVQ, IMRMOVQ, IOPQ } : D_rB;",
         "D_icode in {IRMMOVQ, IMRMOVQ, IOPQ} : D_rB; D_icode == IPOP2 : RRSP;"},
        {"{ IMRMOVQ, IPOPQ }", "{ IMRMOVQ, IPOP2 }"},
        {"{ ICALL, IPUSHQ } : -8", "{ ICALL, IPUSHQ, IPOP2 } : -8"},
        {"IPOPQ } : E_valB", "IPOPQ, IPOP2 } : E_valB"},
        {"{ IMRMOVQ, IRET, IPOPQ }", "{ IMRMOVQ, IRET, IPOP2 }"},
        {"IPUSHQ } : M_valE", "IPUSHQ, IPOP2 } : M_valE"},
        {"w_dstE = W_dstE", "w_dstE = [W_dstM != RNONE : W_dstM; 1 : W_dstE;]"},
        {"w_valE = W_valE", "w_valE = [W_dstM != RNONE : W_valM; 1 : W_valE;]"},
        {"w_dstM = W_dstM", "w_dstM = RNONE"}};
    EXPECT_EQ(check_variant(edits, "popq %rax\nhalt"), 3);
}

struct Breakage {
    const char* standard;
    Edit edit;
    const char* signal;  // that verify should blame
};

TEST(Verify, CatchesBrokenDesignsAndNamesTheSignal) {
    const std::vector<Breakage> breakages = {
        {"pipe", {"    d_srcA == M_dstE : M_valE;\n", ""}, "d_valA"},
        {"pipe", {"    d_srcB == W_dstM : W_valM;\n", ""}, "d_valB"},
        {"pipe", {"d_srcA == e_dstE", "d_srcA == E_dstE"}, "d_valA"},
        {"pipe",
         {"d_srcA == M_dstM : m_valM;\n    d_srcA == M_dstE : M_valE;",
          "d_srcA == M_dstE : M_valE; d_srcA == M_dstM : m_valM;"},
         "d_valA"},
        {"pipe", {"E_icode in { IMRMOVQ, IPOPQ }", "E_icode == IMRMOVQ"}, "D_stall"},
        {"pipe", {"D_stall = " + load_use, "D_stall = 0"}, "D_stall"},
        {"pipe", {"F_stall =\n    " + load_use, "F_stall = 0"}, "F_stall"},
        {"pipe", {"# misprediction\n    " + load_use, "\n0"}, "E_bubble"},
        {"pipe", {"E_bubble =\n    " + misprediction, "E_bubble = 0"}, "E_bubble"},
        {"pipe", {"D_bubble =\n    " + misprediction, "D_bubble = 0"}, "D_bubble"},
        {"pipe", {" && !(" + load_use + ")", ""}, "D_bubble"},
        {"pipe", {"IRET in { D_icode, E_icode, M_icode } &&", "IRET in { D_icode, E_icode } &&"}, "D_bubble"},
        {"pipe", {"D_stall = " + load_use, "D_stall = E_icode == IOPQ || " + load_use}, "E_bubble"},
        {"pipe", {"W_icode == IRET : W_valM", "W_icode == IRET : W_valE"}, "f_pc"},
        {"pipe", {"!M_Cnd : M_valA", "!M_Cnd : M_valE"}, "f_pc"},
        {"pipe", {"{ IJXX, ICALL } : f_valC", "{ IJXX } : f_valC"}, "f_predPC"},
        {"pipe", {"E_icode == IRRMOVQ && !e_Cnd : RNONE;", ""}, "e_dstE"},
        {"pipe", {" && !(m_stat in { SHLT, SADR, SINS })", ""}, "set_cc"},
        {"pipe", {" && !(W_stat in { SHLT, SADR, SINS })", ""}, "set_cc"},
        {"pipe", {"M_bubble = m_stat in { SHLT, SADR, SINS } ||", "M_bubble ="}, "M_bubble"},
        {"pipe", {"    dmem_error : SADR;\n", ""}, "m_stat"},
        {"pipe", {"W_stall = W_stat", "W_stall = m_stat"}, "W_stall"},
        {"pipe", {"mem_write = M_icode in { ", "mem_write = M_icode in { IHALT, "}, "mem_write"},
        {"pipe-", {"W_dstE, W_dstM }", "W_dstE }"}, "d_valA"},
        {"seq", {": -8", ": -4"}, "aluA"},
        {"seq", {"{ IRET, IPOPQ } : valA", "{ IRET, IPOPQ } : valE"}, "mem_addr"},
        {"seq", {"IJXX && Cnd", "IJXX"}, "new_pc"},
        {"seq+", {"pIcode == IRET : pValM;", ""}, "pc"},
    };
    for (const Breakage& breakage : breakages) {
        SCOPED_TRACE(breakage.edit.from + " became " + breakage.edit.to);
        const auto example = verify(edited(breakage.standard, {breakage.edit}), {.random_programs = 0}).counterexample;
        ASSERT_TRUE(example);
        EXPECT_LE(assemble_program(example->source).lines.size(), 9) << example->source;
        EXPECT_EQ(example->cause ? example->cause->signal : "none", breakage.signal) << example->source;
    }
}

TEST(Verify, NamesTheCycleAndTheArm) {
    const auto design = edited("pipe", {{"    d_srcA == e_dstE : e_valE;\n", ""}});
    const Counterexample example = *verify(design, quickly).counterexample;
    // Line N is in decode during cycle N, and nothing has stalled before it.
    EXPECT_EQ(example.cause->cycle, example.victim.number);
    EXPECT_EQ(example.cause->hcl_text, "    1 : d_rvalA;");
    EXPECT_NE(example.cause->hint.find("e_valE"), std::string::npos);
}

TEST(Verify, PassesTheStandardDesigns) {
    for (const char* name : {"seq", "seq+", "pipe-", "pipe"}) {
        const VerifyResult result = verify(Design::load(name), quickly);
        EXPECT_FALSE(result.counterexample) << name;
        EXPECT_TRUE(
            std::ranges::all_of(result.families, [](const FamilyResult& family) { return family.programs > 40; }));
    }
}

}  // namespace
}  // namespace cutaway::y86
