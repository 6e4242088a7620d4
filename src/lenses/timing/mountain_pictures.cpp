
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/messages.h"
#include "base/text.h"
#include "lenses/timing/mountain.h"
#include "lenses/timing/timing_report.h"
#include "report/svg.h"

namespace cutaway::timing {
namespace {

struct Colour {
    int terminal;  // of the 256
    const char* svg;
};

// From dark to light, which reads the same in colour blindness.
constexpr auto palette = std::to_array<Colour>({{53, "#46145f"},
                                                {60, "#433e85"},
                                                {24, "#35608d"},
                                                {30, "#287d8e"},
                                                {36, "#1f9a8a"},
                                                {71, "#3cb875"},
                                                {149, "#8ed645"},
                                                {220, "#f5e224"}});

// Each step down the palette is a factor of 1.6, so the foothills differ as well as the peaks.
size_t shade_of(double height, double peak) {
    const double steps = std::floor(std::log(peak / height) / std::log(1.6));
    return palette.size() - 1 - static_cast<size_t>(std::clamp<double>(steps, 0, palette.size() - 1));
}

std::string title_of(const Mountain& mountain) {
    return tr("The memory mountain of {}: bytes read in a cycle", printable(mountain.machine));
}

// Draws the surface from above one corner. Sizes grow to the right and strides to the left, both towards the viewer.
class SurfacePlot {
public:
    explicit SurfacePlot(const Mountain& mountain)
        : rows_(mountain.rows),
          last_row_(static_cast<double>(rows_.size() - 1)),
          last_column_(static_cast<double>(rows_[0].bytes_per_cycle.size() - 1)),
          peak_(mountain.peak()) {
        label({450, 30}, title_of(mountain), R"(font-size="18")");
    }

    std::string write() {
        draw_walls();
        draw_surface();
        label_axes();
        label_ridges();
        return svg::document({.width = 900, .height = 680, .fills_window = true},
                             svg::element("g", R"(text-anchor="middle")", text_));
    }

private:
    using Point = svg::Point;

    Point project(double row, double column, double height) const {
        const double right = row / last_row_;
        const double left = column / last_column_;
        return {390 + 440 * right - 320 * left, 340 + 130 * right + 150 * left - 270 * height / peak_};
    }

    Point on_surface(size_t row, size_t column) const {
        return project(static_cast<double>(row), static_cast<double>(column), rows_[row].bytes_per_cycle[column]);
    }

    void label(Point at, std::string_view words, std::string_view attributes = "") {
        text_ += svg::text(at, words, attributes);
    }

    void draw_walls() {
        const double step = std::exp2(std::floor(std::log2(peak_)) - 2);
        for (int line = 0; line * step <= peak_; line++) {
            const double height = line * step;
            const Point left = project(0, last_column_, height);
            text_ += svg::polyline({left, project(0, 0, height), project(last_row_, 0, height)}, R"(stroke="#ccc")");
            label({left.x - 18, left.y + 4}, fmt::format("{}", height));
        }
        text_ +=
            svg::polyline({project(0, last_column_, 0), project(last_row_, last_column_, 0), project(last_row_, 0, 0)},
                          R"(stroke="#888")");
    }

    // Far to near, so that each patch hides those behind it.
    void draw_surface() {
        for (size_t row = 0; row + 1 < rows_.size(); row++) {
            for (size_t column = 0; column + 1 < rows_[row].bytes_per_cycle.size(); column++) {
                const char* colour = palette[shade_of(rows_[row + 1].bytes_per_cycle[column + 1], peak_)].svg;
                text_ += svg::polygon({on_surface(row, column), on_surface(row + 1, column),
                                       on_surface(row + 1, column + 1), on_surface(row, column + 1)},
                                      fmt::format(R"(fill="{}" stroke="#222" stroke-opacity="0.35")", colour));
            }
        }
    }

    void label_axes() {
        for (size_t row = 0; row < rows_.size(); row++) {
            const Point at = project(static_cast<double>(row), last_column_, 0);
            label({at.x - 12, at.y + 20}, format_size(rows_[row].size));
        }
        for (size_t column = 0; column < rows_[0].bytes_per_cycle.size(); column++) {
            const Point at = project(last_row_, static_cast<double>(column), 0);
            label({at.x + 14, at.y + 16}, std::to_string(column + 1));
        }
        label({230, 610}, tr("size of the array"));
        label({745, 600}, tr("stride, in 8-byte words"));
    }

    void label_ridges() {
        for (size_t first = 0, end = 0; first < rows_.size(); first = end) {
            while (end < rows_.size() && rows_[end].level == rows_[first].level) {
                end++;
            }
            const Point at = on_surface((first + end - 1) / 2, rows_[0].bytes_per_cycle.size() * 2 / 3);
            label(at, rows_[first].level,
                  R"(font-size="20" font-weight="bold" stroke="white" stroke-width="4" paint-order="stroke")");
        }
    }

    const std::vector<Mountain::Row>& rows_;
    double last_row_;
    double last_column_;
    double peak_;
    std::string text_;
};

}  // namespace

// Without colour, a block's height shows the same as the colour would.
std::string render(const Mountain& mountain, const Style& style) {
    constexpr std::array blocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr size_t first_light_shade = 4;
    const bool is_coloured = style.bold("x") != "x";
    std::string heading = fmt::format("{:5}{:>5}", "", "");
    for (size_t stride = 1; stride <= mountain.rows[0].bytes_per_cycle.size(); stride++) {
        heading += fmt::format("{:>5} ", stride);
    }
    std::string text = fmt::format("{}\n\n{:12}{}\n{}\n", style.bold(title_of(mountain)), "",
                                   style.faint(tr("stride, in 8-byte words")), style.faint(heading));
    std::string_view level;
    for (const Mountain::Row& row : mountain.rows) {
        text += style.bold(fmt::format("{:5}", std::exchange(level, row.level) != row.level ? row.level : ""));
        text += fmt::format("{:>4} ", format_size(row.size));
        for (const double height : row.bytes_per_cycle) {
            const size_t shade = shade_of(height, mountain.peak());
            const std::string colours =
                fmt::format("38;5;{};48;5;{}", shade >= first_light_shade ? 16 : 231, palette[shade].terminal);
            text += style.paint(
                colours, fmt::format("{:5.{}f}{}", height, height < 1 ? 2 : 1, is_coloured ? " " : blocks[shade]));
        }
        text += '\n';
    }
    constexpr size_t width = 82;
    return text + '\n' + style.faint(show_paragraph(" ", describe_omissions(), width));
}

std::string to_svg(const Mountain& mountain) {
    return SurfacePlot(mountain).write();
}

void write_json(const std::string& destination, const Mountain& mountain) {
    Json points = Json::array();
    for (const Mountain::Row& row : mountain.rows) {
        for (size_t column = 0; column < row.bytes_per_cycle.size(); column++) {
            points.push_back({{"size", row.size},
                              {"stride", column + 1},
                              {"bytes_per_cycle", row.bytes_per_cycle[column]},
                              {"level", row.level}});
        }
    }
    cutaway::write_json(destination,
                        {{"machine", mountain.machine}, {"leaves_out", describe_omissions()}, {"points", points}});
}

}  // namespace cutaway::timing
