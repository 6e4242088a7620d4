#include "courses/y86/test_programs.h"

#include <array>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway::y86 {
namespace {

constexpr std::array operations = {"addq", "subq", "andq", "xorq"};
constexpr std::array conditions = {"le", "l", "e", "ne", "ge", "g"};
constexpr std::array edge_values = {"0", "1", "-1", "0x35", "0x7fffffffffffffff", "0x8000000000000000"};
constexpr size_t longest_gap = 3;  // beyond it, two instructions are never in the pipeline's hazard window together

Lines join(std::initializer_list<Lines> parts) {
    Lines lines;
    for (const Lines& part : parts) {
        extend(lines, part);
    }
    return lines;
}

Lines nops(size_t count) {
    return Lines(count, "nop");
}

// Every register that the tests use, and every word of the table, holds a different address that is safe to use.
// So any value may serve as an address, and a stale one always shows.
Lines with_setting(const Lines& body, const Lines& after_halt = {}) {
    const Lines prologue = {"irmovq $0x810,%rsp", "irmovq $0x800,%rbp", "irmovq $0x818,%rax", "irmovq $0x828,%rbx",
                            "irmovq $0x10,%rcx"};
    const Lines table = {".pos 0x800",  ".quad 0x820", ".quad 0x830", ".quad 0x808", ".quad 0x838",
                         ".quad 0x800", ".quad 0x840", ".quad 0x848", ".quad 0x850"};
    return join({prologue, nops(longest_gap), body, {"halt"}, after_halt, table});
}

std::vector<Lines> single_instructions(bool with_iaddq) {
    std::vector<Lines> programs;
    for (const char* a : edge_values) {
        for (const char* b : edge_values) {
            const Lines operands =
                join({{fmt::format("irmovq ${},%rsi", a), fmt::format("irmovq ${},%rdi", b)}, nops(3)});
            for (const char* operation : operations) {
                programs.push_back(with_setting(join({operands, {fmt::format("{} %rsi,%rdi", operation)}})));
            }
            if (with_iaddq) programs.push_back(with_setting(join({operands, {fmt::format("iaddq ${},%rdi", a)}})));
            for (const char* condition : conditions) {
                const Lines move = {"subq %rsi,%rdi", fmt::format("cmov{} %rax,%rdx", condition)};
                const Lines jump = {"subq %rsi,%rdi", fmt::format("j{} over", condition), "rrmovq %rax,%rdx", "over:"};
                programs.push_back(with_setting(join({operands, move})));
                programs.push_back(with_setting(join({operands, jump})));
            }
        }
    }
    return programs;
}

std::vector<Lines> data_hazards(bool with_iaddq) {
    // {0} is the register that one instruction writes and another reads. The flags say "equal" at the start.
    Lines writers = {"irmovq $0x820,{0}",  "rrmovq %rbx,{0}", "cmovne %rbx,{0}", "addq %rcx,{0}",
                     "mrmovq 8(%rbp),{0}", "popq {0}",        "pushq %rbx",      "popq %rdx"};
    Lines readers = {"rrmovq {0},%rsi",    "addq {0},%rsi",      "subq %rcx,{0}", "xorq {0},{0}", "rmmovq {0},64(%rbp)",
                     "rmmovq %rcx,8({0})", "mrmovq 8({0}),%rsi", "pushq {0}",     "popq %rsi",    "rmmovq {0},({0})"};
    if (with_iaddq) {
        writers.emplace_back("iaddq $8,{0}");
        readers.emplace_back("iaddq $-8,{0}");
    }
    std::vector<Lines> programs;
    for (const char* shared : {"%rax", "%rsp"}) {
        const auto fill = [shared](const std::string& pattern) {
            return Lines{fmt::format(fmt::runtime(pattern), shared)};
        };
        for (size_t gap = 0; gap <= longest_gap; gap++) {
            for (const std::string& writer : writers) {
                for (const std::string& reader : readers) {
                    programs.push_back(with_setting(join({fill(writer), nops(gap), fill(reader)})));
                }
                // Of two writers, the younger must win.
                for (const std::string& younger : writers) {
                    const Lines both = join({fill(writer), fill(younger), nops(gap)});
                    programs.push_back(with_setting(join({both, fill("rrmovq {0},%rsi")})));
                    programs.push_back(with_setting(join({both, fill("subq %rcx,{0}")})));
                }
            }
        }
    }
    return programs;
}

// A piece of a main program, and what it needs after the halt. {0} makes its labels unique.
struct Fragment {
    Lines body;
    Lines after_halt;

    Fragment numbered(size_t number) const {
        Fragment copy = *this;
        for (Lines* lines : {&copy.body, &copy.after_halt}) {
            for (std::string& line : *lines) {
                line = fmt::format(fmt::runtime(line), number);
            }
        }
        return copy;
    }
};

std::vector<Fragment> control_fragments() {
    const Lines wrong_path = {"wrong{0}:", "irmovq $1,%r8", "addq %rcx,%r9", "pushq %rcx", "halt"};
    return {
        {{"xorq %rdx,%rdx", "jne wrong{0}"}, wrong_path},
        {{"xorq %rdx,%rdx", "je on{0}", "irmovq $1,%r8", "addq %rcx,%r9", "on{0}:"}},
        {{"jmp on{0}", "irmovq $1,%r8", "on{0}:"}},
        {{"irmovq $2,%r10", "irmovq $1,%r11", "again{0}:", "addq %rcx,%r12", "subq %r11,%r10", "jne again{0}"}},
        {{"call leaf{0}"}, {"leaf{0}:", "ret", "irmovq $1,%r8", "addq %rcx,%r9", "pushq %rcx"}},
        {{"irmovq on{0},%rdx", "pushq %rdx", "ret", "irmovq $1,%r8", "on{0}:"}},
        {{"mrmovq (%rbp),%rdx", "addq %rdx,%r13"}},
        // The book's combination A: a ret on a mispredicted path.
        {{"xorq %rdx,%rdx", "jne wrong{0}"}, {"wrong{0}:", "ret"}},
        // Its combination B: a ret that waits for %rsp to be loaded.
        {{"irmovq on{0},%rdx", "rmmovq %rdx,32(%rbp)", "mrmovq (%rbp),%rsp", "ret", "irmovq $1,%r8", "on{0}:"}},
        // A data hazard on a mispredicted path.
        {{"xorq %rdx,%rdx", "mrmovq (%rbp),%rdx", "jne wrong{0}"}, {"wrong{0}:", "addq %rdx,%r9", "halt"}},
    };
}

std::vector<Lines> control_hazards() {
    std::vector<Lines> programs;
    const std::vector<Fragment> fragments = control_fragments();
    for (size_t gap = 0; gap <= longest_gap; gap++) {
        for (const Fragment& one : fragments) {
            for (const Fragment& other : fragments) {
                const Fragment first = one.numbered(1);
                const Fragment second = other.numbered(2);
                programs.push_back(with_setting(join({first.body, nops(gap), second.body, {"addq %rcx,%r14"}}),
                                                join({first.after_halt, second.after_halt})));
            }
        }
    }
    return programs;
}

std::vector<Lines> exceptions() {
    const Lines bad_stack = {"irmovq $-64,%rsp"};
    const std::vector<Lines> faults = {{"halt"},
                                       {".byte 0xf0"},
                                       {"jmp 0x4000"},
                                       {"mrmovq 0x4000(%rbp),%rdx"},
                                       {"rmmovq %rax,0x4000(%rbp)"},
                                       join({bad_stack, {"pushq %rax"}}),
                                       join({bad_stack, {"popq %rax"}}),
                                       join({bad_stack, {"call 0"}}),
                                       join({bad_stack, {"ret"}})};
    std::vector<Lines> neighbours = {{"addq %rcx,%rbx"}, {"rmmovq %rcx,(%rbp)"}, {"irmovq $1,%rdx"}};
    extend(neighbours, faults);
    std::vector<Lines> programs;
    for (const Lines& fault : faults) {
        for (size_t gap = 0; gap <= longest_gap; gap++) {
            for (const Lines& neighbour : neighbours) {
                programs.push_back(with_setting(join({fault, nops(gap), neighbour})));
                programs.push_back(with_setting(join({neighbour, nops(gap), fault})));
            }
            programs.push_back(with_setting({"jne wrong", "addq %rcx,%rbx"}, join({{"wrong:"}, nops(gap), fault})));
        }
    }
    return programs;
}

// Few registers make for many hazards. %rbp and %rsp are mostly left alone, so that most programs reach their halt.
std::string random_instruction(Random& random, bool with_iaddq) {
    constexpr std::array registers = {"%rax", "%rbx", "%rcx", "%rdx"};
    const char* source = random.below(8) == 0 ? "%rsp" : random.pick(registers);
    const char* target = random.pick(registers);
    const char* base = random.below(32) == 0 ? random.pick(registers) : "%rbp";
    const u64 offset = random.below(64);
    switch (random.below(with_iaddq ? 11 : 10)) {
    case 0: return fmt::format("irmovq ${},{}", random.pick(edge_values), target);
    case 1: return fmt::format("rrmovq {},{}", source, target);
    case 2: return fmt::format("cmov{} {},{}", random.pick(conditions), source, target);
    case 3: return fmt::format("rmmovq {},{}({})", source, 0x200 + offset, base);
    case 4: return fmt::format("mrmovq {}({}),{}", 0x200 + offset, base, target);
    case 5: return fmt::format("pushq {}", source);
    case 6: return fmt::format("popq {}", target);
    case 7: return "nop";
    case 10: return fmt::format("iaddq ${},{}", random.pick(edge_values), target);
    default: return fmt::format("{} {},{}", random.pick(operations), source, target);
    }
}

}  // namespace

Lines random_program(Random& random, bool with_iaddq) {
    const auto straight_code = [&] {
        Lines lines(1 + random.below(4));
        for (std::string& line : lines) {
            line = random_instruction(random, with_iaddq);
        }
        return lines;
    };
    constexpr size_t pieces = 8;
    Lines body;
    Lines functions;
    for (size_t piece = 0; piece < pieces; piece++) {
        Fragment fragment{straight_code()};
        const u64 shape = random.below(5);
        if (shape == 0) {
            fragment.body =
                join({{fmt::format("j{} skip{{0}}", random.pick(conditions))}, fragment.body, {"skip{0}:"}});
        } else if (shape == 1) {
            fragment.body = join(
                {{"irmovq $3,%r10", "irmovq $1,%r11", "loop{0}:"}, fragment.body, {"subq %r11,%r10", "jg loop{0}"}});
        } else if (shape == 2) {
            std::erase_if(fragment.body, [](const std::string& line) { return line.starts_with('p'); });  // push, pop
            fragment = {{"call function{0}"}, join({{"function{0}:"}, fragment.body, {"ret"}})};
        }
        fragment = fragment.numbered(piece);
        body = join({body, fragment.body});
        functions = join({functions, fragment.after_halt});
    }
    return with_setting(join({{"irmovq $0x1000,%rsp"}, body}), functions);
}

std::vector<TestFamily> test_families(bool with_iaddq, u64 seed, u64 random_programs) {
    Random random(seed);
    std::vector<Lines> mixed(random_programs);
    for (Lines& program : mixed) {
        program = random_program(random, with_iaddq);
    }
    return {{tr_later("single instructions"), single_instructions(with_iaddq)},
            {tr_later("data hazards"), data_hazards(with_iaddq)},
            {tr_later("control hazards"), control_hazards()},
            {tr_later("exceptions"), exceptions()},
            {tr_later("random programs"), std::move(mixed)}};
}

std::string source_of(const Lines& lines) {
    return concatenated(lines,
                        [](const std::string& line) { return (line.ends_with(':') ? "" : "    ") + line + '\n'; });
}

}  // namespace cutaway::y86
