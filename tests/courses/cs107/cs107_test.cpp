
#include "courses/cs107/snapshot.h"
#include "support/project.h"

namespace cutaway::cs107 {
namespace {

Snapshot run_file(const std::string& path, u64 limit = 1'000'000) {
    const Program program = load_program(path);
    Machine machine(program.image);
    machine.run(limit, limit);
    return take_snapshot(program, machine);
}

Snapshot run(const std::string& name, const std::string& text) {
    const Workspace workspace;
    return run_file(workspace.write(name, text));
}

void expect_refusal_on_line_2(const std::string& name, const std::string& text, const std::string& words) {
    const auto says_where_and_why = AllOf(HasSubstr(name + ":2:"), HasSubstr(words));
    EXPECT_THAT([&] { run(name, text); }, testing::ThrowsMessage<Error>(says_where_and_why));
}

void expect_as_with_gcc(const std::filesystem::path& source) {
    const Workspace workspace;
    const SubprocessResult native = workspace.run({workspace.build(source, {"-m32", "-w", "-fwrapv"})});
    const Snapshot ours = run_file(source);
    EXPECT_EQ(ours.stop, Stop::Returned) << ours.reason;
    EXPECT_EQ(ours.output, native.output);
    EXPECT_EQ(ours.rv & 0xff, native.status);
}

// Statements over variables of every integer type. Nothing in them is undefined, or depends on an order.
class RandomProgram {
public:
    explicit RandomProgram(u64 seed) : random_(seed) {}

    std::string text() {
        std::string made =
            "#include <stdio.h>\nstruct s { char a; unsigned short b; int c[4]; };\n"
            "short mix(signed char a, unsigned b) { return a * 3 + b; }\n"
            "struct s make(int n) { struct s s = {n, n, {n, 1}}; return s; }\n";
        std::string calls;
        for (int i = 0; i < 12; i++) {
            made += fmt::format("{} g{} = {};\nvoid f{}(void) {{\n", type(), i, constant(), i);
            global_ = fmt::format("g{}", i);
            for (int k = 0; k < 4; k++) {
                made += fmt::format("{} v{} = {};\n", type(), k, constant());
            }
            made += "struct s s = make(77), *p = &s; unsigned char bytes[4] = {200};\n";
            for (int k = 0; k < 8; k++) {
                made += statement(2) +
                        "printf(\"%d %d %d %d %d %d %d %d %d\\n\", v0, v1, v2, v3, s.a, s.b, s.c[0] ^ s.c[1] ^ "
                        "s.c[2] ^ s.c[3], bytes[0] + bytes[1] + bytes[2] + bytes[3], " +
                        global_ + ");\n";
            }
            made += "}\n";
            calls += fmt::format("f{}();", i);
        }
        return made + "int main(void) {" + calls + "}\n";
    }

private:
    std::string type() {
        return random_.pick({"char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "_Bool"});
    }
    std::string constant() {
        return random_.pick({"0", "1", "7", "-3", "200", "40000", "-70000", "0x7fffffff", "0x80000001", "'x'"});
    }

    std::string variable(int depth) {
        if (depth > 0 && random_.below(3) == 0)
            return random_.pick({"p->c", "bytes"}) + "[" + expression(depth - 1) + " & 3]";
        return random_.pick({"v0", "v1", "v2", "v3", "s.a", "p->b", global_});
    }

    std::string expression(int depth) {
        if (depth == 0) return random_.below(4) == 0 ? constant() : variable(0);
        const std::string left = expression(depth - 1);
        const std::string right = expression(static_cast<int>(random_.below(depth)));
        switch (random_.below(10)) {
        case 0: return fmt::format("({}){}", type(), left);
        case 1: return fmt::format("{}({})", random_.pick({"-", "~", "!"}), left);
        case 2: return fmt::format("({} ? {} : {})", variable(depth), left, right);
        case 3: return fmt::format("({} {} (({} & 63) + 1))", left, random_.pick({"/", "%"}), right);
        case 4: return fmt::format("({} {} ({} & 31))", left, random_.pick({"<<", ">>"}), right);
        case 5: return fmt::format("mix({}, {})", left, right);
        case 6: return fmt::format("make({}).{}", left, random_.pick({"a", "b", "c[0]"}));
        default:
            return fmt::format("({} {} {})", left,
                               random_.pick({"+", "-", "*", "&", "|", "^", "<", ">=", "!=", "&&", "||"}), right);
        }
    }

    std::string statement(int depth) {
        const std::string value = expression(3);
        const std::string target = variable(1);
        const std::string inner = depth == 0 ? "" : statement(depth - 1);
        switch (random_.below(depth == 0 ? 4 : 7)) {
        case 0: return fmt::format("{} {} {};\n", target, random_.pick({"=", "+=", "-=", "*=", "^="}), value);
        case 1: return fmt::format("{} {} ({} & 15) + 1;\n", target, random_.pick({"/=", "%=", ">>=", "<<="}), value);
        case 2:
            return fmt::format("{{ int kept = {}; s.c[2] += kept; }}\n", random_.pick({target + "++", "--" + target}));
        case 3:
            return fmt::format("{{ int kept = {} {} {}; s.c[3] += kept; }}\n", target, random_.pick({"=", "+="}),
                               value);
        case 4: return fmt::format("if ({}) {{ {} }} else {{ {} }}\n", value, inner, statement(depth - 1));
        case 5:
            return fmt::format("for (int i = 0; i < 3; i++) {{ if ({}) {}; {} }}\n", value,
                               random_.pick({"break", "continue"}), inner);
        default:
            return fmt::format("switch ({} & 3) {{ case 0: v0++; case 1: {} break; default: v1--; }}\n", value, inner);
        }
    }

    Random random_;
    std::string global_;
};

TEST(Cs107, RunsCAsGccDoes) {
    expect_as_with_gcc(project_file("tests/courses/cs107/guests/language.c"));
}

TEST(Cs107, RunsClassesAsGccDoes) {
    expect_as_with_gcc(project_file("tests/courses/cs107/guests/classes.cpp"));
}

TEST(Cs107, RunsRandomProgramsAsGccDoes) {
    const Workspace workspace;
    for (u64 seed = 0; seed < 5; seed++) {
        SCOPED_TRACE(seed);
        expect_as_with_gcc(workspace.write("random.c", RandomProgram(seed).text()));
    }
}

TEST(Cs107, CompilesAsOnTheBoard) {
    EXPECT_EQ(
        compile("a.c", "int f(int n) {\n  char c;\n  short a[2];\n  c = n;\n  return n * g(a[1]);\n}").assembly,
        "<f>:\n"
        "    // 1: int f(int n) {\n    SP = SP - 8;\n"
        "    // 2: char c;\n    // 3: short a[2];\n"
        "    // 4: c = n;\n    R1 = M[SP + 12];\n    M[SP + 7] = .1 R1;\n"
        "    // 5: return n * g(a[1]);\n    SP = SP - 4;\n    R1 = .2 M[SP + 8];\n    M[SP] = R1;\n    CALL <g>;\n"
        "    SP = SP + 4;\n    R1 = RV;\n    R2 = M[SP + 12];\n    RV = R2 * R1;\n    SP = SP + 8;\n    RET;\n");
}

TEST(Cs107, TheClassicOverrunsLoopForEver) {
    EXPECT_EQ(run_file(project_file("examples/cs107/counter.c")).stop, Stop::Limit);
    const Snapshot hijacked = run_file(project_file("examples/cs107/saved_pc.c"));
    EXPECT_EQ(hijacked.stop, Stop::Limit);
    EXPECT_THAT(hijacked.warning, HasSubstr("went to main instead of main + 4"));
}

TEST(Cs107, DrawsTheRecordsWhereItFails) {
    const Snapshot crashed =
        run("a.c", "int f(int *p, int *q) {\n return *p + *q;\n}\nint main(void) { int x = 5; return f(&x, 0); }");
    EXPECT_EQ(crashed.stop, Stop::SegmentationFault);
    EXPECT_EQ(crashed.source_line, 2);
    const auto boxes =
        transformed(crashed.frames.at(1).boxes, [](const Box& box) { return box.name + ":" + box.note; });
    EXPECT_THAT(boxes, ElementsAre("q:", "p:→ x in main", "saved PC:main + 28"));
}

TEST(Cs107, EachFaultHasItsName) {
    const std::map<std::string, Stop> stops = {{"short s[2]; return *(short*)((char*)s + 1);", Stop::BusError},
                                               {"\"text\"[0] = 1;", Stop::SegmentationFault},
                                               {"return main();", Stop::SegmentationFault},
                                               {"((void (*)(void))0)();", Stop::SegmentationFault},
                                               {"int zero = 0; return 1 / zero;", Stop::ArithmeticError},
                                               {"void *p = malloc(1); free(p); free(p);", Stop::Aborted},
                                               {"for (;;) free(calloc(1, 1 << 20));", Stop::Limit},
                                               {"exit(3); for (;;);", Stop::Returned}};
    for (const auto& [body, stop] : stops) {
        EXPECT_EQ(run("a.c", "#include <stdlib.h>\nint main(void) {" + body + "}").stop, stop) << body;
    }
}

TEST(Cs107, NamesTheCThatItLacks) {
    const std::map<std::string, std::string> lacking = {{"float f;", "floating point"},
                                                        {"long long n;", "64-bit"},
                                                        {"int n = 2, a[n];", "variable-length"},
                                                        {"struct { int b : 3; } s; s.b = 1;", "bit-fields"},
                                                        {"fopen(\"a\", \"r\");", "'fopen' is not defined"},
                                                        {"#include <math.h>", "The CS107 machine has"}};
    for (const auto& [line, what] : lacking) {
        expect_refusal_on_line_2("a.c", "int main(void) {\n" + line + "\n}", what);
    }
}

TEST(Cs107, ReadsAssemblyAsStudentsSaveIt) {
    const std::string text =
        "\ufeff; a comment\r\n<main>:  // \xc7\xf3\xba\xcd\r\n  r1 = .1 m[<bytes> + 1]   ; load it\r\n\r\n"
        "  R2 = 0x10; R3=R1*R2;\r\n  /* two\r\n lines */ bgt R3 0 done # skip\r\n  Rv = -R3\r\ndone: ret\r\n<bytes>: "
        ".byte 1, -2";
    EXPECT_EQ(run("a.asm", text).rv, 32);
}

TEST(Cs107, SaysWhyAnInstructionIsImpossible) {
    const std::map<std::string, std::string> reasons = {{"M[SP] = M[SP + 4]", "memory to memory"},
                                                        {"R1 = M[M[SP]]", "nested"},
                                                        {"R1 = M[SP] + 1", "one thing"},
                                                        {"M[SP] = R1 + 1", "one thing"},
                                                        {"R1 = 1 + M[SP]", "only a load or a store"},
                                                        {"R1 = M[R2 + R3]", "one register"},
                                                        {"CALL <nowhere>", "no label"},
                                                        {"R1 = 5；", "look-alike"},
                                                        {"R1 = 99999999999", "32 bits"},
                                                        {".space 4000000000", "at most"}};
    for (const auto& [line, reason] : reasons) {
        expect_refusal_on_line_2("a.asm", "main:\n" + line, reason);
    }
}

}  // namespace
}  // namespace cutaway::cs107
