#include "lenses/cores/speed_up_curve.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "report/svg.h"

namespace cutaway {
namespace {

using Point = SpeedUpCurve::Point;

double highest_speed_up(const SpeedUpCurve& curve) {
    double highest = curve.ideal_speed_up(curve.points.back());
    for (const Point& point : curve.points) {
        highest = std::max(highest, curve.speed_up(point));
    }
    return highest;
}

std::vector<std::string> remark_on(const SpeedUpCurve& curve) {
    std::vector<std::string> sentences;
    if (curve.points[0].cores != 1)
        sentences.push_back(tr("The speed-ups are over the run on {} cores.", curve.points[0].cores));
    for (const Point& point : curve.points) {
        if (point.status == 0) continue;
        sentences.push_back(tr("With --cores {} it ended with status {}, so it may not have done all its work.",
                               point.cores, point.status));
    }
    sentences.push_back(curve.has_same_outputs() ? tr("Their standard output was the same.")
                                                 : tr("Their standard output differed."));
    return sentences;
}

// Both axes are linear, so that the ideal is a straight line.
class CurvePlot {
public:
    explicit CurvePlot(const SpeedUpCurve& curve) : curve_(curve), top_value_(std::ceil(highest_speed_up(curve))) {}

    std::string draw() {
        draw_axes();
        draw_ideal();
        draw_points();
        return svg::document({right + 70, bottom + 60}, svg_);
    }

private:
    static constexpr double left = 60, right = 560, top = 50, bottom = 370;

    svg::Point place(u32 cores, double speed_up) const {
        return {left + (right - left) * cores / curve_.points.back().cores,
                bottom - (bottom - top) * speed_up / top_value_};
    }

    void draw_axes() {
        constexpr double most_grid_lines = 8;
        svg_ += svg::text({left - 40, top - 24}, tr("Speed-up of {}", printable(curve_.program)));
        svg_ += svg::text({(left + right) / 2, bottom + 45}, tr("Cores"), R"(text-anchor="middle")");
        const auto step = static_cast<u32>(std::ceil(top_value_ / most_grid_lines));
        for (u32 value = 0; value <= top_value_; value += step) {
            const double y = place(0, value).y;
            svg_ += svg::polyline({{left, y}, {right, y}}, value == 0 ? R"(stroke="#444")" : R"(stroke="#ddd")");
            svg_ += svg::text({left - 8, y + 4}, std::to_string(value), R"(text-anchor="end")");
        }
    }

    void draw_ideal() {
        const Point& last = curve_.points.back();
        const svg::Point end = place(last.cores, curve_.ideal_speed_up(last));
        svg_ += svg::polyline({place(0, 0), end}, R"(stroke="#888" stroke-dasharray="6 4")");
        svg_ += svg::text({end.x + 8, end.y - 6}, tr("ideal"), R"(fill="#666")");
    }

    // A point that is too near the last one with a label gets none.
    void draw_points() {
        constexpr double least_gap = 26;
        std::vector<svg::Point> line;
        double last_label = 0;
        for (const Point& point : curve_.points) {
            const svg::Point at = line.emplace_back(place(point.cores, curve_.speed_up(point)));
            const std::string value = fmt::format("{:.2f}", curve_.speed_up(point));
            svg_ += svg::element("circle", fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="4" fill="#0072b2")", at.x, at.y),
                                 svg::element("title", "", value));
            if (at.x - last_label < least_gap) continue;
            last_label = at.x;
            svg_ += svg::text({at.x, bottom + 20}, std::to_string(point.cores), R"(text-anchor="middle")");
            svg_ += svg::text({at.x + 6, std::min(at.y + 17, bottom - 4)}, value, R"(fill="#0072b2")");
        }
        svg_ += svg::polyline(line, R"(stroke="#0072b2" stroke-width="2")");
    }

    const SpeedUpCurve& curve_;
    double top_value_;
    std::string svg_;
};

}  // namespace

double SpeedUpCurve::speed_up(const Point& point) const {
    return static_cast<double>(points[0].elapsed_cycles) / static_cast<double>(std::max<u64>(point.elapsed_cycles, 1));
}

double SpeedUpCurve::ideal_speed_up(const Point& point) const {
    return static_cast<double>(point.cores) / points[0].cores;
}

bool SpeedUpCurve::has_same_outputs() const {
    return std::ranges::count(points, points[0].output_hash, &Point::output_hash) == std::ssize(points);
}

int SpeedUpCurve::first_failure() const {
    const auto failed = std::ranges::find_if(points, [](const Point& point) { return point.status != 0; });
    return failed != points.end() ? failed->status : 0;
}

std::string render(const SpeedUpCurve& curve, const TextOptions& options) {
    constexpr double cells = 24;
    const Style& style = options.style;
    const auto cells_for = [&](double value) {
        return static_cast<size_t>(std::lround(cells * value / highest_speed_up(curve)));
    };
    Table table({{tr("cores"), Align::Right},
                 {tr("elapsed cycles"), Align::Right},
                 {tr("speed-up"), Align::Right},
                 {tr("efficiency"), Align::Right},
                 {tr("█gained ░ideal")}});
    for (const Point& point : curve.points) {
        const double gained = curve.speed_up(point);
        const double ideal = curve.ideal_speed_up(point);
        table.add_row({std::to_string(point.cores), format_count(point.elapsed_cycles), fmt::format("{:.2f}", gained),
                       fmt::format("{:.0f}%", 100 * gained / ideal),
                       style.note(repeat("█", cells_for(gained))) +
                           style.faint(repeat("░", cells_for(std::max(ideal, gained)) - cells_for(gained)))});
    }
    return table.render(style) + show_paragraph(" ", join(remark_on(curve), " "), options.width);
}

std::string to_svg(const SpeedUpCurve& curve) {
    return CurvePlot(curve).draw();
}

Json to_json(const SpeedUpCurve& curve) {
    const auto describe = [&](const Point& point) {
        return Json{{"cores", point.cores},
                    {"elapsed_cycles", point.elapsed_cycles},
                    {"cycles", point.cycles},
                    {"coherence_misses", point.coherence_misses},
                    {"speed_up", curve.speed_up(point)},
                    {"efficiency", curve.speed_up(point) / curve.ideal_speed_up(point)},
                    {"status", point.status}};
    };
    return {{"program", curve.program},
            {"runs", transformed(curve.points, describe)},
            {"same_output", curve.has_same_outputs()}};
}

}  // namespace cutaway
