// Tells why a run never ends.
#include <algorithm>

#include "base/messages.h"
#include "base/text.h"
#include "explore/explanations.h"
#include "lenses/faults/explanations.h"

namespace cutaway::explore {
namespace {

struct Want {
    std::string mutex;
    Pid owner{};
};

std::map<Pid, Want> find_wants(Inspector& inspector, const std::vector<Diagnostic>& waits) {
    constexpr u64 owner_in_mutex = 8;  // glibc's pthread_mutex_t
    std::map<Pid, Want> wants;
    for (const Diagnostic& wait : waits) {
        if (wait.kind != "mutex") continue;
        const ThreadView thread = view_thread(inspector.kernel(), wait.thread);
        const VirtAddr mutex(thread.object);
        std::string name = name_variable(inspector, thread, mutex).name;
        name = name.substr(0, std::min({name.find(".__data"), name.find("->__data"), name.find("._M_")}));
        const u64 owner = inspector.read_word(thread.process, mutex + owner_in_mutex, sizeof(Pid)).value_or(0);
        wants[thread.id] = {name.empty() ? format_hex(mutex.value) : '\'' + name + '\'', static_cast<Pid>(owner)};
    }
    return wants;
}

std::vector<Pid> find_cycle(const std::map<Pid, Want>& wants) {
    for (const auto& [start, first] : wants) {
        std::vector<Pid> chain = {start};
        for (Pid next = first.owner; wants.contains(next) && chain.size() <= wants.size();
             next = wants.at(next).owner) {
            if (next == start) return chain;
            chain.push_back(next);
        }
    }
    return {};
}

}  // namespace

std::vector<Diagnostic> explain_deadlock(Inspector& inspector) {
    std::vector<Diagnostic> diagnostics = explain_hang(inspector);
    const std::map<Pid, Want> wants = find_wants(inspector, diagnostics);
    const std::vector<Pid> cycle = find_cycle(wants);
    if (cycle.size() < 2) return diagnostics;

    Diagnostic summary = {.severity = Diagnostic::Severity::Hang,
                          .kind = "deadlock",
                          .headline = tr("{} threads wait for one another's mutexes", cycle.size()),
                          .help = tr("Make every thread take these mutexes in the same order.")};
    for (size_t index = 0; index < cycle.size(); index++) {
        const Want& held = wants.at(cycle[(index + cycle.size() - 1) % cycle.size()]);
        summary.notes.push_back(
            tr("Thread {} holds {} and wants {}.", number_of(cycle[index]), held.mutex, wants.at(cycle[index]).mutex));
    }
    diagnostics.insert(diagnostics.begin(), summary);
    return diagnostics;
}

std::vector<Diagnostic> explain_spin(Inspector& inspector) {
    std::vector<Diagnostic> diagnostics;
    for (const Pid id : thread_ids(inspector.kernel())) {
        const ThreadView thread = view_thread(inspector.kernel(), id);
        if (thread.is_asleep && !thread.has_timeout && !ready_threads(inspector.kernel()).empty()) continue;
        Diagnostic diagnostic = begin_diagnostic(inspector, thread, unwind_stack(inspector, thread));
        diagnostic.severity = Diagnostic::Severity::Hang;
        diagnostic.kind = "spin";
        diagnostic.headline = id == thread.process ? tr("process {} ({}) never gets out of this loop", number_of(id),
                                                        diagnostic.process_name)
                                                   : tr("thread {} never gets out of this loop", number_of(id));
        diagnostics.push_back(std::move(diagnostic));
    }
    return diagnostics;
}

}  // namespace cutaway::explore
