// The Cache Lab's second part: runs a student's trans.c on the machine, and counts its misses as the lab does.
#pragma once

#include "base/json.h"
#include "courses/cache/lab_cache.h"
#include "inspect/diagnose.h"

namespace cutaway::cachelab {

constexpr u32 longest_side = 256;

struct MatrixShape {
    u32 columns = 0;  // of A; the lab's M
    u32 rows = 0;     // N

    bool operator==(const MatrixShape&) const = default;
};

struct Element {
    char matrix = '?';  // 'A', 'B', or '?' for any other memory
    u32 row = 0;
    u32 column = 0;
};

struct ElementMiss {
    Element element;
    u64 set = 0;
    u32 line = 0;                       // of the source; 0 if it is not known
    std::optional<Element> evicted_by;  // none if its block has not been in the cache before
};

// One function on one shape.
struct Trial {
    enum class Verdict : u8 { Correct, Wrong, Crashed, Unfinished };

    u32 function = 0;
    MatrixShape shape;
    Verdict verdict = Verdict::Correct;
    std::optional<Element> first_wrong;
    std::vector<Diagnostic> diagnostics;
    bool writes_a = false;
    Counts counts;                    // with the harness's own accesses
    std::vector<ElementMiss> misses;  // of A and B, in order; only the first quarter of a million
    double points = 0;
    double most_points = 0;  // 0 for what the lab does not grade
};

struct TransposeOptions {
    Geometry geometry = {32, 1, 5};
    std::optional<MatrixShape> shape;  // without it, the three that the lab grades
    std::optional<u32> function;       // the one to look into; without it, the submission
};

struct TransposeResult {
    std::string file;
    Geometry geometry;
    std::vector<std::string> descriptions;  // of the registered functions
    u32 function = 0;
    std::vector<Trial> trials;

    bool is_correct() const;  // of that function
};

// Throws an Error if the file does not compile, or has no such function.
TransposeResult score_transpose(const std::string& file, const TransposeOptions& options);

std::string render(const TransposeResult& result, const Style& style);
Json to_json(const TransposeResult& result);

}  // namespace cutaway::cachelab
