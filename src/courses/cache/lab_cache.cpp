#include "courses/cache/lab_cache.h"

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway::cachelab {
namespace {

constexpr unsigned most_line_count_bits = 24;
constexpr u64 most_lines = u64{1} << most_line_count_bits;

[[noreturn]] void refuse_size() {
    throw Error(tr("the cache has more than the limit of {} lines", format_count(most_lines)));
}

Geometry checked(u64 sets, u64 ways, unsigned line_bits) {
    if (ways == 0) throw Error(tr("a set needs at least one line"));
    if (sets > most_lines / ways) refuse_size();
    return {sets, static_cast<u32>(ways), line_bits};
}

}  // namespace

Geometry Geometry::from_bits(u64 set_bits, u64 ways, u64 line_bits) {
    if (set_bits > most_line_count_bits) refuse_size();
    if (line_bits > 63 || set_bits + line_bits > 64) throw Error(tr("b must be below 64, and s + b at most 64"));
    return checked(u64{1} << set_bits, ways, line_bits);
}

Geometry Geometry::from_sizes(u64 size, u64 ways, u64 line) {
    if (!std::has_single_bit(line)) throw Error(tr("the line size {} is not a power of two", line));
    if (ways != 0 && (size == 0 || size % line != 0 || size / line % ways != 0)) {
        throw Error(tr("the size {} is not a multiple of ways times line ({} × {})", size, ways, line));
    }
    return checked(ways == 0 ? 0 : size / line / ways, ways, std::countr_zero(line));
}

u64 maintain(Cache& cache, unsigned line_bits, const Reference& reference) {
    const bool invalidates = reference.kind == Reference::Kind::Invalidate;
    u64 copied = 0;
    const auto copy_back = [&](Cache::Line* line) {
        if (line == nullptr || line->state != Cache::State::Dirty) return;
        line->state = Cache::State::Clean;
        copied++;
    };
    if (reference.size != 0) {
        const u64 first = reference.address >> line_bits;
        for (u64 i = 0; i <= (reference.last_byte() >> line_bits) - first; i++) {
            invalidates ? cache.invalidate(first + i) : copy_back(cache.find(first + i));
        }
    } else if (invalidates) {
        cache.invalidate_all();
    } else {
        for (Cache::Line& line : cache.all_lines()) {
            copy_back(&line);
        }
    }
    return copied;
}

Counts LabCache::counts() const {
    Counts counts = counts_;
    const u64 dirty = std::ranges::count(lines_.all_lines(), Cache::State::Dirty, &Cache::Line::state);
    counts.dirty_bytes_in_cache = dirty * geometry_.line_size();
    return counts;
}

void LabCache::replay(std::span<const Reference> references, bool splits) {
    for (const Reference& reference : references) {
        replay(reference, splits, [](const AccessOutcome&) {});
    }
}

}  // namespace cutaway::cachelab
