// A program can end before it has begun: the dynamic loader misses a library or a symbol, or a library's constructor
// exits. Such a run shows nothing about the program.
#pragma once

#include <string>
#include <vector>

#include "kernel/inspect.h"

namespace cutaway {

// For Observer::on_exit(). A child that ends well is no failure, since ldd ends in the loader on purpose.
bool has_failed_to_start(const Kernel& kernel, Pid process, ExitStatus status);

class StartUpLens : public Observer {
public:
    explicit StartUpLens(const Kernel& kernel) : kernel_(kernel) {}

    void on_exit(Pid process, ExitStatus status) override;

    std::vector<std::string> never_started;  // the programs' names

private:
    const Kernel& kernel_;
};

std::string describe_failed_start(const std::string& program);

}  // namespace cutaway
