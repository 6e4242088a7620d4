#include "explore/fingerprint.h"

#include "explore/digest.h"
#include "explore/file_digests.h"
#include "explore/memory_digests.h"

namespace cutaway::explore {
namespace {

using namespace os;

void add_registers(Digest& digest, const CpuState& cpu) {
    digest.add_bytes(cpu.registers.data(), sizeof cpu.registers).add_bytes(cpu.xmm.data(), sizeof cpu.xmm);
    digest.add(cpu.rip, cpu.rflags, cpu.fs_base, cpu.gs_base, cpu.mxcsr);
    digest.add_bytes(cpu.x87.registers.data(), sizeof cpu.x87.registers);
    digest.add(cpu.x87.control, cpu.x87.status, cpu.x87.occupied);
}

void add_pending(Digest& digest, const PendingSignals& pending) {
    std::vector<SignalInfo> queue = pending.queue;
    std::ranges::stable_sort(queue, {}, &SignalInfo::signal);
    digest.add(pending.set);
    for (const SignalInfo& info : queue) {
        digest.add(info.signal, info.code, info.sender, info.status, info.address, info.value, info.timer,
                   info.overrun);
    }
}

class Fingerprinter {
public:
    explicit Fingerprinter(const State& state) : state_(state), kernel_(state.kernel()) {}

    u64 finish() {
        digest_.add(state_.printed.digest(), state_.files_digest, kernel_.last_pid, kernel_.scheduler.clock_readings);
        add_exit(kernel_.first_exit);
        for (const auto& [id, process] : kernel_.processes) {
            add_process(process);
        }
        for (const auto& [id, thread] : kernel_.threads) {
            add_thread(thread);
        }
        add_futex_queues();
        add_console();
        return digest_.value();
    }

private:
    Nanoseconds from_now(Nanoseconds time) const { return time_left(kernel_, time); }

    void add_exit(const std::optional<ExitStatus>& exit) {
        digest_.add(exit ? 1 + exit->code + 256 * exit->signal : 0);
    }

    // The children's order is left out, as a wait is offered each of them.
    void add_process(const Process& process) {
        digest_.add(process.id, process.parent, process.group, process.session, process.exit_signal);
        add_exit(process.exit);
        if (process.exit) return;
        digest_.add(state_.spaces.at(process.space)->whole, process.threads, process.folder, process.umask);
        digest_.add(process.uid.real, process.uid.effective, process.gid.real, process.gid.effective, process.niceness);
        digest_.add(process.is_stopped, process.unreported_signal, process.orphan_signal, process.adopts_orphans);
        digest_.add(process.holds_parent, process.has_execed);
        digest_.add_bytes(process.limits.data(), sizeof process.limits);
        digest_.add_bytes(process.actions->data(), sizeof *process.actions);
        add_pending(digest_, process.pending);
        for (const auto& [id, timer] : process.timers) {
            const Nanoseconds expires = timer.countdown.expires;
            const bool is_on_cpu = timer.counts_cpu_time && expires != never;
            digest_.add(id, timer.signal, timer.countdown.interval, timer.value, timer.thread, timer.overrun);
            digest_.add(is_on_cpu ? expires - process.usage.cpu_time() : from_now(expires));
        }
        for (size_t number = 0; number < process.descriptors.size(); number++) {
            const Descriptor& descriptor = process.descriptors[number];
            if (!exists(descriptor.file)) continue;
            digest_.add(number, descriptor.closes_on_exec);
            add_open_file(descriptor.file);
        }
    }

    // Open files are numbered as they are met, since their ids depend on the order of past calls.
    void add_open_file(OpenFileId id) {
        const auto known = std::ranges::find(open_files_, id);
        digest_.add(known - open_files_.begin());
        if (known != open_files_.end()) return;
        open_files_.push_back(id);
        const OpenFile& file = kernel_.files.open_files.view(id);
        digest_.add(file.vnode, file.flags, file.offset);
    }

    void add_thread(const Thread& thread) {
        digest_.add(thread.id, thread.blocked, thread.blocked_before, thread.id_to_clear, thread.robust_futexes);
        digest_.add(thread.alternate_stack.start, thread.call.has_value(), thread.wait.has_value());
        add_registers(digest_, thread.cpu);
        add_pending(digest_, thread.pending);
        if (thread.call) digest_.add(thread.call->progress, from_now(thread.call->deadline.value_or(never)));
        if (thread.wait) digest_.add(from_now(thread.wait->until), thread.wait->channel.offset);

        const auto notes = state_.notes.find(thread.id);
        if (notes == state_.notes.end()) return;
        digest_.add(notes->second.is_at_choice, notes->second.footprint.digest());
        for (const RunningHandler& handler : notes->second.handlers) {
            digest_.add(handler.interrupted.digest());
        }
    }

    // Only a futex wakes some of its sleepers and not the others.
    void add_futex_queues() {
        for (const auto& [channel, thread] : kernel_.scheduler.sleepers) {
            const bool is_futex =
                channel.kind == Channel::Kind::PrivateFutex || channel.kind == Channel::Kind::SharedFutex;
            if (is_futex) digest_.add(thread);
        }
    }

    void add_console() {
        const Console& console = kernel_.console;
        digest_.add(console.input_position, console.piped_input.size(), console.has_input_ended, console.foreground);
        if (!console.has_terminal) return;
        const TerminalSettings& settings = console.discipline.settings();
        digest_.add(settings.input, settings.output, settings.local, console.discipline.available());
        digest_.add(console.discipline.is_readable(), console.session);
        digest_.add_bytes(settings.keys.data(), settings.keys.size());
        if (kernel_.script)
            digest_.add(kernel_.script->next, kernel_.script->is_sleeping, from_now(kernel_.script->due));
    }

    const State& state_;
    const Kernel& kernel_;
    Digest digest_;
    std::vector<OpenFileId> open_files_;
};

}  // namespace

u64 fingerprint(State& state, const State& before, Move move) {
    const Kernel& kernel = state.kernel();
    const SpaceId moved =
        exists(move.thread) ? before.kernel().process_of(before.kernel().threads.at(move.thread)).space : SpaceId{};
    update_space_digests(state, before, moved);

    const auto space = before.spaces.find(moved);
    const bool used_kernel = kernel.scheduler.kernel_steps != before.kernel().scheduler.kernel_steps;
    if (used_kernel || space == before.spaces.end() || space->second->has_shared_regions) {
        state.files_digest = digest_files(kernel);
    }
    return Fingerprinter(state).finish();
}

}  // namespace cutaway::explore
