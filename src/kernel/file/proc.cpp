// The tree of /proc, and those of its files that are about the machine or a thread as a whole.
#include "kernel/file/proc.h"

#include <sys/socket.h>

#include <charconv>

#include "base/bits.h"
#include "base/lists.h"
#include "base/text.h"
#include "kernel/file/paths.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

constexpr u64 kilobytes_per_page = page_size / 1024;

const AddressSpace& space_of(const Kernel& kernel, const Process& process) {
    static const AddressSpace of_a_zombie;
    return process.exit ? of_a_zombie : kernel.spaces.view(process.space);
}

// What a file is about. A process's own folder speaks of its first thread, and a zombie has none.
struct Subject {
    const Kernel& kernel;
    const Process& process;
    const Thread* thread;
    Pid id;
    const std::string& name;
};

Subject whole_process(const Kernel& kernel, const Process& process) {
    return {kernel, process, process.exit ? nullptr : &kernel.threads.at(process.threads.front()), process.id,
            process.name};
}

// The first edition spoke of the whole process in each thread's folder too.
Subject one_thread(const Kernel& kernel, const Thread& thread) {
    if (kernel.is_first_edition()) return whole_process(kernel, kernel.process_of(thread));
    return {kernel, kernel.process_of(thread), &thread, thread.id, thread.name};
}

std::string_view state_of(const Subject& subject) {
    const Thread* thread = subject.thread;
    if (thread == nullptr) return "Z (zombie)";
    if (thread->tracing && thread->tracing->is_stopped()) return "t (tracing stop)";
    if (subject.process.is_stopped && !thread->tracing) return "T (stopped)";
    return thread->wait ? "S (sleeping)" : "R (running)";
}

std::string with_zeros(const std::vector<std::string>& strings) {
    return concatenated(strings, [](const std::string& string) { return string + '\0'; });
}

// Stored runs on one core have seen no such lines.
std::string describe_affinity(const Subject& subject) {
    if (subject.kernel.hardware.core_count() == 1 || subject.thread == nullptr) return "";
    const CoreSet allowed = allowed_cores(subject.kernel, *subject.thread);
    return fmt::format("Cpus_allowed:\t{}\nCpus_allowed_list:\t{}\n", mask_cores(subject.kernel, allowed),
                       list_cores(allowed));
}

std::string status(const Subject& subject) {
    const Process& process = subject.process;
    const Thread* thread = subject.thread;
    const Pid tracer = thread != nullptr && thread->tracing ? thread->tracing->tracer : process.tracer;
    SignalSet ignored = 0;
    SignalSet caught = 0;
    for (int signal = 1; signal <= last_signal; signal++) {
        if (process.action(signal).is_ignore()) ignored |= signal_bit(signal);
        if (process.action(signal).has_handler()) caught |= signal_bit(signal);
    }
    const auto ids = [](const Identity& id) {
        return fmt::format("{0}\t{1}\t{2}\t{1}", id.real, id.effective, id.saved);
    };
    return fmt::format("Name:\t{}\nUmask:\t{:04o}\nState:\t{}\nTgid:\t{}\nPid:\t{}\nPPid:\t{}\nTracerPid:\t{}\n",
                       subject.name, process.umask, state_of(subject), number(process.id), number(subject.id),
                       number(process.parent), number(tracer)) +
           fmt::format("Uid:\t{}\nGid:\t{}\n{}Threads:\t{}\n", ids(process.uid), ids(process.gid),
                       describe_memory_use(subject.kernel, process), process.threads.size()) +
           fmt::format("SigPnd:\t{:016x}\nShdPnd:\t{:016x}\nSigBlk:\t{:016x}\nSigIgn:\t{:016x}\nSigCgt:\t{:016x}\n",
                       thread ? thread->pending.set : 0, process.pending.set, thread ? thread->blocked : 0, ignored,
                       caught) +
           describe_affinity(subject);
}

// The fields that follow the resident set's size. Those that the kernel does not keep are 0.
std::array<u64, 28> last_stat_fields(const Subject& subject) {
    enum Field : u8 { ResidentLimit = 0, ExitSignal = 13, LastCore = 14, Priority = 15, Policy = 16, HeapStart = 22 };
    std::array<u64, 28> fields{};
    if (subject.kernel.is_first_edition() || subject.thread == nullptr) return fields;
    fields[ResidentLimit] = subject.process.limits[RLIMIT_RSS].soft;
    fields[ExitSignal] = subject.process.exit_signal;
    fields[LastCore] = subject.thread->placement.core.value_or(0);
    fields[Priority] = subject.thread->scheduling.priority;
    fields[Policy] = subject.thread->scheduling.policy;
    fields[HeapStart] = space_of(subject.kernel, subject.process).heap_start.value;
    return fields;
}

std::string stat(const Subject& subject) {
    const Process& process = subject.process;
    const AddressSpace& space = space_of(subject.kernel, process);
    const u64 terminal = process.terminal ? terminal_device + *process.terminal : 0;
    const i32 foreground = process.terminal ? number(subject.kernel.terminals.at(*process.terminal).foreground) : -1;
    const Usage& own = process.usage;
    const Usage& reaped = process.children_usage;
    return fmt::format("{} ({}) {} {} {} {} {} {} 0 {} {} {} {} {} 0 {} 0 20 {} {} 0 {} {} {} {}\n", number(subject.id),
                       subject.name, state_of(subject).front(), number(process.parent), number(process.group),
                       number(process.session), terminal, foreground, own.minor_faults, reaped.minor_faults,
                       own.major_faults, reaped.major_faults, own.cpu_time() / clock_tick,
                       reaped.cpu_time() / clock_tick, process.niceness, process.threads.size(),
                       process.started / clock_tick, space.mapped_bytes, space.resident_pages,
                       fmt::join(last_stat_fields(subject), " "));
}

std::string limits(const Kernel& /*kernel*/, const Process& process) {
    constexpr std::pair<std::string_view, std::string_view> names_and_units[RLIM_NLIMITS] = {
        {"cpu time", "seconds"},    {"file size", "bytes"},      {"data size", "bytes"},
        {"stack size", "bytes"},    {"core file size", "bytes"}, {"resident set", "bytes"},
        {"processes", "processes"}, {"open files", "files"},     {"locked memory", "bytes"},
        {"address space", "bytes"}, {"file locks", "locks"},     {"pending signals", "signals"},
        {"msgqueue size", "bytes"}, {"nice priority", ""},       {"realtime priority", ""},
        {"realtime timeout", "us"},
    };
    const auto show = [](u64 limit) { return limit == unlimited ? "unlimited" : std::to_string(limit); };
    std::string text = fmt::format("{:<26}{:<21}{:<21}{:<10}\n", "Limit", "Soft Limit", "Hard Limit", "Units");
    for (size_t resource = 0; resource < RLIM_NLIMITS; resource++) {
        const auto& [name, unit] = names_and_units[resource];
        const Limit& limit = process.limits[resource];
        text += fmt::format("Max {:<22}{:<21}{:<21}{:<10}\n", name, show(limit.soft), show(limit.hard), unit);
    }
    return text;
}

std::string vmstat(const Kernel& kernel, const Process& /*reader*/) {
    const KernelCounters& counts = kernel.counters;
    return fmt::format("nr_free_pages {0}\npswpin {1}\npswpout {2}\npgfault {3}\npgmajfault {1}\n",
                       kernel.frames.available(), counts.swap_in, counts.swap_out,
                       counts.demand_zero + counts.file + counts.copy_on_write + counts.swap_in);
}

std::string meminfo(const Kernel& kernel, const Process& /*reader*/) {
    const std::pair<std::string_view, u64> rows[] = {
        {"MemTotal:", kernel.frames.count()},
        {"MemFree:", kernel.frames.available()},
        {"MemAvailable:", kernel.frames.available()},
        {"SwapTotal:", kernel.swap.capacity},
        {"SwapFree:", kernel.swap.capacity - kernel.swap.used()},
    };
    std::string text;
    for (const auto& [name, pages] : rows) {
        text += fmt::format("{:<16}{:8} kB\n", name, pages * kilobytes_per_page);
    }
    return text;
}

std::string machine_stat(const Kernel& kernel, const Process& /*reader*/) {
    return fmt::format("{}ctxt {}\nbtime {}\n", describe_cpu_times(kernel), kernel.counters.context_switches,
                       kernel.boot_date / one_second);
}

std::string uptime_text(const Kernel& kernel, const Process& /*reader*/) {
    const auto seconds = [](u64 time) { return static_cast<double>(time) / one_second; };
    return fmt::format("{:.2f} {:.2f}\n", seconds(kernel.now()), seconds(idle_time_of_cores(kernel)));
}

std::string loadavg(const Kernel& kernel, const Process& /*reader*/) {
    return fmt::format("0.00 0.00 0.00 {}/{} {}\n", kernel.scheduler.ready.size(), kernel.threads.size(),
                       number(kernel.last_pid));
}

struct ProcFile {
    std::string_view name;
    std::string (*generate)(const Kernel& kernel, const Process& process);
    std::string_view fixed_text = {};
    KernelEdition since = KernelEdition::First;
};

template <int Domain, int Type>
std::string internet_sockets(const Kernel& kernel, const Process& /*reader*/) {
    return describe_internet_sockets(kernel, Domain, Type);
}

constexpr ProcFile net_files[] = {
    {"tcp", internet_sockets<AF_INET, SOCK_STREAM>},
    {"tcp6", internet_sockets<AF_INET6, SOCK_STREAM>},
    {"udp", internet_sockets<AF_INET, SOCK_DGRAM>},
    {"udp6", internet_sockets<AF_INET6, SOCK_DGRAM>},
    {"unix", [](const Kernel& kernel, const Process&) { return describe_unix_sockets(kernel); }},
    {"if_inet6", nullptr, "00000000000000000000000000000001 01 80 10 80       lo\n"},
};

constexpr ProcFile machine_files[] = {
    {"meminfo", meminfo},
    {"stat", machine_stat},
    {"vmstat", vmstat},
    {"uptime", uptime_text},
    {"loadavg", loadavg},
    {"version", [](const Kernel&, const Process&) { return fmt::format("Linux version {}\n", kernel_release); }},
    {"cpuinfo", cpuinfo},
    {"filesystems", nullptr, "nodev\tproc\nnodev\ttmpfs\n"},
    {"mounts", nullptr, "host / host rw 0 0\nproc /proc proc rw 0 0\n"},
};

constexpr ProcFile process_files[] = {
    {"maps", describe_areas},
    {"smaps", describe_area_pages, {}, KernelEdition::Second},
    {"smaps_rollup", describe_all_pages, {}, KernelEdition::Second},
    {"status"},  // those without a text here are in describe_thread()
    {"stat"},
    {"statm", describe_page_counts},
    {"limits", limits},
    {"comm"},
    {"pagemap", nullptr, {}, KernelEdition::Second},
    {"mem", nullptr, {}, KernelEdition::Second},
    {"cmdline", [](const Kernel&, const Process& process) { return with_zeros(process.program->arguments); }},
    {"auxv", [](const Kernel&, const Process& process) { return process.program->auxiliary_vector; }},
    {"environ", [](const Kernel&, const Process& process) { return with_zeros(process.program->environment); }},
    machine_files[std::size(machine_files) - 1],
};

// Takes the first name off a path.
std::string_view next_name(std::string_view& path) {
    path.remove_prefix(std::min<size_t>(1, path.size()));
    const std::string_view name = path.substr(0, path.find('/'));
    path.remove_prefix(name.size());
    return name;
}

i32 parse_number(std::string_view name) {
    i32 value = 0;
    const auto [end, error] = std::from_chars(name.begin(), name.end(), value);
    return error == std::errc() && end == name.end() ? value : -1;
}

std::optional<VnodeBody> find_file(std::span<const ProcFile> files, std::string_view name, const Kernel& kernel,
                                   const Process& process) {
    for (const ProcFile& file : files) {
        if (file.name == name && file.since <= kernel.edition)
            return GeneratedFile{file.generate ? file.generate(kernel, process) : std::string(file.fixed_text)};
    }
    return std::nullopt;
}

std::optional<VnodeBody> link_to(const Kernel& kernel, VnodeId file) {
    if (!exists(file)) return std::nullopt;
    return Symlink{kernel.files.vnodes.view(file).path, file};
}

std::optional<VnodeBody> describe_thread(const Subject& subject, std::string_view name) {
    if (name == "status") return GeneratedFile{status(subject)};
    if (name == "stat") return GeneratedFile{stat(subject)};
    if (subject.kernel.is_first_edition()) {
        return name == "comm" ? std::optional(GeneratedFile{subject.name + '\n'}) : std::nullopt;
    }
    if (name == "comm") return ProcessFile{ProcessFile::Kind::Name, subject.id};
    if (name == "pagemap") return ProcessFile{ProcessFile::Kind::PageMap, subject.id};
    if (name == "mem") return ProcessFile{ProcessFile::Kind::Memory, subject.id};
    return std::nullopt;
}

std::optional<VnodeBody> describe_in_net(const Kernel& kernel, const Process& reader, std::string_view path) {
    if (kernel.is_first_edition()) return std::nullopt;
    if (path.empty()) return Directory{.is_generated = true};
    return find_file(net_files, next_name(path), kernel, reader);
}

std::optional<VnodeBody> describe_in_process(const Subject& subject, std::string_view path) {
    const Kernel& kernel = subject.kernel;
    const Process& process = subject.process;
    const std::string_view name = next_name(path);
    if (name == "net") return describe_in_net(kernel, process, path);
    if (std::optional<VnodeBody> body = describe_thread(subject, name)) return body;
    if (name.empty() || (path.empty() && (name == "fd" || name == "fdinfo" || name == "task")))
        return Directory{.is_generated = true};
    if (name == "exe") return link_to(kernel, process.executable);
    if (name == "cwd") return link_to(kernel, process.folder);
    if (name == "root") return link_to(kernel, kernel.files.root);
    if (name == "fd" || name == "fdinfo") {
        const auto index = static_cast<size_t>(parse_number(next_name(path)));
        if (!process.has_descriptor(index)) return std::nullopt;
        const Descriptor& descriptor = process.descriptors[index];
        const OpenFile& file = kernel.files.open_files.view(descriptor.file);
        if (name == "fd") return link_to(kernel, file.vnode);
        const u32 flags = file.flags | (descriptor.closes_on_exec ? O_CLOEXEC : 0);
        return GeneratedFile{fmt::format("pos:\t{}\nflags:\t0{:o}\n", file.offset, flags)};
    }
    if (name != "task") return find_file(process_files, name, kernel, process);
    const auto thread = kernel.threads.find(Pid{parse_number(next_name(path))});
    if (thread == kernel.threads.end() || thread->second.process != process.id || path == "/task") return std::nullopt;
    if (path == "/comm" && kernel.is_first_edition()) return GeneratedFile{thread->second.name + '\n'};
    return describe_in_process(one_thread(kernel, thread->second), path);
}

constexpr std::string_view cpu_folder = "/sys/devices/system/cpu";

// The files of the core whose folder holds this path, which becomes the path from there.
std::map<std::string, std::string> files_of_core(const Kernel& kernel, std::string_view& path) {
    path.remove_prefix(cpu_folder.size());
    return describe_cpu(kernel, parse_number(next_name(path).substr(std::string_view("cpu").size())));
}

// The names directly inside one of a core's folders.
std::vector<std::string> names_about_cpu(const Kernel& kernel, std::string_view folder) {
    std::vector<std::string> names;
    for (const auto& [path, text] : files_of_core(kernel, folder)) {
        if (!is_within(path, folder) || path == folder) continue;
        std::string_view rest = std::string_view(path).substr(folder.size());
        const std::string name(next_name(rest));
        if (!contains(names, name)) names.push_back(name);
    }
    return names;
}

std::optional<VnodeBody> describe_in_sys(const Kernel& kernel, std::string_view path) {
    if (!names_about_cpu(kernel, path).empty()) return Directory{.is_generated = true};
    std::map<std::string, std::string> files = files_of_core(kernel, path);
    const auto file = files.extract(std::string(path));
    return file ? std::optional(GeneratedFile{file.mapped()}) : std::nullopt;
}

std::optional<VnodeBody> describe(Kernel& kernel, const Process& reader, std::string_view path) {
    if (is_within(path, cpu_folder)) return describe_in_sys(kernel, path);
    next_name(path);
    const std::string_view name = next_name(path);
    if (name == "thread-self" && !kernel.is_first_edition())
        return Symlink{fmt::format("{}/task/{}", number(reader.id), number(kernel.caller))};
    if (name == "self" || name == "thread-self") return Symlink{std::to_string(number(reader.id))};
    if (name == "net") return describe_in_net(kernel, reader, path);
    const Pid id{parse_number(name)};
    if (const Process* process = find_process(kernel, id)) {
        return describe_in_process(
            id == process->id ? whole_process(kernel, *process) : one_thread(kernel, kernel.threads.at(id)), path);
    }
    return find_file(machine_files, name, kernel, reader);
}

}  // namespace

VnodeId generate_entry(Kernel& kernel, const Process& reader, const std::string& path) {
    std::optional<VnodeBody> body = describe(kernel, reader, path);
    if (!body) return {};
    if (path == "/proc/stat") kernel.has_shown_date = true;
    u32 mode = S_IFREG | 0444;
    if (std::holds_alternative<Directory>(*body)) mode = S_IFDIR | 0555;
    if (std::holds_alternative<Symlink>(*body)) mode = S_IFLNK | 0777;
    if (const auto* file = std::get_if<ProcessFile>(&*body))
        mode = S_IFREG | (file->kind == ProcessFile::Kind::PageMap ? 0400 : 0644);
    return make_vnode(kernel, reader, std::move(*body), mode, path);
}

void generate_again(Kernel& kernel, const Process& reader, VnodeId file) {
    const std::string path = kernel.files.vnodes.view(file).path;
    if (!is_within(path, "/proc") || kernel.is_first_edition()) return;
    std::optional<VnodeBody> body = describe(kernel, reader, path);
    require(body && std::holds_alternative<GeneratedFile>(*body), ESRCH);
    kernel.files.vnodes[file].body = std::move(*body);
}

// These are candidates: generate_entry() has the last word on each.
std::vector<std::string> generated_names(Kernel& kernel, const Process& /*reader*/, const std::string& folder) {
    if (is_within(folder, cpu_folder)) return names_about_cpu(kernel, folder);
    if (folder.ends_with("/net"))
        return transformed(net_files, [](const ProcFile& file) { return std::string(file.name); });
    std::string_view path = folder;
    next_name(path);
    const Process* process = find_process(kernel, Pid{parse_number(next_name(path))});
    std::vector<std::string> names;
    if (process == nullptr) {
        if (folder != "/proc") return names;
        names = {"self", "net"};
        for (const auto& [id, other] : kernel.processes) {
            names.push_back(std::to_string(number(id)));
        }
    } else if (path.ends_with("/fd") || path.ends_with("/fdinfo")) {
        for (size_t index = 0; index < process->descriptors.size(); index++) {
            names.push_back(std::to_string(index));
        }
        return names;
    } else if (path == "/task") {
        for (const Pid thread : process->threads) {
            names.push_back(std::to_string(number(thread)));
        }
        return names;
    } else {
        names = {"fd", "fdinfo", "task", "exe", "cwd", "root", "net"};
    }
    for (const ProcFile& file : process != nullptr ? std::span<const ProcFile>(process_files) : machine_files) {
        names.emplace_back(file.name);
    }
    return names;
}

}  // namespace cutaway::os
