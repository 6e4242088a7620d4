// One program on several numbers of cores (CS:APP 12.6). With T(p) for the elapsed time on p cores, the speed-up is
// T(1) / T(p), and the efficiency is the speed-up over p.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/types.h"
#include "report/layout.h"

namespace cutaway {

struct SpeedUpCurve {
    struct Point {
        u32 cores = 1;
        u64 elapsed_cycles = 0;
        u64 cycles = 0;
        u64 coherence_misses = 0;
        int status = 0;
        u64 output_hash = 0;
    };

    std::string program;
    std::vector<Point> points;  // with the fewest cores first, which the others are measured against

    double speed_up(const Point& point) const;
    double ideal_speed_up(const Point& point) const;
    bool has_same_outputs() const;
    int first_failure() const;  // the status of the first run that failed, or 0
};

std::string render(const SpeedUpCurve& curve, const TextOptions& options);
std::string to_svg(const SpeedUpCurve& curve);
Json to_json(const SpeedUpCurve& curve);

}  // namespace cutaway
