#include "explore/calls.h"

#include <sched.h>
#include <sys/wait.h>

#include <bit>
#include <unordered_map>

#include "kernel/abi/abi.h"
#include "kernel/file/paths.h"
#include "kernel/syscalls/table.h"

namespace cutaway::explore {
namespace {

using os::has;

struct Caller {
    const Kernel& kernel;
    Host& host;
    const os::Thread& thread;
    const Knowledge& knowledge;
    const os::Process& process = kernel.process_of(thread);

    u64 argument(size_t index) const { return thread.call->arguments[index]; }

    // Then nothing else uses its descriptors or its memory map.
    bool is_alone() const { return process.threads.size() == 1 && !is_interruptible(kernel, thread, knowledge); }

    std::string path(size_t index) const {
        std::array<u8, 64> start{};
        peek(kernel, host, process.id, VirtAddr(argument(index)), std::span(start).first(start.size() - 1));
        return reinterpret_cast<const char*>(start.data());
    }

    // The one that its first argument names, if it is alone.
    const os::OpenFile* own_file() const {
        const auto number = static_cast<u32>(argument(0));
        if (!is_alone() || number >= process.descriptors.size()) return nullptr;
        const os::OpenFileId file = process.descriptors[number].file;
        return os::exists(file) ? &kernel.files.open_files.view(file) : nullptr;
    }

    const os::Vnode& vnode(const os::OpenFile& file) const { return kernel.files.vnodes.view(file.vnode); }
};

bool always(const Caller& /*caller*/) {
    return true;
}

bool is_alone(const Caller& caller) {
    return caller.is_alone();
}

bool uses_system_file(const Caller& caller) {
    const os::OpenFile* file = caller.own_file();
    return file != nullptr && file->references == 1 && is_system_file(caller.vnode(*file).path);
}

bool examines_fixed_file(const Caller& caller) {
    const os::OpenFile* file = caller.own_file();
    return uses_system_file(caller) || (file != nullptr && !S_ISREG(caller.vnode(*file).status.mode));
}

bool names_system_file(const Caller& caller) {
    return is_system_file(caller.path(0));
}

bool examines_fixed_path(const Caller& caller) {
    const std::string path = caller.path(1);
    return path.empty() ? examines_fixed_file(caller) : is_system_file(path);
}

bool opens_system_file(const Caller& caller) {
    return caller.is_alone() && !has(caller.argument(2), O_ACCMODE | O_CREAT | O_TRUNC) &&
           is_system_file(caller.path(1));
}

bool writes_errors(const Caller& caller) {
    const os::OpenFile* file = caller.own_file();
    return file != nullptr && caller.vnode(*file).is<os::HostStream>() &&
           caller.vnode(*file).as<os::HostStream>().stream == StandardStream::Errors;
}

bool is_never_signalled(const Caller& caller) {
    return caller.knowledge.signals_for(caller.process.id) == 0;
}

bool names_unsent_signal(const Caller& caller) {
    const auto signal = static_cast<int>(caller.argument(0));
    if (signal < 1 || signal > os::last_signal) return true;
    return !has(caller.knowledge.signals_for(caller.process.id), os::signal_bit(signal));
}

// Unless someone is watching, a process may as well start and end as early as it can: a wait that blocks finds it
// either way, and is offered each child that has ended.
bool is_unwatched(const Caller& caller) {
    return !caller.knowledge.watches_processes && caller.process.threads.size() == 1 &&
           caller.kernel.spaces.view(caller.process.space).users == 1 &&
           shared_regions(caller.kernel, caller.process).empty();
}

bool forks_unwatched(const Caller& caller) {
    return !has(caller.argument(0), CLONE_VM | CLONE_VFORK) && is_unwatched(caller);
}

bool exits_unwatched(const Caller& caller) {
    return is_unwatched(caller) && std::ranges::all_of(caller.process.descriptors, [&](os::Descriptor descriptor) {
               if (!os::exists(descriptor.file)) return true;
               const os::Vnode& vnode = caller.vnode(caller.kernel.files.open_files.view(descriptor.file));
               return !vnode.is<os::Pipe>() && !vnode.is<os::Socket>();
           });
}

using Rule = bool (*)(const Caller&);
using Rules = std::unordered_map<std::string_view, Rule>;

Rules make_rules(std::initializer_list<std::pair<Rule, std::vector<std::string_view>>> rows) {
    Rules rules;
    for (const auto& [rule, names] : rows) {
        for (const std::string_view name : names) {
            rules[name] = rule;
        }
    }
    return rules;
}

// Any other call can be noticed.
const Rules& unnoticed_when() {
    static const Rules rules = make_rules({
        {always, {"brk", "mmap", "mmap2", "mprotect", "madvise", "sigaltstack", "getrandom"}},
        {always, {"getpid", "gettid", "getuid", "geteuid", "getgid", "getegid", "getuid32", "geteuid32", "getgid32"}},
        {always, {"set_tid_address", "set_robust_list", "rseq", "arch_prctl", "set_thread_area"}},
        {always, {"prlimit64", "getrlimit", "ugetrlimit", "uname", "sysinfo", "sched_getaffinity"}},
        {always, {"time", "gettimeofday", "clock_gettime", "clock_gettime64", "clock_getres"}},
        {is_alone, {"munmap", "mremap", "getcwd", "dup", "pipe", "pipe2"}},
        {uses_system_file, {"read", "pread64", "lseek", "_llseek", "close", "fadvise64"}},
        {examines_fixed_file, {"fstat", "fstat64"}},
        {examines_fixed_path, {"newfstatat", "fstatat64", "statx"}},
        {names_system_file, {"access", "stat", "readlink"}},
        {opens_system_file, {"openat"}},
        {writes_errors, {"write", "writev"}},
        {is_never_signalled, {"rt_sigprocmask", "sigprocmask", "rt_sigreturn", "sigreturn"}},
        {names_unsent_signal, {"rt_sigaction"}},
        {is_unwatched, {"fork"}},
        {forks_unwatched, {"clone"}},
        {exits_unwatched, {"exit_group", "exit"}},
    });
    return rules;
}

constexpr auto watching_calls = std::to_array<std::string_view>({"kill",
                                                                 "tkill",
                                                                 "tgkill",
                                                                 "rt_sigqueueinfo",
                                                                 "rt_tgsigqueueinfo",
                                                                 "rt_sigtimedwait",
                                                                 "signalfd",
                                                                 "signalfd4",
                                                                 "getppid",
                                                                 "getpgid",
                                                                 "rt_sigpending",
                                                                 "rt_sigtimedwait_time64",
                                                                 "getsid",
                                                                 "setpgid",
                                                                 "setsid",
                                                                 "alarm",
                                                                 "setitimer",
                                                                 "timer_create",
                                                                 "prctl",
                                                                 "waitid",
                                                                 "pidfd_open",
                                                                 "flock",
                                                                 "fcntl",
                                                                 "fcntl64",
                                                                 "semop",
                                                                 "semtimedop",
                                                                 "ipc",
                                                                 "setrlimit",
                                                                 "sigaction",
                                                                 "signal"});

}  // namespace

bool is_system_file(std::string_view path) {
    return std::ranges::any_of(os::system_folders, [&](std::string_view folder) {
        return path.starts_with(folder) && path.substr(folder.size()).starts_with('/');
    });
}

std::string_view name_of_call(const os::Thread& thread) {
    return os::abi_of(thread.call->abi).find_call(thread.call->number).name;
}

std::string_view name_of_coming_call(const Kernel& kernel, Host& host, const os::Thread& thread) {
    using Code = std::array<u8, os::system_call_length>;
    Code code{};
    peek(kernel, host, thread.process, thread.cpu.rip - (thread.call ? code.size() : 0), code);
    const u64 number = static_cast<u32>(thread.cpu[Rax]);
    if (code == Code{0x0f, 0x05}) return os::amd64_abi().find_call(number).name;
    return code == Code{0xcd, 0x80} ? os::i386_abi().find_call(number).name : "";
}

// It has also overwritten rcx and r11, but is about to do so again.
void take_back_call(Kernel& kernel, os::Thread& thread) {
    thread.call.reset();
    thread.cpu.rip -= os::system_call_length;
    thread.instructions--;
    kernel.process_of(thread).usage.instructions--;
    kernel.hardware.instructions--;
}

bool is_unnoticed_call(const Kernel& kernel, Host& host, const os::Thread& thread, const Knowledge& knowledge) {
    if (thread.call->has_blocked || knowledge.is_site(thread.cpu.rip - os::system_call_length)) return false;
    const auto rule = unnoticed_when().find(name_of_call(thread));
    return rule != unnoticed_when().end() && rule->second({kernel, host, thread, knowledge});
}

bool is_watching_processes(const os::Thread& thread) {
    const std::string_view name = name_of_call(thread);
    const std::array<u64, 6>& arguments = thread.call->arguments;
    if (name == "wait4" || name == "waitpid") return has(arguments[2], WNOHANG);
    if (name == "rt_sigaction") return static_cast<int>(arguments[0]) == SIGCHLD;
    return std::ranges::count(watching_calls, name) > 0;
}

std::vector<Pid> children_with_news(const Kernel& kernel, const os::Process& parent) {
    std::vector<Pid> found;
    for (const Pid id : parent.children) {
        const os::Process& child = kernel.processes.at(id);
        if (child.exit || child.unreported_signal != 0) found.push_back(id);
    }
    return found;
}

bool is_about_to_wait_for_any(const Kernel& kernel, Host& host, const os::Thread& thread) {
    const std::string_view name = name_of_coming_call(kernel, host, thread);
    const auto first_argument = static_cast<i32>(thread.cpu[thread.cpu.mode == CpuMode::Bits32 ? Rbx : Rdi]);
    if (name == "waitid") return first_argument != P_PID;
    return (name == "wait4" || name == "waitpid") && first_argument <= 0;
}

std::vector<os::Region> shared_regions(const Kernel& kernel, const os::Process& process) {
    std::vector<os::Region> found;
    for (const auto& [start, region] : kernel.spaces.view(process.space).regions) {
        if (region.is_shared && !is_system_file(kernel.files.vnodes.view(region.file).path)) found.push_back(region);
    }
    return found;
}

bool is_interruptible(const Kernel& kernel, const os::Thread& thread, const Knowledge& knowledge) {
    for (os::SignalSet rest = knowledge.signals_for(thread.process) & ~thread.blocked; rest != 0; rest &= rest - 1) {
        if (kernel.process_of(thread).action(std::countr_zero(rest) + 1).has_handler()) return true;
    }
    return false;
}

}  // namespace cutaway::explore
