#include "courses/heap/presets.h"

#include <utility>

#include "base/random.h"
#include "courses/heap/trace.h"

namespace cutaway::heap {
namespace {

class Recipe {
public:
    i64 allocate(u64 size) {
        requests_.push_back({Request::Kind::Allocate, next_id_, size});
        return next_id_++;
    }
    void resize(i64 id, u64 size) { requests_.push_back({Request::Kind::Resize, id, size}); }
    void free(i64 id) { requests_.push_back({Request::Kind::Free, id}); }

    void free(const std::vector<i64>& ids) {
        for (const i64 id : ids) {
            free(id);
        }
    }

    std::string text() const { return format_trace(requests_); }

private:
    std::vector<Request> requests_;
    i64 next_id_ = 0;
};

// Two blocks are freed, and then one is wanted that is as large as both.
std::string merging(unsigned rounds, u64 size) {
    Recipe recipe;
    for (unsigned round = 0; round < rounds; round++) {
        recipe.free({recipe.allocate(size), recipe.allocate(size)});
        recipe.free(recipe.allocate(2 * size));
    }
    return recipe.text();
}

// Any size up to the largest. Each block dies at a random time between its birth and the end.
std::string random_sizes(unsigned blocks, u64 largest, u64 seed) {
    Random random(seed);
    Recipe recipe;
    std::vector<std::vector<i64>> deaths(blocks);
    for (unsigned now = 0; now < blocks; now++) {
        const i64 id = recipe.allocate(1 + random.below(largest));
        deaths[now + random.below(blocks - now)].push_back(id);
        recipe.free(deaths[now]);
    }
    return recipe.text();
}

// Small and large blocks by turns. The large ones are freed, and larger ones wanted, which fit in no single hole.
std::string alternating(unsigned pairs, u64 small, u64 large) {
    Recipe recipe;
    std::vector<i64> kept;
    std::vector<i64> passing;
    for (unsigned pair = 0; pair < pairs; pair++) {
        kept.push_back(recipe.allocate(small));
        passing.push_back(recipe.allocate(large));
    }
    recipe.free(passing);
    for (unsigned pair = 0; pair < pairs; pair++) {
        kept.push_back(recipe.allocate(small + large));
    }
    recipe.free(kept);
    return recipe.text();
}

// One block grows step by step, while short-lived small ones get in its way.
std::string growing(unsigned steps, u64 first_size, u64 step_size, u64 small) {
    Recipe recipe;
    const i64 grower = recipe.allocate(first_size);
    i64 other = recipe.allocate(small);
    for (unsigned step = 1; step <= steps; step++) {
        recipe.resize(grower, first_size + step * step_size);
        recipe.free(std::exchange(other, recipe.allocate(small)));
    }
    recipe.free({grower, other});
    return recipe.text();
}

}  // namespace

std::vector<EmbeddedFile> files_in(std::string_view folder) {
    std::vector<EmbeddedFile> files;
    for (const EmbeddedFile& file : heap_files()) {
        const size_t slash = file.name.find('/');
        if (file.name.substr(0, slash) == folder) files.push_back({file.name.substr(slash + 1), file.content});
    }
    return files;
}

std::vector<TraceFile> default_traces() {
    std::vector<TraceFile> traces;
    for (const EmbeddedFile& file : files_in("traces")) {
        traces.push_back({std::string(file.name.substr(0, file.name.rfind('.'))), std::string(file.content)});
    }
    traces.insert(traces.end(), {{"merging", merging(2000, 3999)},
                                 {"random-1", random_sizes(2500, 32'000, 1)},
                                 {"random-2", random_sizes(2500, 20'000, 2)},
                                 {"alternating-1", alternating(1000, 72, 424)},
                                 {"alternating-2", alternating(4000, 24, 104)},
                                 {"growing-1", growing(4000, 600, 100, 120)},
                                 {"growing-2", growing(4000, 3500, 7, 20)}});
    return traces;
}

}  // namespace cutaway::heap
