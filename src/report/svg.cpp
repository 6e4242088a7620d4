#include "report/svg.h"

#include "base/lists.h"
#include "base/text.h"

namespace cutaway::svg {
namespace {

std::string list_points(const std::vector<Point>& points) {
    return concatenated(points, [](Point point) { return fmt::format("{:.1f},{:.1f} ", point.x, point.y); });
}

}  // namespace

std::string element(std::string_view name, std::string_view attributes, std::string_view content) {
    if (content.empty()) return fmt::format("<{} {}/>\n", name, attributes);
    return fmt::format("<{0} {1}>{2}</{0}>\n", name, attributes, content);
}

std::string text(Point at, std::string_view words, std::string_view attributes) {
    return element("text", fmt::format(R"(x="{:.1f}" y="{:.1f}" {})", at.x, at.y, attributes), as_xml(words));
}

std::string polyline(const std::vector<Point>& points, std::string_view attributes) {
    return element("polyline", fmt::format(R"(points="{}" fill="none" {})", list_points(points), attributes));
}

std::string polygon(const std::vector<Point>& points, std::string_view attributes) {
    return element("polygon", fmt::format(R"(points="{}" {})", list_points(points), attributes));
}

std::string path(std::string_view outline, std::string_view attributes) {
    return outline.empty() ? "" : element("path", fmt::format(R"({} d="{}")", attributes, outline));
}

std::string moved(Point by, std::string_view content) {
    return element("g", fmt::format("transform=\"translate({:g} {:g})\"", by.x, by.y), content);
}

std::string document(const Canvas& canvas, std::string_view content) {
    std::string attributes =
        fmt::format(R"(xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {:g} {:g}")", canvas.width, canvas.height);
    if (!canvas.fills_window) attributes += fmt::format(R"( width="{:g}" height="{:g}")", canvas.width, canvas.height);
    attributes += fmt::format(R"( font-family="sans-serif" font-size="{}")", canvas.font_size);
    const std::string background =
        canvas.is_transparent ? "" : element("rect", R"(width="100%" height="100%" fill="white")");
    return element("svg", attributes, background + std::string(content));
}

}  // namespace cutaway::svg
