// Facts about the machine, and a process's share of it.

#include <sys/prctl.h>

#include "kernel/file/paths.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

i64 sys_uname(Call& call, VirtAddr buffer) {
    constexpr u64 field_size = 65;
    const std::array<std::string_view, 6> names = {"Linux", machine_name,         kernel_release,
                                                   "#1",    amd64_abi().platform, "(none)"};
    Encoder fields = call.encoder();
    for (const std::string_view name : names) {
        const u64 end = fields.bytes().size() + field_size;
        fields.append(name).pad_to(end);
    }
    call.write(buffer, fields);
    return 0;
}

i64 sys_sysinfo(Call& call, VirtAddr buffer) {
    const Kernel& kernel = call.kernel;
    const u64 unit = call.memory.word_size() == sizeof(u64) ? 1 : page_size;
    const u64 per_page = page_size / unit;
    Encoder fields = call.encoder();
    fields.word(kernel.now() / one_second).word(0).word(0).word(0);
    fields.word(kernel.frames.count() * per_page).word(kernel.frames.available() * per_page).word(0).word(0);
    fields.word(kernel.swap.capacity * per_page).word((kernel.swap.capacity - kernel.swap.used()) * per_page);
    call.write(buffer, fields.int16(kernel.threads.size()).word(0).word(0).int32(unit));
    return 0;
}

i64 sys_getrandom(Call& call, VirtAddr buffer, u64 size, u32 /*flags*/) {
    size = std::min(usable_size(call, {{buffer, size}}, Access::Write), transfer_chunk);
    call.memory.write(buffer, call.kernel.random_bytes(size));
    return static_cast<i64>(size);
}

void set_limit(Call& call, Process& process, int resource, const Limit& limit) {
    require(limit.soft <= limit.hard, EINVAL);
    const bool is_capped = resource == RLIMIT_NOFILE || resource == RLIMIT_SIGPENDING;
    const u64 cap = resource == RLIMIT_NOFILE ? most_descriptors : most_queued_signals;
    require(!is_capped || limit.hard <= cap, EPERM);
    require(limit.hard <= process.limits[resource].hard || call.process.uid.effective == 0, EPERM);
    process.limits[resource] = limit;
    if (resource == RLIMIT_CPU && !process.exit) apply_cpu_limit(call.kernel, process);
}

i64 sys_prlimit64(Call& call, Pid id, int resource, VirtAddr wanted, VirtAddr old) {
    require(resource >= 0 && resource < RLIM_NLIMITS, EINVAL);
    Process& process = call.process_or_self(id);
    const Limit before = process.limits[resource];
    // In a narrow limit too, all ones means that there is none.
    const u64 largest = low_mask(8 * call.quantity_size());
    Decoder fields = call.quantity_decoder(wanted);
    const auto next = [&] {
        const u64 value = fields.word();
        return value == largest ? unlimited : value;
    };
    if (wanted) set_limit(call, process, resource, {next(), next()});
    Encoder answer = call.quantity_encoder();
    if (old) call.write(old, answer.word(std::min(before.soft, largest)).word(std::min(before.hard, largest)));
    return 0;
}

i64 sys_getrlimit(Call& call, int resource, VirtAddr old) {
    return sys_prlimit64(call, {}, resource, {}, old);
}

i64 sys_setrlimit(Call& call, int resource, VirtAddr wanted) {
    return sys_prlimit64(call, {}, resource, wanted, {});
}

i64 sys_getrusage(Call& call, int who, VirtAddr buffer) {
    require(who == RUSAGE_SELF || who == RUSAGE_CHILDREN || who == RUSAGE_THREAD, EINVAL);
    Usage usage = call.process.usage;
    usage.peak_pages = call.kernel.spaces.view(call.process.space).peak_pages;
    if (who == RUSAGE_THREAD) {
        usage.instructions = call.thread.instructions;
        usage.skipped_time = call.thread.skipped_time;
    }
    Encoder fields = call.encoder();
    encode_usage(fields, who == RUSAGE_CHILDREN ? call.process.children_usage : usage);
    call.write(buffer, fields);
    return 0;
}

i64 sys_times(Call& call, VirtAddr buffer) {
    constexpr Nanoseconds tick = one_second / 100;
    const Process& process = call.process;
    Encoder fields = call.encoder();
    fields.word(process.usage.cpu_time() / tick).word(0).word(process.children_usage.cpu_time() / tick).word(0);
    if (buffer) call.write(buffer, fields);
    return call.kernel.now() / tick;
}

i64 sys_prctl(Call& call, int option, VirtAddr argument) {
    constexpr u64 name_size = 16;
    Process& process = call.process;
    Scheduling& scheduling = call.thread.scheduling;
    switch (option) {
    case PR_SET_NAME:
        rename_thread(call.kernel, call.thread, call.memory.read_string(argument, name_size - 1));
        return 0;
    case PR_GET_NAME: call.write(argument, call.encoder().append(call.thread.name).pad_to(name_size)); return 0;
    case PR_SET_PDEATHSIG:
        require(argument.value <= last_signal, EINVAL);
        process.orphan_signal = static_cast<int>(argument.value);
        return 0;
    case PR_GET_PDEATHSIG: call.memory.put(argument, process.orphan_signal); return 0;
    case PR_SET_CHILD_SUBREAPER: process.adopts_orphans = argument.value != 0; return 0;
    case PR_GET_CHILD_SUBREAPER: call.memory.put<i32>(argument, process.adopts_orphans ? 1 : 0); return 0;
    case PR_GET_DUMPABLE: return 1;
    case PR_SET_DUMPABLE:
    case PR_SET_NO_NEW_PRIVS: return 0;
    case PR_GET_TIMERSLACK: return scheduling.slack();
    case PR_SET_TIMERSLACK:
        scheduling.timer_slack =
            argument ? static_cast<Nanoseconds>(std::min<u64>(argument.value, never)) : scheduling.usual_slack;
        return 0;
    default: return -EINVAL;
    }
}

}  // namespace

SystemCalls system_calls() {
    return {
        row<sys_uname>("uname").local(),
        row<sys_sysinfo>("sysinfo").local(),
        row<sys_getrandom>("getrandom", {ArgumentKind::OutBuffer, ArgumentKind::Size, ArgumentKind::Hex}).local(),
        row<sys_prlimit64>("prlimit64").local(),
        row<sys_getrlimit>("getrlimit").local(),
        row<sys_setrlimit>("setrlimit").watches_processes(),
        row<sys_getrusage>("getrusage"),
        row<sys_times>("times"),
        row<sys_prctl>("prctl").watches_processes().formerly(knew_fewer_options),
        row<always<0>>("membarrier"),  // every store that has run is in memory already
        row<always<0>>("personality"),
        row<always<-ENOSYS>>("rseq").local(),  // libc asks for these two, and does without
        row<always<-ENOSYS>>("pidfd_open").watches_processes(),
        row<always<-ENOSYS>>("get_mempolicy"),  // as on a Linux built for one bank of memory
        row<always<-ENOSYS>>("set_mempolicy"),
        row<always<-ENOSYS>>("mbind"),
    };
}

}  // namespace cutaway::os
