#include "courses/cache/csim.h"

#include "base/messages.h"
#include "base/text.h"
#include "hardware/miss_classifier.h"

namespace cutaway::cachelab {
namespace {

std::string as_written(const Reference& reference) {
    return fmt::format("{} {:x},{}", static_cast<char>(reference.kind), reference.address, reference.size);
}

void replay_verbosely(LabCache& cache, const Reference& reference, bool splits, std::FILE* out) {
    std::string line = as_written(reference) + ' ';
    cache.replay(reference, splits, [&line](const AccessOutcome& outcome) {
        line += outcome.hits ? "hit " : "miss ";
        if (outcome.victim.state != Cache::State::Empty) line += "eviction ";
    });
    fmt::print(out, "{}\n", line);
}

class Explainer {
public:
    Explainer(const Geometry& geometry, std::FILE* out)
        : geometry_(geometry), classifier_(geometry.lines()), out_(out), style_(Style::of(out)) {
        fmt::print(out, "{}\n\n",
                   tr("Sets: {}. Lines in a set: {}. Bytes in a line: {}.", geometry.sets, geometry.ways,
                      geometry.line_size()));
        print_row({tr("access"), tr("tag"), tr("set"), tr("offset"), tr("result"), tr("evicts")});
    }

    void replay(LabCache& cache, const Reference& reference, bool splits) {
        std::string access = as_written(reference);
        cache.replay(reference, splits, [&](const AccessOutcome& outcome) {
            const u64 block = outcome.address >> geometry_.line_bits;
            const auto kind = static_cast<size_t>(classifier_.observe(block));
            misses_[kind] += outcome.hits ? 0 : 1;
            print_row({access, format_hex(block / geometry_.sets), std::to_string(block % geometry_.sets),
                       std::to_string(outcome.address % geometry_.line_size()),
                       outcome.hits ? style_.good(tr("hit")) : style_.bad(tr(miss_names[kind])),
                       describe(outcome.victim)});
            access.clear();
        });
        if (!access.empty())
            print_row(
                {access, "", "", "", reference.kind == Reference::Kind::CopyBack ? tr("copy back") : tr("invalidate")});
    }

    void finish() const {
        fmt::print(out_, "\n{}\n",
                   tr("Misses: {} cold, {} conflict, {} capacity.", misses_[0], misses_[1], misses_[2]));
    }

private:
    // In the order of MissKind.
    static constexpr std::array miss_names = {tr_later("cold miss"), tr_later("conflict miss"),
                                              tr_later("capacity miss")};
    static constexpr std::array<size_t, 6> widths = {19, 14, 6, 8, 15, 0};

    std::string describe(const Cache::Line& victim) const {
        if (victim.state == Cache::State::Empty) return "";
        const std::string tag = format_hex(victim.block / geometry_.sets);
        const std::string address = format_hex(victim.block << geometry_.line_bits);
        return victim.state == Cache::State::Dirty ? tr("tag {} (at {}), dirty", tag, address)
                                                   : tr("tag {} (at {})", tag, address);
    }

    void print_row(const std::array<std::string, widths.size()>& cells) const {
        std::string row;
        for (size_t i = 0; i < cells.size(); i++) {
            const size_t width = display_width(cells[i]);
            row += cells[i] + std::string(std::max(widths[i], width + 1) - width, ' ');
        }
        fmt::print(out_, "{}\n", row.substr(0, row.find_last_not_of(' ') + 1));
    }

    Geometry geometry_;
    MissClassifier classifier_;
    std::array<u64, miss_names.size()> misses_{};
    std::FILE* out_;
    Style style_;
};

}  // namespace

std::string CsimResult::summary() const {
    std::string line = fmt::format("hits:{} misses:{} evictions:{}", counts.hits, counts.misses, counts.evictions);
    if (reports_dirty_bytes) {
        line += fmt::format(" dirty_bytes_in_cache:{} dirty_bytes_evicted:{}", counts.dirty_bytes_in_cache,
                            counts.dirty_bytes_evicted);
    }
    return line + '\n';
}

std::string CsimResult::results_file() const {
    std::string line = fmt::format("{} {} {}", counts.hits, counts.misses, counts.evictions);
    if (reports_dirty_bytes) line += fmt::format(" {} {}", counts.dirty_bytes_in_cache, counts.dirty_bytes_evicted);
    return line + '\n';
}

CsimResult run_csim(TraceReader& trace, const Geometry& geometry, Commentary commentary, std::FILE* out) {
    LabCache cache(geometry);
    std::optional<Explainer> explainer;
    if (commentary == Commentary::Explained) explainer.emplace(geometry, out);
    const bool splits = trace.splits_accesses();
    for (std::span<const Reference> batch = trace.next(); !batch.empty(); batch = trace.next()) {
        if (commentary == Commentary::None) {
            cache.replay(batch, splits);
            continue;
        }
        for (const Reference& reference : batch) {
            if (explainer) {
                explainer->replay(cache, reference, splits);
            } else {
                replay_verbosely(cache, reference, splits, out);
            }
        }
    }
    if (explainer) explainer->finish();
    return {geometry, cache.counts(), trace.format() == TraceFormat::Cmu};
}

}  // namespace cutaway::cachelab
