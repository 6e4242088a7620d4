#include "explore/trace_recorder.h"

#include "base/messages.h"
#include "base/text.h"
#include "explore/explanations.h"

namespace cutaway::explore {
namespace {

std::string again_if(bool is_again, const std::string& place) {
    return is_again ? tr("{} again", place) : place;
}

}  // namespace

TraceRecorder::TraceRecorder(Machine& machine, Inspector& inspector, Engine& engine, const Knowledge& knowledge)
    : PlainObserver(machine), faults(inspector), inspector_(inspector), engine_(engine), knowledge_(knowledge) {
    for (const Pid thread : thread_ids(machine.kernel())) {
        thread_owners[thread] = process_of(machine.kernel(), thread);
    }
}

void TraceRecorder::add(Action action) {
    if (!turns.empty()) turns.back().actions.push_back(std::move(action));
}

void TraceRecorder::on_print(std::string_view bytes) {
    if (turns.empty()) return;
    std::vector<Action>& actions = turns.back().actions;
    if (actions.empty() || actions.back().kind != Action::Kind::Prints) actions.push_back({Action::Kind::Prints});
    actions.back().text += bytes;
}

// Following accesses needs the interpreter, and is of use only where the search has found memory to be shared.
CpuInterests TraceRecorder::interests() const {
    const bool shares_memory = !knowledge_.sites.empty();
    return {.calls = true, .instructions = shares_memory, .accesses = shares_memory};
}

void TraceRecorder::on_instruction(VirtAddr address, unsigned /*length*/) {
    site_ = address;
    if (!turns.empty() && knowledge_.is_site(address)) passes_[{turns.back().thread, address}]++;
}

void TraceRecorder::on_call(VirtAddr site, VirtAddr /*target*/, VirtAddr /*stack*/) {
    if (!turns.empty() && !knowledge_.is_site(site)) passes_[{turns.back().thread, site}]++;
}

bool TraceRecorder::is_programs(VirtAddr site) {
    const auto [page, is_new] = pages_.try_emplace({running, site.page_start()});
    if (is_new) {
        const u64 file = origin_of(site).file;
        page->second = file == 0 || !is_system_path(code_file_path(inspector_.kernel(), file));
    }
    return page->second;
}

void TraceRecorder::on_access(const DataAccess& access) {
    if (turns.empty() || !is_programs(site_)) return;
    const Pid thread = turns.back().thread;
    if (const auto found = waiting_.find(thread); found != waiting_.end() && found->second.site == site_) {
        const Waiting& waiting = found->second;
        const std::string place =
            access.access == Access::Write ? tr("its write at {}", waiting.line) : tr("its read at {}", waiting.line);
        turns[waiting.turn].actions.back().text = again_if(waiting.is_again, place);
        waiting_.erase(found);
    }
    const Accessor accessor = {thread, origin_of(site_), turns.size() - 1};
    look_for_buffered_store(accessor, access);
    const std::optional<LostUpdate> loss = updates_.note(accessor, access);
    if (!loss || turns[loss->reader.turn].loss) return;
    // Naming the variable needs the registers, which are in order only between instructions.
    untold_loss_ = loss;
    engine_.request_stop();
}

void TraceRecorder::on_pause() {
    if (untold_stale_) tell_stale_access(*std::exchange(untold_stale_, std::nullopt));
    if (!untold_loss_) return;
    const LostUpdate loss = *std::exchange(untold_loss_, std::nullopt);
    turns[loss.reader.turn].loss = {quote_variable(loss.reader.thread, loss.address), describe_site(loss.reader),
                                    describe_site(loss.writer), loss.writer};
}

std::string TraceRecorder::quote_variable(Pid thread, VirtAddr address) {
    const std::string name = name_variable(inspector_, view_thread(inspector_.kernel(), thread), address).name;
    return name.empty() ? format_hex(address.value) : '\'' + name + '\'';
}

void TraceRecorder::note_held_store(Pid thread) {
    const std::span<const BufferedStore> stores = buffered_stores(inspector_.kernel(), thread);
    if (stores.empty()) return;
    const std::string variable = quote_variable(thread, stores.front().address);
    turns.back().held.push_back({variable, describe_site({thread, origin_of(stores.front().site)})});
    holders_[thread] = turns.size() - 1;
    add({Action::Kind::Holds, variable});
}

void TraceRecorder::look_for_buffered_store(const Accessor& accessor, const DataAccess& access) {
    const Kernel& kernel = inspector_.kernel();
    for (const auto& [owner, turn] : holders_) {
        if (owner == accessor.thread || !has_thread(kernel, owner) || process_of(kernel, owner) != running) continue;
        for (const BufferedStore& store : buffered_stores(kernel, owner)) {
            if (store.address >= access.address + access.size || access.address >= store.address + store.size) continue;
            untold_stale_ = {owner, store, accessor, access.access == Access::Read || access.modifies};
            engine_.request_stop();
        }
    }
}

// The store that matters may be a later one than the first that was held.
void TraceRecorder::tell_stale_access(const StaleAccess& stale) {
    turns[holders_.at(stale.owner)].held.back() = {quote_variable(stale.owner, stale.store.address),
                                                   describe_site({stale.owner, origin_of(stale.store.site)}),
                                                   stale.accessor.thread, describe_site(stale.accessor), stale.reads};
    holders_.erase(stale.owner);
}

void TraceRecorder::on_fork(const ForkEvent& fork) {
    thread_owners[fork.child_thread] = fork.child;
    add({Action::Kind::Starts, "", fork.child_thread});
}

void TraceRecorder::on_exec(Pid process) {
    faults.on_exec(process);
    updates_.forget(process);
    std::erase_if(pages_, [&](const auto& row) { return row.first.first == process; });
    std::erase_if(passes_, [&](const auto& row) { return row.first.first == process; });
    add({Action::Kind::Runs, view_process(inspector_.kernel(), process).name});
}

void TraceRecorder::on_reap(Pid parent, Pid child) {
    if (parent == running) add({Action::Kind::Reaps, "", child});
}

void TraceRecorder::on_thread_exit(Pid process, Pid thread) {
    faults.on_thread_exit(process, thread);
    updates_.forget(thread);
}

void TraceRecorder::on_exit(Pid process, ExitStatus status) {
    faults.on_exit(process, status);
    add(status.signal != 0 ? Action{Action::Kind::Dies, signal_name(status.signal)} : Action{Action::Kind::Exits});
}

void TraceRecorder::on_signal(const SignalEvent& event) {
    using Kind = SignalEvent::Kind;
    faults.on_signal(event);
    if (event.kind == Kind::Handled) {
        updates_.enter_handler(event.thread, event.signal);
        add({Action::Kind::Handles, signal_name(event.signal)});
    }
    if (event.kind == Kind::Stopped) add({Action::Kind::Stops, signal_name(event.signal)});
    if ((event.kind == Kind::Sent || event.kind == Kind::Merged) && event.signal != SIGCHLD) add_sending(event);
}

// abort() and raise() signal the calling thread alone. So does the kernel, for a fault or a broken pipe.
void TraceRecorder::add_sending(const SignalEvent& event) {
    if (turns.empty()) return;
    const bool is_for_process = !os::exists(event.thread);
    const Pid target = is_for_process ? event.process : event.thread;
    const bool is_alone = view_process(inspector_.kernel(), event.process).threads.size() == 1;
    if (target != turns.back().thread || (is_for_process && !is_alone)) {
        return add({Action::Kind::Sends, signal_name(event.signal), target, is_for_process});
    }
    const bool is_own_doing = os::exists(event.sender) && event.signal != SIGPIPE && event.signal != SIGXFSZ;
    add({is_own_doing ? Action::Kind::Raises : Action::Kind::Gets, signal_name(event.signal)});
}

void TraceRecorder::end_segment(const Segment& segment) {
    const Kernel& kernel = inspector_.kernel();
    if (!os::exists(segment.thread)) return;
    if (segment.drains > 0) return add({Action::Kind::Drains});
    if (!has_thread(kernel, segment.thread)) {
        if (!threads_of(kernel, thread_owners.at(segment.thread)).empty()) add({Action::Kind::Ends});
        return;
    }
    updates_.note_pause(segment.thread, turns.size() - 1);
    if (segment.has_stop() || view_thread(kernel, segment.thread).is_asleep) {
        add({segment.has_stop() ? Action::Kind::SetAside : Action::Kind::Blocks, describe_place(segment)});
    }
}

bool TraceRecorder::has_called_before(Pid thread, VirtAddr within_call) const {
    constexpr u64 longest_call = 8;
    const auto after = passes_.upper_bound({thread, within_call});
    if (after == passes_.begin()) return false;
    const auto& [place, count] = *std::prev(after);
    return place.first == thread && within_call - place.second < longest_call && count > 1;
}

// A bare line number stands for a line of the file that has main.
std::string TraceRecorder::find_main_file() {
    for (const Pid process : process_ids(inspector_.kernel())) {
        if (threads_of(inspector_.kernel(), process).empty()) continue;
        for (const LoadedCode& code : loaded_code(inspector_, process)) {
            const Symbol* main = code.binary->symbols().function_named("main");
            const std::optional<SourceLine> line = main ? code.binary->users_line_at(main->start) : std::nullopt;
            if (line) return inspector_.show(*line).file;
        }
    }
    return "";
}

std::string TraceRecorder::describe_line(const SourcePlace& source, const std::string& function) {
    if (source.file.empty()) return abbreviate_function_name(function);
    if (main_file_.empty()) main_file_ = find_main_file();
    return source.file == main_file_ ? tr("line {}", source.line) : source.file_and_line();
}

std::string TraceRecorder::describe_site(const Accessor& accessor) {
    const CodePlace place = inspector_.locate(accessor.origin);
    const auto line = place.binary != nullptr ? place.binary->users_line_at(place.address) : std::nullopt;
    return describe_line(line ? inspector_.show(*line) : SourcePlace{}, place.function_name());
}

// In terms of the user's code: its line, and the library function that it has called.
std::string TraceRecorder::describe_place(const Segment& segment) {
    constexpr size_t deepest = 40;
    constexpr u64 call_and_a_byte = 3;
    ThreadView thread = view_thread(inspector_.kernel(), segment.thread);
    const VirtAddr next = thread.registers.rip;
    // glibc's clone has no unwinding information just after its call, so the frame is found from before that.
    const bool is_after_call = inspector_.read_bytes(thread.process, next - 2, 2) == "\x0f\x05";
    if (thread.system_call.empty() && is_after_call) thread.registers.rip -= call_and_a_byte;
    const Backtrace calls = name_frames(inspector_, unwind_stack(inspector_, thread, deepest));
    const StackFrame* own = calls.users_frame();
    const std::string call(segment.has_stop() ? segment.call : thread.system_call);
    const CodePlace place = inspector_.locate(thread.process, next);
    const bool is_at_entry = place.function() != nullptr && place.function()->start == place.address;
    if (own == nullptr && is_at_entry && place.function()->linker_name == "__call_tls_dtors") return tr("its end");
    if (own == nullptr) return !call.empty() ? call : tr("its next step in {}", calls.frames[0].binary);

    const std::string line = describe_line(own->source, own->function);
    if (own == calls.frames.data()) {
        const bool is_again = passes_.contains({segment.thread, next});
        if (knowledge_.is_site(next)) waiting_[segment.thread] = {turns.size() - 1, next, line, is_again};
        return again_if(is_again, knowledge_.is_site(next) ? tr("its access at {}", line) : line);
    }
    const std::string called = abbreviate_function_name(std::prev(own)->function);
    const bool is_again = has_called_before(segment.thread, own->address);
    if (!segment.has_stop() || call.ends_with(called) || (is_at_entry && own == &calls.frames[1]))
        return again_if(is_again, tr("{} ({})", line, called));
    return again_if(is_again,
                    call.empty() ? tr("the end of {} ({})", line, called) : tr("{} ({}, in {})", line, call, called));
}

}  // namespace cutaway::explore
