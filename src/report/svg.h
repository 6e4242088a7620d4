// Writes SVG. Each function returns the markup of one element. `attributes` are written as they are given, such as
// R"(fill="none")". Words are escaped, and `content` is markup.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cutaway::svg {

struct Point {
    double x = 0;
    double y = 0;
};

std::string element(std::string_view name, std::string_view attributes, std::string_view content = {});
std::string text(Point at, std::string_view words, std::string_view attributes = {});
std::string polyline(const std::vector<Point>& points, std::string_view attributes);
std::string polygon(const std::vector<Point>& points, std::string_view attributes);
std::string path(std::string_view outline, std::string_view attributes);  // nothing for an empty outline
std::string moved(Point by, std::string_view content);

struct Canvas {
    double width = 0;
    double height = 0;
    int font_size = 13;
    bool is_transparent = false;  // otherwise it is white
    bool fills_window = false;    // otherwise a unit is one pixel
};

std::string document(const Canvas& canvas, std::string_view content);

}  // namespace cutaway::svg
