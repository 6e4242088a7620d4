// Runs a guest on a Machine inside the test itself.
#pragma once

#include "host/real_host.h"
#include "machine/machine.h"
#include "support/project.h"

namespace cutaway::test {

// The real files, but the guest's output is kept in a string and its input is empty.
struct CapturingHost : PipedHost {
    CapturingHost() : PipedHost([this](std::string_view bytes) { output += bytes; }) {}

    std::string output;
};

class GuestRun {
public:
    GuestRun(const Workspace& workspace, const std::vector<std::string>& arguments, const MachineOptions& options = {})
        : machine(options, launch_in(workspace, arguments), host) {}

    Outcome run(u64 instructions = 500'000'000) { return machine.run(engine, host, observer, instructions); }

    std::string finish() {
        const Outcome outcome = run();
        return host.output + (outcome == Outcome::Ended ? "" : "[it did not end]");
    }

    CapturingHost host;
    Machine machine;
    Engine engine;
    Observer observer;

private:
    static Launch launch_in(const Workspace& workspace, const std::vector<std::string>& arguments) {
        Launch launch = launch_as_user(arguments.front(), arguments);
        launch.folder = workspace.path();
        launch.environment = {"PATH=/usr/bin:/bin", "LC_ALL=C"};
        return launch;
    }
};

inline std::string build_guest(const Workspace& workspace, const std::string& name) {
    return workspace.build(project_file("tests/machine/guests") / (name + ".c"), {"-lm"});
}

}  // namespace cutaway::test
