// The IR and the host's code for common instructions. If they grow, every program slows down.

#include <sstream>

#include "cpu/interpreter/lifting.h"
#include "cpu/ir/printer.h"
#include "cpu/rewriter.h"
#include "cpu/test_machine.h"
#include "support/project.h"

namespace cutaway::test {
namespace {

const std::vector<u8> add_to_memory = {0x01, 0x47, 0x08};  // add %eax, 8(%rdi)

// Counts the instructions that run, in a slot of its own, in steps as large as the slot's number.
struct CountingRewriter : Rewriter {
    explicit CountingRewriter(unsigned word) : word(word) {}

    Slots slots() const override { return {word, 1}; }

    ir::Region rewrite(const ir::Region& region, std::span<const CodeOrigin> /*origins*/, CpuMode /*mode*/) override {
        RegionCopy copy(region);
        for (size_t position = 1; position < region.size(); position++) {
            if (copy.copy(position).code != ir::Opcode::Instruction) continue;
            const ir::Value count = copy.ir.append({.code = ir::Opcode::Get, .constant = ir::slot::lens(word)});
            const ir::Value more = copy.ir.add(ir::Type::I64, count, word);
            copy.ir.append({.code = ir::Opcode::Put, .a = more, .constant = ir::slot::lens(word)});
        }
        return copy.ir.finish();
    }

    unsigned word;
};

struct RewritingObserver : CpuObserver {
    CpuInterests interests() const override { return {.rewriters = rewriters}; }

    std::vector<Rewriter*> rewriters;
};

// Runs the instruction and a jump back to it, a hundred times.
void run_in_loop(Cpu& cpu, std::vector<u8> code, std::vector<Rewriter*> rewriters = {}) {
    TestMachine machine;
    machine.map(code_start, page_size, code_rights);
    machine.map(data_start, page_size, data_rights);
    code.insert(code.end(), {0xeb, static_cast<u8>(-code.size() - 2)});
    machine.write(code_start, code);
    machine.cpu.rip = code_start;
    machine.cpu[Rdi] = data_start.value;
    RewritingObserver observer;
    observer.rewriters = std::move(rewriters);
    cpu.run(machine.hardware, machine.cpu, 200, observer);
}

ir::Region lift_alone(const std::vector<u8>& bytes) {
    x86::Instruction instruction;
    EXPECT_EQ(x86::decode(bytes, code_start, CpuMode::Bits64, instruction), x86::Decoded::Whole);
    x86::Lifter lifter(CpuMode::Bits64);
    interpreter::end_region(lifter.ir, lifter.lift(x86::form_of(instruction)), code_start + bytes.size());
    return lifter.ir.finish();
}

TEST(Ir, HasTheseSizes) {
    const std::vector<std::pair<std::vector<u8>, size_t>> sizes = {
        {{0x48, 0x89, 0xc3}, 6},        // mov %rax, %rbx
        {{0x8b, 0x44, 0x8f, 0x04}, 9},  // mov 4(%rdi,%rcx,4), %eax
        {{0x48, 0x01, 0xd8}, 14},       // add %rbx, %rax
        {add_to_memory, 16},
        {{0x55}, 9},                    // push %rbp
        {{0xe8, 0, 0, 0, 0}, 8},        // call
        {{0xc3}, 10},                   // ret
        {{0xf2, 0x0f, 0x58, 0xc1}, 8},  // addsd %xmm1, %xmm0
    };
    for (const auto& [bytes, size] : sizes) {
        EXPECT_EQ(lift_alone(bytes).size(), size) << ir::print(lift_alone(bytes));
    }
}

TEST(Ir, PrintsTheLastOfEachEnumeration) {
    EXPECT_THAT(ir::print(lift_alone({0xf3, 0x0f, 0x10, 0xc1})), HasSubstr("[ReplaceLow I32]"));          // movss
    EXPECT_THAT(ir::print(lift_alone({0x66, 0x0f, 0x2f, 0xc1})), HasSubstr("[OrderSignalling Double]"));  // comisd
    EXPECT_THAT(ir::print(lift_alone({0xcc})), HasSubstr("Exit.I64 0x10000001 [Breakpoint]"));            // int3
}

TEST(Ir, IsAsTheManualShows) {
    EXPECT_THAT(project_text("docs/architecture.md"), HasSubstr(ir::print(lift_alone(add_to_memory))));
}

#ifdef CUTAWAY_ACCELERATOR
TEST(Ir, IsCompiledAsTheManualShows) {
    static std::string listing;
    const auto keep = [](std::span<const u8> code) { listing = disassemble(code, VirtAddr(0), CpuMode::Bits64); };
    Engine engine({.accelerator = {.compile_threshold = 0, .on_compile = keep}});
    run_in_loop(engine, {0x01, 0x47, 0x08, 0xcc});

    const std::string page = project_text("docs/architecture.md");
    std::istringstream shown(page.substr(page.find("```asm\n") + 7));
    size_t position = 0;
    for (std::string line; std::getline(shown, line) && line != "```";) {
        position = listing.find(trim(line.substr(0, line.find('#'))), position);
        ASSERT_NE(position, std::string::npos) << line << " is not in\n" << listing;
    }
}
#endif

TEST(Rewriters, EachKeepsItsOwnSlots) {
    for (const EngineOptions& options : {plain_interpreter, eager_compiler}) {
        CountingRewriter by_twos(2);
        CountingRewriter by_threes(3);
        Engine engine(options);
        run_in_loop(engine, add_to_memory, {&by_twos, &by_threes});
        EXPECT_EQ(engine.slots_of(by_twos)[0], 400);
        EXPECT_EQ(engine.slots_of(by_threes)[0], 600);
    }
}

TEST(Rewriters, MayNotShareASlot) {
    CountingRewriter first(2);
    CountingRewriter second(2);
    Engine engine;
    EXPECT_DEATH(run_in_loop(engine, add_to_memory, {&first, &second}), "same slot");
}

}  // namespace
}  // namespace cutaway::test
