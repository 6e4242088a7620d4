#include "courses/heap/allocator.h"

#include <bit>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "courses/heap/presets.h"

namespace cutaway::heap {
namespace {

constexpr u64 largest_source = 16 << 20;
constexpr u64 largest_heap = 1 << 30;
constexpr u64 largest_alignment = 64;

// In 64 bits the heap is far above 4G, as the lab's is, so a pointer that is cut to four bytes leads nowhere.
constexpr VirtAddr narrow_heap{0x5000'0000};
constexpr VirtAddr wide_heap{0x6000'5000'0000};

struct BuiltIn {
    std::string_view name;
    std::string_view file;
    std::string_view flag;
};

constexpr auto built_ins = std::to_array<BuiltIn>({{"implicit", "implicit.c", "-DFIT=FIRST_FIT"},
                                                   {"implicit-next", "implicit.c", "-DFIT=NEXT_FIT"},
                                                   {"implicit-best", "implicit.c", "-DFIT=BEST_FIT"},
                                                   {"explicit", "explicit.c"},
                                                   {"segregated", "segregated.c"},
                                                   {"buddy", "buddy.c"},
                                                   {"red-black", "red-black.c"},
                                                   {"best", "best.c"}});

// The identifiers of C source, outside its comments and literals.
std::vector<std::string_view> identifiers_of(std::string_view source) {
    std::vector<std::string_view> identifiers;
    while (!source.empty()) {
        const std::string_view piece = source.substr(0, length_of_c_piece(source));
        if (is_word_character(piece[0])) identifiers.push_back(piece);
        source.remove_prefix(piece.size());
    }
    return identifiers;
}

std::string as_c_string(std::string_view text) {
    std::string literal = "\"";
    for (const u8 byte : text) {
        const bool is_plain = byte >= ' ' && byte != '"' && byte != '\\' && byte != '?';
        literal += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
    }
    return literal + '"';
}

std::string read_source(const std::string& name) {
    std::error_code failure;
    if (!name.ends_with(".c") && !fs::is_regular_file(name, failure)) {
        throw Error(
            tr("{}: an allocator is a C file, or one of {}", printable(name), join(built_in_allocators(), ", ")));
    }
    return std::string(without_byte_order_mark(read_file(name, largest_source)));
}

void choose_rules(Allocator& allocator, bool is_built_in) {
    const BuildOptions& options = allocator.options;
    const bool has_small_heap = allocator.family == Family::Classic && !is_built_in;
    allocator.alignment = options.alignment != 0 ? options.alignment : allocator.family == Family::Modern ? 16 : 8;
    allocator.heap_limit = options.heap_limit != 0 ? options.heap_limit : (has_small_heap ? 20 : 100) << 20;
    allocator.heap_start = options.compiler.is_32_bit ? narrow_heap : wide_heap;
    if (!std::has_single_bit(allocator.alignment) || allocator.alignment > largest_alignment) {
        throw Error(tr("--align must be a power of two, up to {}", largest_alignment));
    }
    if (allocator.heap_limit > largest_heap)
        throw Error(tr("--heap-limit must be at most {}", format_size(largest_heap)));
}

}  // namespace

Family guess_family(std::string_view source) {
    const std::vector<std::string_view> words = identifiers_of(source);
    const auto has = [&](std::initializer_list<std::string_view> phrase) {
        return !std::ranges::search(words, phrase).empty();
    };
    if (has({"bool", "mm_init"}) || has({"_Bool", "mm_init"})) return Family::Modern;
    if (has({"team_t"})) return Family::Classic;
    const bool has_its_checker = has({"void", "mm_checkheap", "int"}) && !has({"static", "void", "mm_checkheap"});
    return has({"DRIVER"}) || has_its_checker ? Family::Middle : Family::Classic;
}

std::vector<std::string_view> built_in_allocators() {
    return transformed(built_ins, &BuiltIn::name);
}

Allocator build_allocator(const std::string& name, const BuildOptions& options) {
    Allocator allocator{.name = name, .options = options, .sources = std::make_shared<TemporaryFolder>()};
    const fs::path folder = allocator.sources->path();
    const auto unpack = [&](std::string_view part) {
        for (const EmbeddedFile& file : files_in(part)) {
            write_file(folder / file.name, file.content);
        }
    };
    unpack("driver");

    const auto* built_in = std::ranges::find(built_ins, name, &BuiltIn::name);
    const bool is_built_in = built_in != built_ins.end();
    const fs::path source = folder / (is_built_in ? built_in->file : "mm.c");
    // Without tail calls, a store within memcpy can always be traced to a line of the allocator.
    std::vector<std::string> flags = {"-O2", "-fno-optimize-sibling-calls", "-static", "-fno-pie", "-no-pie", "-iquote",
                                      folder};
    if (is_built_in) {
        unpack("allocators");
        if (!built_in->flag.empty()) flags.emplace_back(built_in->flag);
    } else {
        // A copy is compiled, so that it finds our headers before those beside it. #line keeps its own name on it.
        const std::string text = read_source(name);
        write_file(source, fmt::format("#line 1 {}\n{}\n", as_c_string(name), text));
        allocator.family = options.family.value_or(guess_family(text));
        flags.insert(flags.end(), {"-iquote", fs::absolute(name).parent_path()});
    }
    choose_rules(allocator, is_built_in);
    if (is_built_in) flags.push_back(fmt::format("-DALIGNMENT={}", std::max<u64>(allocator.alignment, 8)));
    flags.insert(flags.end(), {"-DDRIVER", fmt::format("-DMM_FAMILY={}", static_cast<int>(allocator.family)),
                               fmt::format("-DMM_HEAP_START={}", allocator.heap_start.value),
                               fmt::format("-DMM_HEAP_LIMIT={}", allocator.heap_limit)});

    CompileOptions compiler = options.compiler;
    compiler.flags.insert(compiler.flags.begin(), flags.begin(), flags.end());
    allocator.program = {.name = name, .sources = {source, folder / "driver.c"}};
    compile_program(allocator.program, compiler);
    return allocator;
}

}  // namespace cutaway::heap
