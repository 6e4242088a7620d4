#include "explore/outliner.h"

#include <utility>

#include "base/lists.h"

namespace cutaway::explore {

void Outliner::note_instruction(VirtAddr address) {
    if (address == knowledge_.library.pthread_self()) outline_.ids_in_hand++;
    if (address == knowledge_.library.pthread_detach() && outline_.ids_in_hand > 0) outline_.ids_in_hand--;
}

void Outliner::note_call(const os::CallEffects& call, const os::StreamEffects& streams) {
    outline_.watches_processes |= call.watches_processes;
    extend(outline_.stream_uses, streams.uses);
    is_opening_stream_ = streams.opens_stream;
}

void Outliner::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (call.name == "gettid") outline_.ids_in_hand++;
    if (std::exchange(is_opening_stream_, false) && result.value >= 0)
        outline_.stream_uses.push_back(os::opening_of(kernel_, call.process, static_cast<i32>(result.value)));
}

void Outliner::on_signal(const SignalEvent& event) {
    if (event.kind == SignalEvent::Kind::Sent) outline_.disturbed.push_back(event.process);
}

void Outliner::on_exit(Pid process, ExitStatus /*status*/) {
    outline_.disturbed.push_back(process);
    extend(outline_.stream_uses, os::closings_at_exit(kernel_, process));
}

void Outliner::on_reap(Pid parent, Pid child) {
    if (parent == outline_.process) outline_.reaped.push_back(child);
}

}  // namespace cutaway::explore
