// A program small enough to boot thousands of times, and a host that it cannot harm.
#pragma once

#include "host/typed_host.h"
#include "machine/machine.h"
#include "support/project.h"

namespace cutaway::fuzz {

constexpr u64 most_instructions = 2000;

class ReadOnlyHost : public TypedHost {
public:
    int write(const HostFile& /*file*/, u64 /*offset*/, std::string_view /*bytes*/) override { refuse(); }
    int append(const HostFile& /*file*/, std::string_view /*bytes*/) override { refuse(); }
    int lock(const HostFile& /*file*/, const HostLock& /*lock*/, Nanoseconds /*patience*/) override { refuse(); }
    int resize(const HostFile& /*file*/, u64 /*size*/) override { refuse(); }
    int change(const FileChange& /*change*/) override { refuse(); }

private:
    [[noreturn]] static void refuse() { bug("a sandboxed or replayed guest reached the host's files"); }
};

inline std::string build_small_guest(const Workspace& folder, std::vector<std::string> flags = {"-static"}) {
    flags.insert(flags.end(), {"-g", "-nostdlib", "-Wl,-z,noseparate-code,--build-id=none"});
    return folder.build(project_file("tests/fuzz/guests/small.c"), flags);
}

inline MachineOptions small_machine() {
    return {.ram_bytes = 4 << 20, .kernel = {.max_processes = 8, .sandbox = true}};
}

inline Launch launch_of(const Workspace& folder, const std::string& program) {
    return {.path = program, .arguments = {"guest"}, .folder = folder.path()};
}

}  // namespace cutaway::fuzz
