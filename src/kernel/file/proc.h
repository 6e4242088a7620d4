// /proc. It describes the simulated machine, never the host, and its files are made up when they are looked up.
#pragma once

#include "kernel/types.h"

namespace cutaway::os {

constexpr std::string_view kernel_release = "6.1.0-cutaway";
constexpr std::string_view machine_name = "localhost";  // a name that resolves without a network

// None if there is no such file.
VnodeId generate_entry(Kernel& kernel, const Process& reader, const std::string& path);
std::vector<std::string> generated_names(Kernel& kernel, const Process& reader, const std::string& folder);

}  // namespace cutaway::os
