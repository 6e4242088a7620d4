// Linux perf reads the names of a process's generated code from /tmp/perf-PID.map.
#pragma once

#include <fmt/os.h>
#include <unistd.h>

#include "base/types.h"

namespace cutaway::accelerator {

class PerfMap {
public:
    void name(const u8* start, const u8* end, std::string_view name) {
        if (start == end) return;
        file_.print("{:x} {:x} {}\n", reinterpret_cast<u64>(start), end - start, name);
        file_.flush();  // a run that is being profiled is often killed
    }

private:
    fmt::ostream file_ = fmt::output_file(fmt::format("/tmp/perf-{}.map", getpid()));
};

}  // namespace cutaway::accelerator
