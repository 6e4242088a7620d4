// What each core is doing. The way of an access over the bus comes with the caches' answer.
#include "base/lists.h"
#include "view/program/panes.h"
#include "view/program/stack.h"

namespace cutaway::view {
namespace {

// "count, counter.c:12"
std::string describe_whereabouts(Inspector& inspector, Pid thread) {
    constexpr size_t deepest = 32;
    const std::vector<Call> calls = find_calls(inspector, view_thread(inspector.kernel(), thread), deepest);
    const size_t own = users_call(calls);
    const std::string function = name_call(inspector, calls, own);
    const std::optional<SourceLine> line = calls[own].line();
    return line ? fmt::format("{}, {}", function, inspector.show(*line).file_and_line()) : function;
}

}  // namespace

answers::Cores show_cores(Session& session, const Focus& /*focus*/) {
    const Kernel& kernel = session.kernel();
    const Hardware& hardware = hardware_of(kernel);
    answers::Cores shown = {.elapsed_cycles = elapsed_cycles(kernel),
                            .coherence_misses = hardware.totals().coherence_misses};
    for (const CoreView& core : view_cores(kernel)) {
        answers::Core& card = shown.cores.emplace_back(answers::Core{.busy_cycles = core.busy_cycles});
        if (!os::exists(core.thread)) continue;
        card.thread = core.thread;
        card.place = describe_whereabouts(session.inspector(), core.thread);
        card.has_turn = core.thread == session.history().next_step().thread;
    }
    return shown;
}

}  // namespace cutaway::view
