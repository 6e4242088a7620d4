#include "kernel/inspect.h"

#include <cstring>

#include "base/lists.h"
#include "kernel/abi/abi.h"
#include "kernel/file/contents.h"
#include "kernel/file/paths.h"
#include "kernel/kernel.h"
#include "kernel/memory/page_tables.h"
#include "kernel/memory/paging.h"
#include "kernel/step.h"
#include "kernel/syscalls/table.h"

namespace cutaway {
namespace {

using namespace os;

SpaceId space_of(const Kernel& kernel, Pid process) {
    const auto found = kernel.processes.find(process);
    return found != kernel.processes.end() ? found->second.space : SpaceId{};
}

const VmArea* find_area(const Kernel& kernel, Pid process, VirtAddr address) {
    const SpaceId space = space_of(kernel, process);
    return exists(space) ? kernel.spaces.view(space).find(address) : nullptr;
}

u64 code_file_of(const Kernel& kernel, const VmArea& area) {
    return exists(area.file) ? kernel.files.vnodes.view(area.file).as<RegularFile>().code_file : 0;
}

std::optional<std::string> try_to_read(const Kernel& kernel, Host& host, VnodeId file, u64 offset, u64 size) {
    try {
        return read_contents(kernel, host, file, offset, size);
    } catch (const Failure&) {
        return std::nullopt;
    }
}

std::string peek_page(const Kernel& kernel, Host& host, SpaceId space, const VmArea& area, VirtAddr page) {
    const PageTableEntry entry = read_entry(kernel, space, page);
    if (entry.has(PageTableEntry::present)) return std::string(bytes_of(kernel, entry.frame()));
    if (entry.has(swapped_bit)) return {kernel.swap.slots->view(slot_in(entry)).bytes->data(), page_size};
    std::string bytes(page_size, '\0');
    if (exists(area.file)) {
        try_to_read(kernel, host, area.file, area.offset_of(page), page_size)
            .value_or("")
            .copy(bytes.data(), page_size);
    }
    return bytes;
}

PageView describe_page(const Kernel& kernel, VirtAddr page, PageTableEntry entry) {
    if (!entry.has(PageTableEntry::present)) return {page, entry, entry.has(swapped_bit) ? number(slot_in(entry)) : 0};
    const FrameInfo& frame = kernel.frames.view(entry.frame());
    return {page, entry, 0, frame.use == FrameInfo::Use::File, frame.references, frame.is_copy};
}

// Looking up a path fills the kernel's tables, so it is done in a copy.
std::optional<std::string> read_in_copy(const Kernel& original, Host& host, const std::string& path, LastLink last_link,
                                        u64 limit) {
    if (original.threads.empty()) return std::nullopt;
    Hardware hardware = original.hardware;
    Kernel kernel(hardware, original);
    Observer nobody;
    const Attachment attachment(kernel, host, nobody);
    try {
        const Process& process = kernel.process_of(kernel.threads.begin()->second);
        const VnodeId id = resolve(kernel, process, process.folder, path, last_link);
        const Vnode& file = kernel.files.vnodes.view(id);
        if (last_link == LastLink::Keep)
            return file.is<Symlink>() ? std::optional(file.as<Symlink>().target) : std::nullopt;
        if (file.is<GeneratedFile>()) return file.as<GeneratedFile>().text;
        if (!file.is<RegularFile>() || file.status.size > limit) return std::nullopt;
        return read_contents(kernel, host, id, 0, limit);
    } catch (const Failure&) {
        return std::nullopt;
    }
}

}  // namespace

const Hardware& hardware_of(const Kernel& kernel) {
    return kernel.hardware;
}

const KernelCounters& counters(const Kernel& kernel) {
    return kernel.counters;
}

ResourceUse resource_use(const Kernel& kernel) {
    return {kernel.frames.used(), kernel.swap.used(), kernel.files.vnodes.size()};
}

Nanoseconds boot_date(const Kernel& kernel) {
    return kernel.boot_date;
}

Nanoseconds uptime(const Kernel& kernel) {
    return kernel.now();
}

std::optional<Nanoseconds> date_seen_by_guest(const Kernel& kernel) {
    return kernel.has_shown_date ? std::optional(kernel.boot_date) : std::nullopt;
}

std::optional<ExitStatus> first_exit_status(const Kernel& kernel) {
    return kernel.first_exit;
}

bool has_read_piped_input(const Kernel& kernel) {
    return !kernel.console.has_keyboard && kernel.console.input_position > 0;
}

std::optional<Pid> running_thread(const Kernel& kernel) {
    const Pid last = kernel.scheduler.last_to_run;
    return kernel.threads.contains(last) ? std::optional(last) : std::nullopt;
}

Pid acting_thread(const Kernel& kernel) {
    return kernel.scheduler.chosen;
}

std::vector<Pid> process_ids(const Kernel& kernel) {
    return transformed(kernel.processes, [](const auto& row) { return row.first; });
}

std::vector<Pid> thread_ids(const Kernel& kernel) {
    return transformed(kernel.threads, [](const auto& row) { return row.first; });
}

const std::vector<Pid>& ready_threads(const Kernel& kernel) {
    return kernel.scheduler.ready;
}

size_t thread_count(const Kernel& kernel) {
    return kernel.threads.size();
}

Pid last_pid(const Kernel& kernel) {
    return kernel.last_pid;
}

bool has_process(const Kernel& kernel, Pid process) {
    return kernel.processes.contains(process);
}

bool has_thread(const Kernel& kernel, Pid thread) {
    return kernel.threads.contains(thread);
}

bool is_ready(const Kernel& kernel, Pid thread) {
    return std::ranges::count(kernel.scheduler.ready, thread) > 0;
}

Pid process_of(const Kernel& kernel, Pid thread) {
    return kernel.threads.at(thread).process;
}

const CpuState& registers_of(const Kernel& kernel, Pid thread) {
    return kernel.threads.at(thread).cpu;
}

std::span<const Pid> threads_of(const Kernel& kernel, Pid process) {
    const auto found = kernel.processes.find(process);
    return found != kernel.processes.end() ? found->second.threads : std::span<const Pid>();
}

const std::string& auxiliary_vector(const Kernel& kernel, Pid process) {
    return kernel.processes.at(process).program->auxiliary_vector;
}

SignalSet handled_signals(const Kernel& kernel, Pid id) {
    return with_handlers(kernel.processes.at(id), ~SignalSet{0});
}

bool is_on_alternate_stack(const Kernel& kernel, Pid thread, u64 stack_pointer) {
    return kernel.threads.at(thread).alternate_stack.holds(stack_pointer);
}

ProcessView view_process(const Kernel& kernel, Pid id) {
    const Process& process = kernel.processes.at(id);
    return {.id = id,
            .parent = process.parent,
            .group = process.group,
            .session = process.session,
            .name = process.name,
            .program = exists(process.executable) ? kernel.files.vnodes.view(process.executable).path : "",
            .arguments = process.program->arguments,
            .threads = process.threads,
            .children = process.children,
            .exit = process.exit,
            .is_stopped = process.is_stopped,
            .holds_parent = process.holds_parent,
            .instructions = process.usage.instructions,
            .stack_limit = process.limits[RLIMIT_STACK].soft};
}

ThreadView view_thread(const Kernel& kernel, Pid id) {
    const Thread& thread = kernel.threads.at(id);
    const Process& process = kernel.process_of(thread);
    ThreadView view{.id = id,
                    .process = thread.process,
                    .registers = thread.cpu,
                    .blocked_signals = thread.blocked,
                    .pending_signals = thread.pending.set | process.pending.set,
                    .next_signal = next_signal(kernel, thread),
                    .has_faulted = has(thread.pending.set, fault_signals),
                    .is_asleep = thread.wait.has_value(),
                    .has_timeout = thread.wait && thread.wait->until != never,
                    .name = thread.name};
    if (thread.call) {
        view.system_call = abi_of(thread.call->abi).find_call(thread.call->number).name;
        view.system_call_number = thread.call->number;
        view.held_file = number(thread.call->held_file);
    }
    if (thread.tracing && thread.tracing->is_stopped()) {
        view.waits_for = WaitReason::Tracer;
        view.object = number(thread.tracing->tracer);
    } else if (process.is_stopped && !thread.tracing) {
        view.waits_for = WaitReason::Stopped;
    } else if (thread.wait) {
        view.waits_for = thread.wait->reason;
        view.object = thread.wait->object;
    }
    return view;
}

RegionView os::view_area(const Kernel& kernel, const VmArea& area) {
    return {.start = area.start,
            .end = area.end,
            .kind = area.kind,
            .readable = has(area.protection, PROT_READ),
            .writable = has(area.protection, PROT_WRITE),
            .executable = has(area.protection, PROT_EXEC),
            .shared = area.is_shared,
            .path = exists(area.file) ? kernel.files.vnodes.view(area.file).path : "",
            .offset = area.offset,
            .code_file = code_file_of(kernel, area),
            .vnode = number(area.file)};
}

std::vector<RegionView> view_regions(const Kernel& kernel, Pid id) {
    std::vector<RegionView> views;
    const Process& process = kernel.processes.at(id);
    if (!exists(process.space)) return views;
    for (const auto& [start, area] : kernel.spaces.view(process.space).areas) {
        views.push_back(view_area(kernel, area));
    }
    return views;
}

std::optional<RegionView> view_region_at(const Kernel& kernel, Pid process, VirtAddr address) {
    const VmArea* area = find_area(kernel, process, address);
    return area != nullptr ? std::optional(view_area(kernel, *area)) : std::nullopt;
}

std::optional<VirtAddr> shared_address(const Kernel& kernel, Pid process, VirtAddr address, Pid other) {
    if (process == other) return address;
    const SpaceId owner = space_of(kernel, process);
    const SpaceId space = space_of(kernel, other);
    if (!exists(owner) || !exists(space)) return std::nullopt;
    if (owner == space) return address;

    const VmArea* known = kernel.spaces.view(owner).find(address);
    if (known == nullptr || !known->is_shared) return std::nullopt;
    const u64 offset = known->offset_of(address);
    for (const auto& [start, area] : kernel.spaces.view(space).areas) {
        const bool holds_it = area.is_shared && area.file == known->file && offset - area.offset < area.size();
        if (holds_it) return start + (offset - area.offset);
    }
    return std::nullopt;
}

Frame page_table_root(const Kernel& kernel, Pid process) {
    return kernel.spaces.view(space_of(kernel, process)).root;
}

bool is_address_space_loaded(const Kernel& kernel, Pid process) {
    return kernel.cores.running().loaded_space == space_of(kernel, process);
}

PageView view_page(const Kernel& kernel, Pid process, VirtAddr address) {
    const VirtAddr page = address.page_start();
    return describe_page(kernel, page, read_entry(kernel, space_of(kernel, process), page));
}

Forecast forecast_access(const Kernel& kernel, Pid process, VirtAddr address, Access access) {
    return forecast_page(kernel, kernel.processes.at(process), address, access);
}

void for_each_page(const Kernel& kernel, Pid process, VirtAddr start, VirtAddr end,
                   const std::function<void(const PageView&)>& visit) {
    for_each_entry(kernel, space_of(kernel, process), start, end,
                   [&](VirtAddr page, PageTableEntry entry) { visit(describe_page(kernel, page, entry)); });
}

u32 root_vnode(const Kernel& kernel) {
    return number(kernel.files.root);
}

FileView view_file(const Kernel& kernel, u32 id) {
    using Kind = FileView::Kind;
    const Vnode& vnode = kernel.files.vnodes.view(VnodeId{id});
    FileView view = {.mode = vnode.status.mode, .size = vnode.status.size, .has_name = vnode.has_name};
    if (vnode.origin) view.host_path = vnode.origin->path;
    if (vnode.is<RegularFile>()) {
        view.kind = Kind::Regular;
    } else if (vnode.is<TerminalDevice>() && !is_pseudo_terminal(vnode)) {
        view.kind = Kind::Terminal;
    } else if (vnode.is<Symlink>()) {
        view.kind = Kind::Link;
        view.target = vnode.as<Symlink>().target;
    } else if (vnode.is<Pipe>()) {
        view.kind = Kind::Pipe;
        view.size = vnode.as<Pipe>().bytes.size();
    } else if (vnode.is<Socket>()) {
        view.kind = Kind::Socket;
        view.peer = number(vnode.as<Socket>().peer);
    } else if (vnode.is<Directory>()) {
        view.kind = Kind::Folder;
        for (const auto& [name, entry] : vnode.as<Directory>().entries) {
            view.entries[name] = number(entry);
        }
    }
    return view;
}

std::optional<std::string> file_bytes(const Kernel& kernel, Host& host, u32 vnode) {
    return try_to_read(kernel, host, VnodeId{vnode}, 0, unlimited);
}

std::optional<std::string> read_guest_file(const Kernel& kernel, Host& host, const std::string& path, u64 limit) {
    return read_in_copy(kernel, host, path, LastLink::Follow, limit);
}

std::optional<std::string> read_guest_link(const Kernel& kernel, Host& host, const std::string& path) {
    return read_in_copy(kernel, host, path, LastLink::Keep, 0);
}

std::vector<DescriptorView> view_descriptors(const Kernel& kernel, Pid id) {
    std::vector<DescriptorView> views;
    const std::vector<Descriptor>& descriptors = kernel.processes.at(id).descriptors;
    for (size_t index = 0; index < descriptors.size(); index++) {
        const Descriptor& descriptor = descriptors[index];
        if (!exists(descriptor.file)) continue;
        const OpenFile& file = kernel.files.open_files.view(descriptor.file);
        views.push_back({.number = static_cast<int>(index),
                         .open_file = number(descriptor.file),
                         .vnode = number(file.vnode),
                         .name = kernel.files.vnodes.view(file.vnode).path,
                         .readable = file.is_readable(),
                         .writable = file.is_writable(),
                         .closes_on_exec = descriptor.closes_on_exec,
                         .offset = file.offset,
                         .opened_by = file.opened_by});
    }
    return views;
}

OpenFileView view_open_file(const Kernel& kernel, u32 id) {
    const OpenFile& file = kernel.files.open_files.view(OpenFileId{id});
    OpenFileView view = {.serial = file.serial,
                         .vnode = number(file.vnode),
                         .name = kernel.files.vnodes.view(file.vnode).path,
                         .readable = file.is_readable(),
                         .writable = file.is_writable(),
                         .offset = file.offset,
                         .opened_by = file.opened_by};
    for (const auto& [thread_id, thread] : kernel.threads) {
        if (thread.call && number(thread.call->held_file) == id) view.holders.push_back(thread_id);
    }
    view.references = file.references - view.holders.size();
    return view;
}

size_t peek(const Kernel& kernel, Host& host, Pid process, VirtAddr address, std::span<u8> bytes) {
    size_t done = 0;
    while (done < bytes.size()) {
        const VirtAddr next = address + done;
        const VmArea* area = find_area(kernel, process, next);
        if (area == nullptr) break;
        const std::string page = peek_page(kernel, host, kernel.processes.at(process).space, *area, next.page_start());
        done += page.copy(reinterpret_cast<char*>(&bytes[done]), bytes.size() - done, next.page_offset());
    }
    os::show_buffered_frames(kernel, process, address, bytes.first(done));
    return done;
}

CodeOrigin code_origin(const Kernel& kernel, Pid process, VirtAddr address) {
    const VmArea* area = find_area(kernel, process, address);
    const u64 file = area != nullptr ? code_file_of(kernel, *area) : 0;
    return {file, file != 0 ? area->offset_of(address) : address.value};
}

u64 code_file_count(const Kernel& kernel) {
    return kernel.files.code_files->size();
}

std::string code_file_path(const Kernel& kernel, u64 file) {
    return kernel.files.code_files->at(file - 1).path;
}

std::optional<std::string> code_file_bytes(const Kernel& kernel, Host& host, u64 file) {
    const VnodeId vnode = kernel.files.code_files->at(file - 1).vnode;
    return exists(vnode) ? file_bytes(kernel, host, number(vnode)) : std::nullopt;
}

std::string signal_name(int signal) {
    if (signal == SIGIO) return "SIGIO";  // glibc calls it SIGPOLL, but shells do not
    const char* name = signal < first_real_time_signal ? sigabbrev_np(signal) : nullptr;
    return "SIG" + (name != nullptr ? name : std::to_string(signal));
}

std::vector<std::string> signal_names(u64 set) {
    std::vector<std::string> names;
    for (int signal = 1; signal <= last_signal; signal++) {
        if (has(set, signal_bit(signal))) names.push_back(signal_name(signal));
    }
    return names;
}

}  // namespace cutaway
