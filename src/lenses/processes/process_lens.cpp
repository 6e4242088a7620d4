#include "lenses/processes/process_lens.h"

#include <cerrno>
#include <climits>

#include "base/text.h"

namespace cutaway {

constexpr size_t most_records = 100'000;
constexpr size_t longest_command = 200;
constexpr size_t most_descriptors = 1024;
constexpr size_t most_paths = 8;
constexpr int first_ordinary_descriptor = 3;

ProcessLens::ProcessLens(const Inspector& inspector) : inspector_(inspector) {
    summary_.records.push_back({.id = first_pid, .parent = launcher_pid});
    latest_[first_pid] = 0;
}

ProcessRecord* ProcessLens::find(Pid process) {
    const auto found = latest_.find(process);
    return found != latest_.end() ? &summary_.records[found->second] : nullptr;
}

void ProcessLens::on_fork(const ForkEvent& fork) {
    ProcessRecord* parent = find(fork.parent);
    if (fork.child == fork.parent) {
        if (parent != nullptr) parent->threads++;
        return;
    }
    summary_.count++;
    latest_.erase(fork.child);
    if (parent == nullptr || summary_.records.size() == most_records) return;
    latest_[fork.child] = summary_.records.size();
    parent->children.push_back(summary_.records.size());
    summary_.records.push_back({.id = fork.child, .parent = fork.parent, .command = parent->command});
}

void ProcessLens::on_exec(Pid process) {
    if (ProcessRecord* record = find(process)) {
        const ProcessView view = view_process(inspector_.kernel(), process);
        record->command = join(view.arguments, " ").substr(0, longest_command);
    }
}

void ProcessLens::on_exit(Pid process, ExitStatus status) {
    ProcessRecord* record = find(process);
    if (record == nullptr) return;
    const ProcessView view = view_process(inspector_.kernel(), process);
    record->exit = status;
    record->instructions = view.instructions;
    for (const Pid child : view.children) {
        if (ProcessRecord* abandoned = find(child)) abandoned->was_abandoned = true;
    }
    if (status.signal != 0) return;  // it had no chance to close anything
    for (const DescriptorView& descriptor : view_descriptors(inspector_.kernel(), process)) {
        if (descriptor.number >= first_ordinary_descriptor && descriptor.opened_by == process &&
            record->left_open.size() < most_descriptors) {
            record->left_open.push_back({descriptor.number, descriptor.name});
        }
    }
}

void ProcessLens::on_signal(const SignalEvent& signal) {
    if (signal.kind != SignalEvent::Kind::Merged) return;
    if (ProcessRecord* record = find(signal.process)) record->merged_signals[signal.signal]++;
}

// Absolute paths are mostly the loader's and the C library's, which try one folder after another.
void ProcessLens::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (result.value != -ENOENT || (call.name != "open" && call.name != "openat")) return;
    ProcessRecord* record = find(call.process);
    if (record == nullptr || record->not_found.size() == most_paths) return;
    const VirtAddr name(call.arguments[call.name == "open" ? 0 : 1]);
    const std::string path = inspector_.read_text(call.process, name, PATH_MAX);
    if (!path.starts_with('/') && std::ranges::count(record->not_found, path) == 0) record->not_found.push_back(path);
}

ProcessSummary ProcessLens::finish() {
    for (const Pid process : process_ids(inspector_.kernel())) {
        ProcessRecord* record = find(process);
        if (record != nullptr && !record->exit) {
            record->instructions = view_process(inspector_.kernel(), process).instructions;
        }
    }
    latest_.clear();
    return std::move(summary_);
}

}  // namespace cutaway
