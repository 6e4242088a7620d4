#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/messages.h"
#include "view/program/panes.h"

namespace cutaway::view {
namespace {

constexpr i64 rows_around = 100;
constexpr size_t most_processes = 8;
constexpr size_t most_descriptors = 32;

Json name_signals(u64 set) {
    Json names = Json::array();
    for (int signal = 1; signal <= os::last_signal; signal++) {
        if (os::has(set, os::signal_bit(signal))) names.push_back(signal_name(signal));
    }
    return names;
}

// The window moves in jumps, so that most steps leave its rows where they are.
Json show_log(const Notes& notes, Moment moment) {
    const std::vector<Happening>& all = notes.happenings;
    const i64 now = std::ranges::lower_bound(all, moment, {}, &Happening::moment) - all.begin();
    const i64 first = std::max<i64>(now / rows_around - 1, 0) * rows_around;
    const i64 end = std::min<i64>(first + 3 * rows_around, std::ssize(all));

    constexpr std::array kinds = {"call", "fork", "exec", "exit", "switch", "signal"};
    Json rows = Json::array();
    std::set<Pid> threads;
    for (const Happening& row : std::span(all).subspan(first, end - first)) {
        rows.push_back({{"at", row.moment},
                        {"kind", kinds[static_cast<size_t>(row.kind)]},
                        {"thread", number_of(row.thread)},
                        {"other", number_of(row.other)},
                        {"text", row.text}});
        threads.insert({row.thread, row.other});
    }
    Json lanes = Json::array();
    for (const Pid thread : threads) {
        const auto lane = notes.lanes.find(thread);
        if (lane == notes.lanes.end()) continue;
        lanes.push_back({{"thread", number_of(thread)},
                         {"born", lane->second.born},
                         {"ended", lane->second.ended != end_of_time ? Json(lane->second.ended) : Json()}});
    }
    return {
        {"rows", rows}, {"lanes", lanes}, {"is_full", all.size() == Notes::most_happenings && end == std::ssize(all)}};
}

std::string describe_state(Session& session, const ThreadView& thread) {
    if (thread.waits_for == WaitReason::Stopped) return tr("stopped");
    if (thread.waits_for) return tr("waits in {}", thread.system_call);
    return session.history().next_step().thread == thread.id ? tr("running") : tr("ready");
}

Json show_threads(Session& session, const ProcessView& process) {
    Json threads = Json::array();
    for (const Pid id : std::span(process.threads).first(std::min(process.threads.size(), most_processes))) {
        const ThreadView thread = view_thread(session.kernel(), id);
        threads.push_back({{"id", number_of(id)},
                           {"state", describe_state(session, thread)},
                           {"pending", name_signals(thread.pending_signals)},
                           {"blocked", name_signals(thread.blocked_signals)}});
    }
    return threads;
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

// A table in the order in which its rows are first met, so that few arrows cross.
struct Rows {
    Json rows = Json::array();

    void add(const Json& row) {
        if (std::find(rows.begin(), rows.end(), row) == rows.end()) rows.push_back(row);
    }
};

}  // namespace

Json show_kernel(Session& session, const Focus& focus) {
    Json processes = Json::array();
    Rows open_files;
    Rows vnodes;
    for (const Pid id : choose_processes(session.kernel(), focus.process())) {
        const ProcessView process = view_process(session.kernel(), id);
        Json descriptors = Json::array();
        for (const DescriptorView& descriptor : view_descriptors(session.kernel(), id)) {
            if (descriptors.size() == most_descriptors) break;
            descriptors.push_back({{"number", descriptor.number}, {"file", descriptor.open_file}});
            const FileView vnode = view_file(session.kernel(), descriptor.vnode);
            // The standard streams reach the one terminal by three handles of the host's.
            const std::string file =
                vnode.kind == FileView::Kind::Terminal ? descriptor.name : std::to_string(descriptor.vnode);
            open_files.add({{"id", descriptor.open_file},
                            {"mode", std::string(descriptor.readable ? "r" : "") + (descriptor.writable ? "w" : "")},
                            {"offset", descriptor.offset},
                            {"references", descriptor.references},
                            {"vnode", file}});
            vnodes.add({{"id", file}, {"name", descriptor.name}, {"note", describe_vnode(vnode)}});
        }
        processes.push_back({{"id", number_of(id)},
                             {"name", process.name},
                             {"parent", number_of(process.parent)},
                             {"group", number_of(process.group)},
                             {"threads", show_threads(session, process)},
                             {"descriptors", descriptors}});
    }
    return {{"log", show_log(session.notes(), focus.moment)},
            {"processes", processes},
            {"open_files", open_files.rows},
            {"vnodes", vnodes.rows}};
}

}  // namespace cutaway::view
