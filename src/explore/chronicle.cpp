#include "explore/chronicle.h"

#include <fmt/format.h>

#include "base/messages.h"
#include "base/text.h"
#include "explore/variable_names.h"

namespace cutaway::explore {
namespace {

std::string again_if(bool is_again, const std::string& place) {
    return is_again ? tr("{} again", place) : place;
}

}  // namespace

Chronicler::Chronicler(Machine& machine, Inspector& inspector, Engine& engine, const Knowledge& knowledge)
    : PlainObserver(machine), faults(inspector), inspector_(inspector), engine_(engine), knowledge_(knowledge) {
    for (const auto& [id, thread] : machine.kernel().threads) {
        cast[id] = thread.process;
    }
}

void Chronicler::add(Deed deed) {
    if (!acts.empty()) acts.back().deeds.push_back(std::move(deed));
}

void Chronicler::on_print(std::string_view bytes) {
    if (acts.empty()) return;
    std::vector<Deed>& deeds = acts.back().deeds;
    if (deeds.empty() || deeds.back().kind != Deed::Kind::Prints) deeds.push_back({Deed::Kind::Prints});
    deeds.back().text += bytes;
}

// Following accesses needs the interpreter, and is of use only where the search has found memory to be shared.
CpuInterests Chronicler::interests() const {
    const bool shares_memory = !knowledge_.sites.empty();
    return {.calls = true, .instructions = shares_memory, .accesses = shares_memory};
}

void Chronicler::on_instruction(VirtAddr address, unsigned /*length*/) {
    site_ = address;
    if (!acts.empty() && knowledge_.is_site(address)) passes_[{acts.back().thread, address}]++;
}

void Chronicler::on_call(VirtAddr site, VirtAddr /*target*/, VirtAddr /*stack*/) {
    if (!acts.empty() && !knowledge_.is_site(site)) passes_[{acts.back().thread, site}]++;
}

bool Chronicler::is_programs(VirtAddr site) {
    const auto [page, is_new] = pages_.try_emplace({running, site.page_start()});
    if (is_new) {
        const u64 file = origin_of(site).file;
        page->second = file == 0 || !is_system_path(code_file_path(inspector_.kernel(), file));
    }
    return page->second;
}

void Chronicler::on_access(const DataAccess& access) {
    if (acts.empty() || !is_programs(site_)) return;
    const Pid thread = acts.back().thread;
    if (const auto found = waiting_.find(thread); found != waiting_.end() && found->second.site == site_) {
        const Waiting& waiting = found->second;
        const std::string place =
            access.access == Access::Write ? tr("its write at {}", waiting.line) : tr("its read at {}", waiting.line);
        acts[waiting.act].deeds.back().text = again_if(waiting.is_again, place);
        waiting_.erase(found);
    }
    const std::optional<LostUpdate> loss = updates_.note({thread, origin_of(site_), acts.size() - 1}, access);
    if (!loss || acts[loss->reader.act].loss) return;
    // Naming the variable needs the registers, which are in order only between instructions.
    untold_loss_ = loss;
    engine_.request_stop();
}

void Chronicler::on_pause() {
    if (!untold_loss_) return;
    const LostUpdate loss = *std::exchange(untold_loss_, std::nullopt);
    const std::string name =
        name_variable(inspector_, view_thread(inspector_.kernel(), loss.reader.thread), loss.address).name;
    acts[loss.reader.act].loss = {name.empty() ? format_hex(loss.address.value) : '\'' + name + '\'',
                                  describe_site(loss.reader), describe_site(loss.writer), loss.writer};
}

void Chronicler::on_fork(const ForkEvent& fork) {
    cast[fork.child_thread] = fork.child;
    add({Deed::Kind::Starts, "", fork.child_thread});
}

void Chronicler::on_exec(Pid process) {
    faults.on_exec(process);
    updates_.forget(process);
    std::erase_if(pages_, [&](const auto& row) { return row.first.first == process; });
    std::erase_if(passes_, [&](const auto& row) { return row.first.first == process; });
    add({Deed::Kind::Runs, view_process(inspector_.kernel(), process).name});
}

void Chronicler::on_reap(Pid parent, Pid child) {
    if (parent == running) add({Deed::Kind::Reaps, "", child});
}

void Chronicler::on_thread_exit(Pid process, Pid thread) {
    faults.on_thread_exit(process, thread);
    updates_.forget(thread);
}

void Chronicler::on_exit(Pid process, ExitStatus status) {
    faults.on_exit(process, status);
    add(status.signal != 0 ? Deed{Deed::Kind::Dies, signal_name(status.signal)} : Deed{Deed::Kind::Exits});
}

void Chronicler::on_signal(const SignalEvent& event) {
    using Kind = SignalEvent::Kind;
    faults.on_signal(event);
    if (event.kind == Kind::Handled) {
        updates_.enter_handler(event.thread, event.signal);
        add({Deed::Kind::Handles, signal_name(event.signal)});
    }
    if (event.kind == Kind::Stopped) add({Deed::Kind::Stops, signal_name(event.signal)});
    if ((event.kind == Kind::Sent || event.kind == Kind::Merged) && event.signal != SIGCHLD) add_sending(event);
}

// abort() and raise() signal the calling thread alone. So does the kernel, for a fault or a broken pipe.
void Chronicler::add_sending(const SignalEvent& event) {
    if (acts.empty()) return;
    const bool is_for_process = !os::exists(event.thread);
    const Pid target = is_for_process ? event.process : event.thread;
    const bool is_alone = view_process(inspector_.kernel(), event.process).threads.size() == 1;
    if (target != acts.back().thread || (is_for_process && !is_alone)) {
        return add({Deed::Kind::Sends, signal_name(event.signal), target, is_for_process});
    }
    const bool is_own_doing = os::exists(event.sender) && event.signal != SIGPIPE && event.signal != SIGXFSZ;
    add({is_own_doing ? Deed::Kind::Raises : Deed::Kind::Gets, signal_name(event.signal)});
}

void Chronicler::end_leg(const Leg& leg) {
    const Kernel& kernel = inspector_.kernel();
    if (!os::exists(leg.thread)) return;
    if (!kernel.threads.contains(leg.thread)) {
        const auto process = kernel.processes.find(cast.at(leg.thread));
        if (process != kernel.processes.end() && !process->second.exit) add({Deed::Kind::Ends});
        return;
    }
    updates_.note_pause(leg.thread, acts.size() - 1);
    if (leg.has_stop() || kernel.threads.at(leg.thread).wait) {
        add({leg.has_stop() ? Deed::Kind::SetAside : Deed::Kind::Blocks, describe_place(leg)});
    }
}

bool Chronicler::has_called_before(Pid thread, VirtAddr within_call) const {
    constexpr u64 longest_call = 8;
    const auto after = passes_.upper_bound({thread, within_call});
    if (after == passes_.begin()) return false;
    const auto& [place, count] = *std::prev(after);
    return place.first == thread && within_call - place.second < longest_call && count > 1;
}

std::string Chronicler::describe_line(const SourcePlace& source, const std::string& function) {
    if (source.file.empty()) return abbreviate_function_name(function);
    if (main_file_.empty()) main_file_ = source.file;
    return source.file == main_file_ ? tr("line {}", source.line) : source.file_and_line();
}

std::string Chronicler::describe_site(const Accessor& accessor) {
    const CodePlace place = inspector_.locate(accessor.origin);
    const auto line = place.binary != nullptr ? place.binary->users_line_at(place.address) : std::nullopt;
    return describe_line(line ? inspector_.show(*line) : SourcePlace{}, place.function_name());
}

// In terms of the user's code: its line, and the library function that it has called.
std::string Chronicler::describe_place(const Leg& leg) {
    constexpr size_t deepest = 40;
    constexpr u64 call_and_a_byte = 3;
    ThreadView thread = view_thread(inspector_.kernel(), leg.thread);
    const VirtAddr next = thread.registers.rip;
    // glibc's clone has no unwinding information just after its call, so the frame is found from before that.
    const bool is_after_call = inspector_.read_bytes(thread.process, next - 2, 2) == "\x0f\x05";
    if (thread.system_call.empty() && is_after_call) thread.registers.rip -= call_and_a_byte;
    const Backtrace calls = name_frames(inspector_, unwind_stack(inspector_, thread, deepest));
    const StackFrame* own = calls.users_frame();
    const std::string call(leg.has_stop() ? leg.call : thread.system_call);
    if (own == nullptr) return !call.empty() ? call : tr("its next step in {}", calls.frames[0].binary);

    const std::string line = describe_line(own->source, own->function);
    if (own == calls.frames.data()) {
        const bool is_again = passes_.contains({leg.thread, next});
        if (knowledge_.is_site(next)) waiting_[leg.thread] = {acts.size() - 1, next, line, is_again};
        return again_if(is_again, knowledge_.is_site(next) ? tr("its access at {}", line) : line);
    }
    const std::string called = abbreviate_function_name(std::prev(own)->function);
    const bool is_again = has_called_before(leg.thread, own->address);
    if (!leg.has_stop() || call.ends_with(called)) return again_if(is_again, tr("{} ({})", line, called));
    return again_if(is_again,
                    call.empty() ? tr("the end of {} ({})", line, called) : tr("{} ({}, in {})", line, call, called));
}

}  // namespace cutaway::explore
