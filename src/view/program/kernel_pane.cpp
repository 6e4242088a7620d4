#include <algorithm>
#include <set>

#include "base/messages.h"
#include "view/program/panes.h"

namespace cutaway::view {
namespace {

constexpr i64 rows_around = 100;
constexpr size_t most_processes = 8;
constexpr size_t most_descriptors = 32;

// The window moves in jumps, so that most steps leave its rows where they are.
answers::KernelLog show_log(const Notes& notes, Moment moment) {
    const std::vector<Happening>& all = notes.happenings;
    const i64 now = std::ranges::lower_bound(all, moment, {}, &Happening::at) - all.begin();
    const i64 first = std::max<i64>(now / rows_around - 1, 0) * rows_around;
    const i64 end = std::min<i64>(first + 3 * rows_around, std::ssize(all));

    answers::KernelLog log = {.rows = {all.begin() + first, all.begin() + end}};
    std::set<Pid> threads;
    for (const Happening& row : log.rows) {
        threads.insert({row.thread, row.other});
    }
    for (const Pid thread : threads) {
        if (notes.lanes.contains(thread)) log.lanes.push_back(notes.lanes.at(thread));
    }
    log.is_full = all.size() == Notes::most_happenings && end == std::ssize(all);
    return log;
}

std::string describe_state(Session& session, const ThreadView& thread) {
    if (thread.waits_for == WaitReason::Stopped) return tr("stopped");
    if (thread.waits_for) return tr("waits in {}", thread.system_call);
    return session.history().next_step().thread == thread.id ? tr("running") : tr("ready");
}

answers::Process show_process(Session& session, Pid id) {
    const ProcessView process = view_process(session.kernel(), id);
    answers::Process shown = {id, process.name, process.parent, process.group};
    for (const Pid member : std::span(process.threads).first(std::min(process.threads.size(), most_processes))) {
        const ThreadView thread = view_thread(session.kernel(), member);
        shown.threads.push_back({member, describe_state(session, thread), signal_names(thread.pending_signals),
                                 signal_names(thread.blocked_signals)});
    }
    return shown;
}

std::string describe_vnode(const FileView& file) {
    if (file.kind == FileView::Kind::Pipe) return tr_plural("holds {} byte", "holds {} bytes", file.size, file.size);
    if (file.kind == FileView::Kind::Regular) return tr_plural("{} byte", "{} bytes", file.size, file.size);
    return file.kind == FileView::Kind::Terminal ? tr("terminal") : "";
}

// Of many processes, those nearest to the focus.
std::vector<Pid> choose_processes(const Kernel& kernel, Pid focused) {
    std::vector<Pid> ids = process_ids(kernel);
    std::erase_if(ids, [](Pid id) { return id < first_pid; });
    std::ranges::stable_sort(ids, {}, [&](Pid id) { return std::abs(number_of(id) - number_of(focused)); });
    ids.resize(std::min(ids.size(), most_processes));
    std::ranges::sort(ids);
    return ids;
}

// A table is in the order in which its rows are first met, so that few arrows cross.
template <typename Row>
void add_if_new(std::vector<Row>& table, const Row& row) {
    if (std::ranges::count(table, row.id, &Row::id) == 0) table.push_back(row);
}

}  // namespace

answers::Kernel show_kernel(Session& session, const Focus& focus) {
    answers::Kernel shown = {show_log(session.notes(), focus.moment)};
    for (const Pid id : choose_processes(session.kernel(), focus.process())) {
        answers::Process& process = shown.processes.emplace_back(show_process(session, id));
        for (const DescriptorView& descriptor : view_descriptors(session.kernel(), id)) {
            if (process.descriptors.size() == most_descriptors) break;
            process.descriptors.push_back({descriptor.number, descriptor.open_file});
            const FileView vnode = view_file(session.kernel(), descriptor.vnode);
            // The standard streams reach the one terminal by three handles of the host's.
            const std::string file =
                vnode.kind == FileView::Kind::Terminal ? descriptor.name : std::to_string(descriptor.vnode);
            const std::string mode = std::string(descriptor.readable ? "r" : "") + (descriptor.writable ? "w" : "");
            add_if_new(shown.open_files, {descriptor.open_file, mode, descriptor.offset, descriptor.references, file});
            add_if_new(shown.vnodes, {file, descriptor.name, describe_vnode(vnode)});
        }
    }
    return shown;
}

}  // namespace cutaway::view
