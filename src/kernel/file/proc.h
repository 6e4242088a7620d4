// The files of /proc and /sys. They describe the simulated machine, never the host, and each is made up when its name
// is looked up.
#pragma once

#include "hardware/per_core.h"
#include "kernel/file/file_system.h"

namespace cutaway::os {

// None if there is no such file.
VnodeId generate_entry(Kernel& kernel, const Process& reader, const std::string& path);
std::vector<std::string> generated_names(Kernel& kernel, const Process& reader, const std::string& folder);

// For a program such as top, which keeps a file open and reads it from the start again and again.
void generate_again(Kernel& kernel, const Process& reader, VnodeId file);

// A process's memory, in proc_memory.cpp.
std::string describe_areas(const Kernel& kernel, const Process& process);        // maps
std::string describe_area_pages(const Kernel& kernel, const Process& process);   // smaps
std::string describe_all_pages(const Kernel& kernel, const Process& process);    // smaps_rollup
std::string describe_memory_use(const Kernel& kernel, const Process& process);   // the lines of status
std::string describe_page_counts(const Kernel& kernel, const Process& process);  // statm
std::string read_page_map(const Kernel& kernel, const Process& process, u64 offset, u64 size);

// The files that reach into a process, in process_files.cpp. The first fails unless the file may be opened.
void check_process_file(Kernel& kernel, const Process& opener, ProcessFile file, bool writes);
std::string read_process_file(Kernel& kernel, ProcessFile file, u64 offset, u64 size);
u64 write_process_file(Kernel& kernel, const Thread& writer, ProcessFile file, u64& offset, std::string_view bytes);

// The tables of /proc/net, in proc_net.cpp.
std::string describe_internet_sockets(const Kernel& kernel, int domain, int type);
std::string describe_unix_sockets(const Kernel& kernel);

constexpr Nanoseconds clock_tick = one_second / 100;  // the unit of the times in /proc

// cpu_files.cpp

// The text of each file under /sys/devices/system/cpu/cpuN, by its path from there.
std::map<std::string, std::string> describe_cpu(const Kernel& kernel, u32 core);
std::string cpuinfo(const Kernel& kernel, const Process& reader);
u64 idle_time_of_cores(const Kernel& kernel);
std::string describe_cpu_times(const Kernel& kernel);  // the first lines of /proc/stat

// Linux gives a set of cores both as a mask of bits, "d", and as a list of numbers, "0,2-3".
std::string mask_cores(const Kernel& kernel, CoreSet cores);
std::string list_cores(CoreSet cores);

}  // namespace cutaway::os
