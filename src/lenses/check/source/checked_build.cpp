#include "lenses/check/source/checked_build.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "lenses/check/instrument/routines.h"
#include "lenses/check/source/note_taker.h"
#include "lenses/races/instrument/atomic_marks.h"
#include "program/source_files.h"

namespace cutaway::check {
namespace {

// The size that alloca is given is lost when the compiler rounds it up, so it passes through a function first.
constexpr const char* alloca_header = R"(#ifndef __ASSEMBLER__
#pragma GCC system_header
#ifdef __cplusplus
extern "C" {
#endif
extern __SIZE_TYPE__ __cutaway_alloca_size(__SIZE_TYPE__);
extern void *__cutaway_alloca_block(void *);
#ifdef __cplusplus
}
#endif
#define __builtin_alloca(size) __cutaway_alloca_block(__builtin_alloca(__cutaway_alloca_size(size)))
#endif
)";

// Each function returns its first argument. The .file line keeps the assembler from describing them as the user's code.
std::string write_runtime() {
    std::string assembly = R"(.file 1 "runtime"
.section .note.GNU-stack,"",@progbits
.text
.macro function name
.weak \name
.type \name, @function
\name:
#ifdef __i386__
    mov 4(%esp), %eax
#else
    mov %rdi, %rax
#endif
    ret
.size \name, . - \name
.endm
)";
    for (const Routine& routine : runtime_routines()) {
        assembly += fmt::format("function {}\n", routine.name);
    }
    return assembly;
}

bool starts_with_one_of(const std::string& flag, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return flag.starts_with(start); });
}

bool is_c_or_cpp(const std::string& source) {
    return source.ends_with(".c") || is_cpp_source(source);
}

bool lets_signed_numbers_wrap(const Words& flags) {
    bool wraps = false;
    for (const std::string& flag : flags) {
        if (flag == "-fwrapv" || flag == "-fno-strict-overflow") wraps = true;
        if (flag == "-fno-wrapv" || flag == "-fstrict-overflow") wraps = false;
    }
    return wraps;
}

std::string ask(Words compiler, const char* option) {
    compiler.emplace_back(option);
    return run_subprocess({.arguments = compiler}).output;
}

// A source may ask which compiler it is given to, and clang must read the branches that gcc compiles. The C library's
// headers then count on some of gcc's extensions.
Words flags_to_pass_for_gcc(const std::string& version, bool is_cpp) {
    Words flags = {"-fgnuc-version=" + version, "-U__clang__",         "-U__clang_major__",
                   "-U__clang_minor__",         "-U__clang_version__", "-D__malloc__(...)=__malloc__"};
    const bool has_sized_floats = !is_cpp || std::strtol(version.c_str(), nullptr, 10) >= 13;
    if (has_sized_floats) {
        extend(flags, {"-D_Float32=float", "-D_Float64=double", "-D_Float32x=double", "-D_Float64x=long double",
                       "-D_Float128=__float128"});
    }
    return flags;
}

Words flags_for_checks(bool by_clang, const Words& users_flags, const fs::path& folder) {
    write_file(folder / "alloca.h", alloca_header);
    write_file(folder / "runtime.S", write_runtime());
    Words flags = {"-include", folder / "alloca.h", folder / "runtime.S",
                   "-fsanitize=shift-exponent,float-cast-overflow,vla-bound"};
    if (!lets_signed_numbers_wrap(users_flags)) flags.emplace_back("-fsanitize=signed-integer-overflow,shift-base");
    if (by_clang) {
        extend(flags, {"-fsanitize=array-bounds", "-fstrict-flex-arrays=1", "-fno-sanitize-link-runtime",
                       "-fstandalone-debug", "-fno-strict-return", "-Qunused-arguments"});
    } else {
        // gcc insists on UBSan's library, and is given an empty one.
        write_file(folder / "libubsan.a", "!<arch>\n");
        extend(flags, {"-fsanitize=bounds-strict", "-L", folder});
        // Otherwise a stream has no size, and a temporary beside one might be a part of it.
        flags.emplace_back("-femit-class-debug-always");
    }
    // A short copy would become a few stores, which show neither its size nor that it was a call.
    for (const char* function : {"memcpy", "memmove", "mempcpy", "memset", "memcmp", "strcpy", "stpcpy", "strncpy",
                                 "strcat", "strncat", "sprintf", "snprintf"}) {
        flags.push_back(fmt::format("-fno-builtin-{}", function));
    }
    return flags;
}

// gcc keeps a check's operands in registers that the function must then save above its variables. Without those it has
// frames much like an ordinary build's, so a recursion fits the same stack and an overflow hits the same neighbour.
Words flags_for_plain_frames(const Words& flags, bool is_32_bit) {
    const auto is_unusual = [](const std::string& flag) {
        return flag == "-m32" || (flag.starts_with("-O") && flag != "-O0");
    };
    if (is_32_bit || std::ranges::any_of(flags, is_unusual)) return {};
    return {"-ffixed-rbx", "-ffixed-r12", "-ffixed-r13", "-ffixed-r14", "-ffixed-r15"};
}

// Those that change what the source means. clang would refuse many of gcc's others.
Words flags_for_reading(const Words& flags, bool is_cpp) {
    Words kept = {"-Wno-everything"};
    for (size_t index = 0; index < flags.size(); index++) {
        const std::string& flag = flags[index];
        const bool takes_word =
            contains(Words{"-D", "-U", "-I", "-include", "-isystem", "-iquote", "-idirafter"}, flag);
        const bool is_standard = flag.starts_with("-std=") && (flag.find("++") != std::string::npos) == is_cpp;
        if (takes_word || is_standard ||
            starts_with_one_of(flag, {"-D", "-U", "-I", "-O", "-m32", "-ansi", "-isystem", "-iquote", "-fshort-",
                                      "-fsigned-char", "-funsigned-char", "-fpack-struct", "-fms-extensions"})) {
            kept.push_back(flag);
        }
        if (takes_word && index + 1 < flags.size()) kept.push_back(flags[++index]);
    }
    return kept;
}

// clang works in a process of its own, beside the compiler. A source that makes it crash then costs only the notes.
class NoteProcess {
public:
    // `gcc_version` is empty if the compiler is clang.
    NoteProcess(const Words& sources, const Words& flags, const std::string& gcc_version, bool is_32_bit,
                fs::path result)
        : sources_(sources), result_(std::move(result)), process_(fork()) {
        if (process_ != 0) return;
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        ProgramNotes notes;
        for (const std::string& source : sources) {
            const bool is_cpp = is_cpp_source(source);
            Words reading = gcc_version.empty() ? Words() : flags_to_pass_for_gcc(gcc_version, is_cpp);
            extend(reading, flags_for_reading(flags, is_cpp));
            try {
                take_notes(source, {is_32_bit, is_cpp, reading}, notes);
            } catch (const Error& error) {
                notes.unread[source] = error.what();
            }
        }
        write_file(result_, encode(notes));
        _exit(0);
    }

    NoteProcess(const NoteProcess&) = delete;
    NoteProcess& operator=(const NoteProcess&) = delete;
    ~NoteProcess() { wait(); }

    ProgramNotes finish() {
        constexpr u64 size_limit = u64{1} << 30;
        wait();
        if (fs::exists(result_)) return decode_notes(read_file(result_, size_limit)).value();
        ProgramNotes none;
        for (const std::string& source : sources_) {
            none.unread[source] = tr("clang did not finish");
        }
        return none;
    }

private:
    void wait() {
        if (process_ > 0) waitpid(std::exchange(process_, 0), nullptr, 0);
    }

    Words sources_;
    fs::path result_;
    pid_t process_;
};

// The marks of atomic operations are macros, which a few good sources cannot take. Those still get their checks.
bool try_with_marks(Program& program, const CompileOptions& options, const Words& checks, const Words& marks) {
    Words both = checks;
    extend(both, marks);
    return try_compiling(program, options, both) || try_compiling(program, options, checks);
}

}  // namespace

void compile_with_checks(Program& program, const CompileOptions& options) {
    const Words sources = filtered(program.sources, is_c_or_cpp);
    if (sources.empty()) return compile_program(program, options);
    const Words compiler = chosen_compiler(std::ranges::any_of(sources, is_cpp_source));
    Words flags(compiler.begin() + 1, compiler.end());
    extend(flags, options.flags);

    const TemporaryFolder folder;
    const bool by_clang = ask(compiler, "--version").find("clang") != std::string::npos;
    const std::string gcc_version = by_clang ? "" : std::string(trim(ask(compiler, "-dumpfullversion")));
    NoteProcess reader(sources, flags, gcc_version, options.is_32_bit, folder.path() / "read");
    const bool has_own_checks =
        std::ranges::any_of(flags, [](const std::string& flag) { return flag.starts_with("-fsanitize="); });
    const Words checks = has_own_checks ? Words() : flags_for_checks(by_clang, flags, folder.path());
    const Words layout = by_clang ? Words() : flags_for_plain_frames(flags, options.is_32_bit);
    const Words marks = races::flags_for_atomic_marks(folder.path());
    Words both = checks;
    extend(both, layout);
    bool has_checks = !has_own_checks && try_with_marks(program, options, both, marks);

    // Assembly code may use the registers that were kept from the compiler, which must then save them.
    ProgramNotes notes = reader.finish();
    if (!has_own_checks && !layout.empty() && (notes.has_assembly || !notes.unread.empty())) {
        CompileOptions again = options;
        again.is_quiet |= has_checks;
        has_checks = try_with_marks(program, again, checks, marks);
    }
    if (!has_checks) compile_program(program, options);

    notes.has_compiled_checks = has_checks;
    write_file(folder.path() / "notes", encode(notes));
    const std::string section = fmt::format("{}={}", notes_section, (folder.path() / "notes").string());
    const SubprocessResult added = run_subprocess({.arguments = {"objcopy", "--add-section", section, program.path}});
    if (added.status != 0)
        throw Error(added.errors + tr("{}: objcopy could not add the checker's notes", program.name));
}

}  // namespace cutaway::check
