// Clocks, sleeping and timers. All of them read the machine's own time, never the host's.
#include <sys/time.h>
#include <sys/timerfd.h>

#include "kernel/process/turns.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

// A negative clock is the CPU time of a process or thread, whose id is in its upper bits.
bool is_cpu_clock(int clock) {
    return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

Nanoseconds read_clock(Call& call, int clock) {
    constexpr int thread_bit = 4;
    constexpr int file_clock = 3;  // in the lowest bits; no file here has one
    if (!is_cpu_clock(clock)) {
        require(clock <= CLOCK_BOOTTIME_ALARM || clock == CLOCK_TAI, EINVAL);
        const bool is_date = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
                             clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
        return is_date ? call.kernel.date_for_guest() : call.kernel.now();
    }
    require(clock >= 0 || (clock & file_clock) != file_clock || call.kernel.is_first_edition(), EINVAL);
    const Pid id{clock < 0 ? ~(clock >> 3) : 0};
    if (clock < 0 ? has(clock, thread_bit) : clock == CLOCK_THREAD_CPUTIME_ID) {
        const auto thread = call.kernel.threads.find(exists(id) ? id : call.thread.id);
        require(thread != call.kernel.threads.end(), EINVAL);
        return static_cast<Nanoseconds>(thread->second.instructions) + thread->second.skipped_time;
    }
    if (is_outside(id) && !call.kernel.is_first_edition()) return 0;
    const Process* process = exists(id) ? find_process(call.kernel, id) : &call.process;
    require(process != nullptr, EINVAL);
    return process->usage.cpu_time();
}

// How far off a time is, whether it was given as a span or as a reading of the clock.
Nanoseconds span_until(Call& call, int clock, Nanoseconds time, bool is_absolute) {
    const Nanoseconds reading = read_clock(call, clock);
    return is_absolute && time != never ? std::max<Nanoseconds>(time - reading, 0) : time;
}

// A loop that spins until the clock has moved on a second would make some fifty million calls. Once a thread is
// plainly doing that, each reading skips a little time, as an idle machine does.
void notice_clock_watching(Call& call) {
    constexpr u64 quick_succession = 200;  // instructions
    constexpr u64 plain_count = 10'000;
    constexpr Nanoseconds skip = 2'000;
    if (current_turn(call.kernel) != nullptr) return nudge_clock(call.kernel);
    Thread& thread = call.thread;
    ClockWatching& watching = thread.clock_watching;
    const bool is_quick = thread.instructions - watching.latest < quick_succession;
    watching = {is_quick ? watching.readings + 1 : 0, thread.instructions};
    if (watching.readings < plain_count) return;
    call.kernel.hardware.idle_time += skip;
    thread.skipped_time += skip;
    call.process.usage.skipped_time += skip;
}

i64 sys_clock_gettime(Call& call, int clock, VirtAddr time) {
    notice_clock_watching(call);
    call.write_time(time, read_clock(call, clock));
    return 0;
}

i64 sys_clock_getres(Call& call, int clock, VirtAddr resolution) {
    read_clock(call, clock);
    if (resolution) call.write_time(resolution, 1);
    return 0;
}

// No guest may set the date, as in a container.
i64 sys_clock_settime(Call& call, int clock, VirtAddr time) {
    if (call.kernel.is_first_edition()) return -EPERM;
    require(clock == CLOCK_REALTIME || clock < 0, EINVAL);
    call.read_time(time);
    return -EPERM;
}

i64 sys_gettimeofday(Call& call, VirtAddr time, VirtAddr zone) {
    notice_clock_watching(call);
    if (time) call.write_time(time, call.kernel.date_for_guest(), TimeUnit::Microsecond);
    if (zone) call.memory.put<u64>(zone, 0);
    return 0;
}

i64 sys_time(Call& call, VirtAddr copy) {
    notice_clock_watching(call);
    const i64 seconds = call.kernel.date_for_guest() / one_second;
    if (copy) call.write(copy, call.encoder().word(seconds));
    return seconds;
}

i64 sys_clock_nanosleep(Call& call, int clock, u32 flags, VirtAddr time, VirtAddr left) {
    require(!is_cpu_clock(clock), EINVAL);
    const bool is_absolute = has(flags, TIMER_ABSTIME);
    const Nanoseconds span = span_until(call, clock, call.read_time(time), is_absolute);
    const Nanoseconds deadline = call.deadline(is_absolute ? span : std::max(span, call.thread.scheduling.slack()));
    if (call.kernel.now() >= deadline) return 0;
    const i64 result = call.block({.reason = WaitReason::Sleep, .until = deadline}, OnHandler::Fail);
    if (result == -EINTR && left && !is_absolute) call.write_time(left, std::min(deadline - call.kernel.now(), span));
    return result;
}

i64 sys_nanosleep(Call& call, VirtAddr time, VirtAddr left) {
    return sys_clock_nanosleep(call, CLOCK_MONOTONIC, 0, time, left);
}

// The guest's form of a Countdown is the interval and then the time left, where 0 means that it is off.
Countdown read_countdown(Call& call, VirtAddr address, TimeUnit unit, Nanoseconds now, int clock, bool is_absolute) {
    Decoder fields = call.quantity_decoder(address);
    const Nanoseconds interval = decode_time(fields, unit);
    const Nanoseconds time = decode_time(fields, unit);
    return {time == 0 ? never : std::min(now + span_until(call, clock, time, is_absolute), never), interval};
}

void write_countdown(Call& call, VirtAddr address, TimeUnit unit, Nanoseconds now, Countdown countdown) {
    if (!address) return;
    countdown.advance(now);
    Encoder fields = call.quantity_encoder();
    encode_time(fields, countdown.interval, unit);
    encode_time(fields, countdown.expires == never ? 0 : std::max<Nanoseconds>(countdown.expires - now, number(unit)),
                unit);
    call.write(address, fields);
}

// Reports the timer's state to `old`, and sets it from `wanted`; either may be null.
i64 exchange_timer(Call& call, i32 id, Timer timer, VirtAddr wanted, VirtAddr old, TimeUnit unit,
                   bool is_absolute = false) {
    const Nanoseconds now = timer_now(call.kernel, call.process, timer);
    const Countdown before = timer.countdown;
    if (wanted) {
        timer.countdown = read_countdown(call, wanted, unit, now, timer.clock, is_absolute);
        if (!call.kernel.is_first_edition()) timer.overrun = 0;
        set_timer(call.kernel, call.process, id, timer);
    }
    write_countdown(call, old, unit, now, before);
    return 0;
}

std::pair<i32, Timer> interval_timer(const Process& process, int which) {
    require(which >= ITIMER_REAL && which <= ITIMER_PROF, EINVAL);
    const i32 id = std::array{RealTimer, VirtualTimer, ProfileTimer}[which];
    const Timer unset{std::array{SIGALRM, SIGVTALRM, SIGPROF}[which], which != ITIMER_REAL};
    return {id, process.timers.contains(id) ? process.timers.at(id) : unset};
}

i64 sys_setitimer(Call& call, int which, VirtAddr wanted, VirtAddr old) {
    const auto [id, timer] = interval_timer(call.process, which);
    if (!wanted) delete_timer(call.kernel, call.process, id);
    return exchange_timer(call, id, timer, wanted, old, TimeUnit::Microsecond);
}

i64 sys_getitimer(Call& call, int which, VirtAddr old) {
    const auto [id, timer] = interval_timer(call.process, which);
    return exchange_timer(call, id, timer, {}, old, TimeUnit::Microsecond);
}

i64 sys_alarm(Call& call, u32 seconds) {
    auto [id, timer] = interval_timer(call.process, ITIMER_REAL);
    const Countdown before =
        std::exchange(timer.countdown, {seconds == 0 ? never : call.kernel.after(seconds * one_second)});
    set_timer(call.kernel, call.process, id, timer);
    if (before.expires == never) return 0;
    return std::max<i64>((before.expires - call.kernel.now() + one_second / 2) / one_second, 1);
}

void read_notification(Call& call, VirtAddr event, Timer& timer) {
    Decoder fields(call.memory, event);
    timer.value = fields.word();
    const u32 signal = fields.int32();
    const u32 how = fields.int32();
    require(how == SIGEV_NONE || (signal >= 1 && signal <= last_signal), EINVAL);
    timer.signal = how == SIGEV_NONE ? 0 : static_cast<int>(signal);
    if (how == SIGEV_THREAD_ID) timer.thread = static_cast<Pid>(fields.int32());
}

i64 sys_timer_create(Call& call, int clock, VirtAddr event, VirtAddr id_at) {
    constexpr i32 most_timers = 1024;
    read_clock(call, clock);
    i32 id = 0;
    while (call.process.timers.contains(id)) {
        id++;
    }
    require(id < most_timers, EAGAIN);
    Timer timer{
        .signal = SIGALRM, .counts_cpu_time = is_cpu_clock(clock), .value = static_cast<u64>(id), .clock = clock};
    if (event) read_notification(call, event, timer);
    call.memory.put(id_at, id);
    set_timer(call.kernel, call.process, id, timer);
    return 0;
}

const Timer& created_timer(const Process& process, int id) {
    require(id >= 0 && process.timers.contains(id), EINVAL);
    return process.timers.at(id);
}

i64 sys_timer_settime(Call& call, int id, u32 flags, VirtAddr wanted, VirtAddr old) {
    return exchange_timer(call, id, created_timer(call.process, id), wanted, old, TimeUnit::Nanosecond,
                          has(flags, TIMER_ABSTIME));
}

i64 sys_timer_gettime(Call& call, int id, VirtAddr old) {
    return sys_timer_settime(call, id, 0, {}, old);
}

i64 sys_timer_getoverrun(Call& call, int id) {
    return created_timer(call.process, id).overrun;
}

i64 sys_timer_delete(Call& call, int id) {
    created_timer(call.process, id);
    delete_timer(call.kernel, call.process, id);
    return 0;
}

i64 sys_timerfd_create(Call& call, int clock, u32 flags) {
    require(!is_cpu_clock(clock), EINVAL);
    read_clock(call, clock);
    return call.open_event_file(TimerFile{.clock = clock}, "timerfd", flags);
}

i64 sys_timerfd_settime(Call& call, Fd fd, u32 flags, VirtAddr wanted, VirtAddr old) {
    const VnodeId file = call.file(fd).vnode;
    require(call.vnode(file).is<TimerFile>(), EINVAL);
    auto& timer = call.vnode(file).as<TimerFile>();
    const Countdown before = timer.countdown;
    const Nanoseconds now = call.kernel.now();
    if (wanted) {
        timer.countdown =
            read_countdown(call, wanted, TimeUnit::Nanosecond, now, timer.clock, has(flags, TFD_TIMER_ABSTIME));
        announce(call.kernel, file);
    }
    write_countdown(call, old, TimeUnit::Nanosecond, now, before);
    return 0;
}

i64 sys_timerfd_gettime(Call& call, Fd fd, VirtAddr old) {
    return sys_timerfd_settime(call, fd, 0, {}, old);
}

}  // namespace

SystemCalls time_calls() {
    return {
        row<sys_clock_gettime>("clock_gettime").local(),
        row<sys_clock_getres>("clock_getres").local(),
        row<sys_gettimeofday>("gettimeofday").local(),
        row<sys_time>("time").local(),
        row<sys_clock_settime>("clock_settime"),
        row<always<-EPERM>>("settimeofday"),
        row<sys_nanosleep>("nanosleep").with(&CallRules::local_wait, when_sleeping_undisturbed),
        row<sys_clock_nanosleep>("clock_nanosleep").with(&CallRules::local_wait, when_sleeping_undisturbed),
        row<sys_alarm>("alarm", {ArgumentKind::Int}).watches_processes(),
        row<sys_setitimer>("setitimer").watches_processes(),
        row<sys_getitimer>("getitimer"),
        row<sys_timer_create>("timer_create").watches_threads(),
        row<sys_timer_settime>("timer_settime"),
        row<sys_timer_gettime>("timer_gettime"),
        row<sys_timer_getoverrun>("timer_getoverrun"),
        row<sys_timer_delete>("timer_delete"),
        row<sys_timerfd_create>("timerfd_create"),
        row<sys_timerfd_settime>("timerfd_settime"),
        row<sys_timerfd_gettime>("timerfd_gettime"),
    };
}

}  // namespace cutaway::os
