#include "courses/cache/sweep.h"

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "report/svg.h"

namespace cutaway::cachelab {
namespace {

constexpr size_t most_sizes = 32;
constexpr u64 most_lines_together = 1 << 25;

class Plot {
public:
    explicit Plot(const SweepResult& result) : result_(result) {
        double highest = 0;
        for (const SweepSeries& series : result.series) {
            for (const std::optional<Counts>& counts : series.counts) {
                if (counts) highest = std::max(highest, 100 * counts->miss_rate());
            }
        }
        // The least round step of which `grid_steps` reach the highest point.
        for (const double step : {0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0}) {
            percent_per_step_ = step;
            if (step * grid_steps >= highest) break;
        }
    }

    std::string draw() {
        const double height = std::max(bottom + 60, top + legend_spacing * static_cast<double>(result_.series.size()));
        draw_axes();
        for (size_t i = 0; i < result_.series.size(); i++) {
            draw_series(i);
        }
        return svg::document({right + 220, height}, svg_);
    }

private:
    static constexpr double left = 70, right = 590, top = 50, bottom = 370, legend_spacing = 20;
    static constexpr int grid_steps = 5;

    // Sizes are on a logarithmic scale.
    double x_of(u64 size) const {
        const double span = std::log2(result_.sizes.back()) - std::log2(result_.sizes.front());
        const double fraction = span == 0 ? 0.5 : (std::log2(size) - std::log2(result_.sizes.front())) / span;
        return left + 20 + fraction * (right - left - 40);
    }

    double y_of(double percent) const { return bottom - percent / (percent_per_step_ * grid_steps) * (bottom - top); }

    void add_text(double x, double y, std::string_view anchor, const std::string& text) {
        svg_ += svg::text({x, y}, text, fmt::format(R"(text-anchor="{}")", anchor));
    }

    void draw_axes() {
        add_text(left - 45, top - 22, "start", tr("Miss rate"));
        add_text((left + right) / 2, bottom + 45, "middle", tr("Cache size in bytes"));
        for (int step = 0; step <= grid_steps; step++) {
            const double y = y_of(step * percent_per_step_);
            svg_ += svg::polyline({{left, y}, {right, y}}, step == 0 ? R"(stroke="#444")" : R"(stroke="#ddd")");
            add_text(left - 8, y + 4, "end", fmt::format("{:g}%", step * percent_per_step_));
        }
        for (const u64 size : result_.sizes) {
            add_text(x_of(size), bottom + 20, "middle", format_size(size));
        }
    }

    // The colours stay apart for colour-blind readers. When they run out, the dashes change.
    void draw_series(size_t index) {
        constexpr std::array colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                        "#e69f00", "#56b4e9", "#000",    "#888"};
        constexpr std::array dashes = {"none", "8 4", "2 3", "8 3 2 3"};
        static_assert(colours.size() * dashes.size() == most_sweep_series);
        const SweepSeries& series = result_.series[index];
        const char* colour = colours[index % colours.size()];
        const std::string stroke = fmt::format(R"(stroke="{}" stroke-width="2" stroke-dasharray="{}")", colour,
                                               dashes[index / colours.size()]);
        std::vector<svg::Point> points;
        for (size_t i = 0; i < result_.sizes.size(); i++) {
            if (!series.counts[i]) continue;
            const double percent = 100 * series.counts[i]->miss_rate();
            const svg::Point at = points.emplace_back(svg::Point{x_of(result_.sizes[i]), y_of(percent)});
            svg_ +=
                svg::element("circle", fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="3" fill="{}")", at.x, at.y, colour),
                             fmt::format("<title>{:.2f}%</title>", percent));
        }
        svg_ += svg::polyline(points, stroke);
        const double y = top + legend_spacing * static_cast<double>(index);
        svg_ += svg::polyline({{right + 20, y}, {right + 50, y}}, stroke);
        add_text(right + 58, y + 4, "start", tr("{}-way, {}-byte lines", series.ways, series.line));
    }

    const SweepResult& result_;
    double percent_per_step_ = 0;
    std::string svg_;
};

}  // namespace

SweepResult sweep(TraceReader& trace, const SweepOptions& options) {
    const std::set<u64> sizes(options.sizes.begin(), options.sizes.end());
    if (sizes.size() > most_sizes || options.ways.size() * options.lines.size() > most_sweep_series) {
        throw Error(tr("a sweep takes at most {} sizes, and {} pairs of ways and line", most_sizes, most_sweep_series));
    }
    SweepResult result{{sizes.begin(), sizes.end()}};
    std::vector<std::optional<LabCache>> caches;  // series after series
    u64 lines_together = 0;
    for (const u64 line : options.lines) {
        for (const u64 ways : options.ways) {
            result.series.push_back({ways, line});
            for (const u64 size : sizes) {
                std::optional<LabCache>& cache = caches.emplace_back();
                if (size % line != 0 || size / line % ways != 0) continue;
                lines_together += size / line;
                if (lines_together > most_lines_together) {
                    throw Error(tr("the caches together have more than the limit of {} lines",
                                   format_count(most_lines_together)));
                }
                cache.emplace(Geometry::from_sizes(size, ways, line));
            }
        }
    }
    if (lines_together == 0) throw Error(tr("none of the sizes is a multiple of ways times line"));

    for (std::span<const Reference> batch = trace.next(); !batch.empty(); batch = trace.next()) {
        for (std::optional<LabCache>& cache : caches) {
            if (cache) cache->replay(batch, trace.splits_accesses());
        }
    }
    for (size_t i = 0; i < caches.size(); i++) {
        result.series[i / sizes.size()].counts.push_back(caches[i] ? std::optional(caches[i]->counts()) : std::nullopt);
    }
    return result;
}

std::string plot_as_svg(const SweepResult& result) {
    return Plot(result).draw();
}

}  // namespace cutaway::cachelab
