// Starting up: the file tree, the standard streams, and the first process.
#include <termios.h>

#include "base/bits.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "kernel/file/paths.h"
#include "kernel/file/proc.h"
#include "kernel/kernel.h"
#include "kernel/run.h"
#include "program/system_files.h"

namespace cutaway::os {
namespace {

using StreamKind = StreamDescription::Kind;

constexpr Nanoseconds usual_timer_slack = 50'000;
constexpr u64 usual_queue_bytes = 800 << 10;

// The limits are fixed, not the host's, so that a run is the same everywhere.
Process& make_first_process(Kernel& kernel, const Launch& launch) {
    const Pid id = allocate_pid(kernel);
    Process& process = kernel.processes[id];
    process.id = process.group = id;
    process.parent = process.session = launcher_pid;
    process.threads = {id};
    process.uid = {launch.user.uid, launch.user.uid, launch.user.uid};
    process.gid = {launch.user.gid, launch.user.gid, launch.user.gid};
    process.groups = Shared(launch.user.groups);
    process.umask = launch.umask;
    process.limits[RLIMIT_STACK].soft = 8 << 20;
    process.limits[RLIMIT_CORE].soft = 0;
    process.limits[RLIMIT_NOFILE] = {1024, most_descriptors};
    process.limits[RLIMIT_NPROC] = {kernel.max_processes, kernel.max_processes};
    process.limits[RLIMIT_SIGPENDING] = {most_queued_signals, most_queued_signals};
    Thread& thread = kernel.threads[id] = {.id = id, .process = id};
    if (!kernel.is_first_edition()) {
        process.limits[RLIMIT_MSGQUEUE] = {usual_queue_bytes, usual_queue_bytes};
        process.limits[RLIMIT_NICE] = process.limits[RLIMIT_RTPRIO] = {0, 0};
        thread.scheduling.timer_slack = thread.scheduling.usual_slack = usual_timer_slack;
    }
    make_ready(kernel, thread);
    return process;
}

VnodeId add_file(Kernel& kernel, VnodeId folder, const std::string& name, VnodeBody body, u32 mode) {
    const std::string path = join_path(kernel.files.vnodes.view(folder).path, name);
    const VnodeId file = make_vnode(kernel, Inheritance{}, std::move(body), mode, path);
    enter(kernel, folder, name, file);
    return file;
}

VnodeId add_folder(Kernel& kernel, VnodeId folder, const std::string& name, u32 permissions = 0755) {
    return add_file(kernel, folder, name, Directory{}, S_IFDIR | permissions);
}

VnodeId add_device(Kernel& kernel, VnodeId folder, const std::string& name, VnodeBody body, u64 number) {
    const VnodeId file = add_file(kernel, folder, name, std::move(body), S_IFCHR | 0666);
    kernel.files.vnodes[file].status.special_device = number;
    return file;
}

// /dev, /proc and /sys are the machine's own, and hide the host's.
void make_file_tree(Kernel& kernel) {
    const FileStatus status = check(kernel.host->status("/"));
    const VnodeId root = kernel.files.root = kernel.files.vnodes.add({Directory{}, status, "/", HostFile{"/"}, true});
    add_file(kernel, root, "proc", Directory{.is_generated = true}, S_IFDIR | 0555);

    const VnodeId dev = add_folder(kernel, root, "dev");
    add_device(kernel, dev, "null", Device{Device::Kind::Null}, device_number(1, 3));
    add_device(kernel, dev, "zero", Device{Device::Kind::Zero}, device_number(1, 5));
    add_device(kernel, dev, "full", Device{Device::Kind::Full}, device_number(1, 7));
    add_device(kernel, dev, "random", Device{Device::Kind::Random}, device_number(1, 8));
    add_device(kernel, dev, "urandom", Device{Device::Kind::Random}, device_number(1, 9));
    add_folder(kernel, dev, "shm", 01777);
    for (const auto& [name, rest] : {std::pair("fd", ""), {"stdin", "/0"}, {"stdout", "/1"}, {"stderr", "/2"}}) {
        add_file(kernel, dev, name, Symlink{std::string("/proc/self/fd") + rest}, S_IFLNK | 0777);
    }

    const u32 cores = kernel.hardware.core_count();
    VnodeId cpu = root;
    for (const char* name : {"sys", "devices", "system", "cpu"}) {
        cpu = add_folder(kernel, cpu, name);
    }
    for (const char* name : {"online", "possible", "present"}) {
        add_file(kernel, cpu, name, GeneratedFile{list_cores(low_mask(cores)) + '\n'}, S_IFREG | 0444);
    }
    if (kernel.is_first_edition()) return;

    add_file(kernel, cpu, "kernel_max", GeneratedFile{fmt::format("{}\n", cores - 1)}, S_IFREG | 0444);
    for (u32 core = 0; core < cores; core++) {
        add_file(kernel, cpu, fmt::format("cpu{}", core), Directory{.is_generated = true}, S_IFDIR | 0555);
    }
    add_device(kernel, dev, "ptmx", Device{Device::Kind::TerminalMaker}, terminal_maker_device);
    kernel.files.queue_folder = add_folder(kernel, dev, "mqueue", 01777);
    hold(kernel, kernel.files.queue_folder);
}

VnodeId make_host_stream(Kernel& kernel, const Process& process, StandardStream stream, const StreamDescription& host) {
    const u32 type = host.kind == StreamKind::File ? S_IFREG : host.kind == StreamKind::Pipe ? S_IFIFO : S_IFCHR;
    const std::array names = {"[standard input]", "[standard output]", "[standard error]"};
    const VnodeId file = make_vnode(kernel, process, HostStream{stream}, type | 0600, names[number(stream)]);
    kernel.files.vnodes[file].status.size = host.size;
    return file;
}

// Each stream looks to the guest like what it is on the host, so that stdio buffers as it would natively.
void open_standard_streams(Kernel& kernel, Process& process, const KernelOptions& options) {
    Console& console = kernel.console;
    const VnodeId dev = resolve(kernel, process, kernel.files.root, "/dev");
    const VnodeId terminals = kernel.files.terminal_folder = add_folder(kernel, dev, "pts");
    hold(kernel, terminals);
    Terminal& state = kernel.terminals[console_number];
    state = {.discipline = LineDiscipline::for_console(kernel.edition),
             .session = launcher_pid,
             .foreground = first_pid,
             .window = {24, 80}};
    const VnodeId terminal = add_device(kernel, terminals, "0", TerminalDevice{}, terminal_device);

    for (const StandardStream stream : {StandardStream::Errors, StandardStream::Output, StandardStream::Input}) {
        const bool is_input = stream == StandardStream::Input;
        const StreamDescription host = kernel.host->describe(stream);
        if (is_input && !options.stdin_file.empty()) continue;
        if (host.kind == StreamKind::Closed && !options.script) continue;
        VnodeId file{};
        u32 flags = O_RDWR;
        if (options.script || host.kind == StreamKind::Terminal) {
            // One terminal, but what is written to each stream still goes to that stream of the host.
            file =
                make_vnode(kernel, process, TerminalDevice{is_input ? console.echo_stream : stream}, 0, "/dev/pts/0");
            kernel.files.vnodes[file].status = kernel.files.vnodes.view(terminal).status;
            process.terminal = console_number;
            if (!is_input) console.echo_stream = stream;
            if (!options.script) {
                console.has_keyboard = is_input;
                console.has_screen |= stream == StandardStream::Output;
                if (host.rows != 0) state.window = {host.rows, host.columns};
            }
        } else {
            file = make_host_stream(kernel, process, stream, host);
            flags = is_input ? O_RDONLY : O_WRONLY;
        }
        const OpenFileId opened = make_open_file(kernel, launcher_pid, file, flags);
        kernel.files.open_files[opened].offset = host.offset;
        set_descriptor(kernel, process, static_cast<Fd>(stream), {opened});
    }
    const VnodeBody body = process.terminal ? VnodeBody(TerminalDevice{console.echo_stream}) : Device{};
    kernel.files.vnodes[terminal].body = body;
    add_device(kernel, dev, "tty", body, own_terminal_device);
}

void open_input_file(Kernel& kernel, Process& process, const std::string& path) {
    const VnodeId file = resolve(kernel, process, process.folder, path);
    const Vnode& vnode = kernel.files.vnodes.view(file);
    require(!vnode.is<Directory>(), EISDIR);
    if (!has_positions(vnode)) fail(EINVAL, tr("It is not a regular file. Redirect Cutaway's own input from it."));
    if (vnode.origin) check(kernel.host->open(*vnode.origin, false));
    set_descriptor(kernel, process, Fd{0}, {make_open_file(kernel, launcher_pid, file, O_RDONLY)});
}

// A name that was looked up before the sandbox closes stays in sight, and so do the folders on the way to it.
void close_sandbox(Kernel& kernel, const Process& process) {
    for (const std::string_view folder : cutaway::system_folders) {
        locate(kernel, process, kernel.files.root, std::string(folder), LastLink::Keep);
    }
    if (!exists(locate(kernel, process, kernel.files.root, "/tmp", LastLink::Follow).file)) {
        add_folder(kernel, kernel.files.root, "tmp", 01777);
    }
    kernel.files.sandbox_folder = kernel.files.vnodes.view(process.folder).path;
    kernel.files.is_sandboxed = true;
}

void prepare_terminal_for_script(Kernel& kernel) {
    LineDiscipline& discipline = kernel.terminals.at(console_number).discipline;
    TerminalSettings settings = discipline.settings();
    settings.local = (settings.local & ~ECHO) | NOFLSH;
    discipline.change(settings);
}

// Turns a Failure into an Error about the file at `path`.
template <typename Action>
void on_behalf_of_user(const char* message, const std::string& path, Action action) {
    try {
        action();
    } catch (const Failure& failure) {
        const std::string cause =
            failure.explanation.empty() ? describe_errno(failure.error) + std::string(".") : failure.explanation;
        throw Error(tr(message, printable(path), cause));
    }
}

}  // namespace

void boot(Kernel& kernel, const KernelOptions& options, const Launch& launch) {
    kernel.files.keeps_writes_in_memory = options.sandbox || options.keeps_writes_in_memory;
    kernel.files.notices_host_changes = options.notices_host_changes && !kernel.files.keeps_writes_in_memory;
    kernel.boot_date = options.start_date ? *options.start_date : kernel.host->date();
    kernel.files.host_uid = launch.user.uid;
    Process& process = make_first_process(kernel, launch);
    on_behalf_of_user(tr_later("Cannot start in the folder {}: {}"), launch.folder, [&] {
        make_file_tree(kernel);
        process.folder = resolve(kernel, process, kernel.files.root, join_path(launch.folder, "."));
        hold(kernel, process.folder);
        open_standard_streams(kernel, process, options);
    });
    if (!options.stdin_file.empty()) {
        on_behalf_of_user(tr_later("Cannot read {}: {}"), options.stdin_file,
                          [&] { open_input_file(kernel, process, options.stdin_file); });
    }
    if (options.script) {
        prepare_terminal_for_script(kernel);
        start_script(kernel, *options.script);
    }
    on_behalf_of_user(tr_later("Cannot run {}: {}"), launch.path, [&] {
        const VnodeId program = resolve(kernel, process, process.folder, launch.path);
        if (options.sandbox) close_sandbox(kernel, process);
        exec(kernel, kernel.threads.at(first_pid), program, {launch.path, launch.arguments, launch.environment});
    });
    release_leftovers(kernel);
}

}  // namespace cutaway::os
