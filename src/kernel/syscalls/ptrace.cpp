// ptrace, by which a tracer takes hold of a thread, looks into it and lets it go on, and the two calls that copy
// another process's memory. process/tracing.cpp tells when a traced thread stops.
#include <elf.h>
#include <sys/ptrace.h>

#include "kernel/abi/saved_floats.h"
#include "kernel/abi/traced_registers.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

// x86's own requests, which the headers of other hosts lack.
enum X86Request : u8 { GetRegisters = 12, SetRegisters, GetFloats, SetFloats };

constexpr u32 known_trace_options = 0xff | PTRACE_O_EXITKILL;

i64 trace_me(Call& call) {
    Process* parent = find_process(call.kernel, call.process.parent);
    require(parent != nullptr && !call.thread.tracing, EPERM);
    call.thread.tracing = {parent->id};
    parent->has_traced = true;
    return 0;
}

i64 attach(Call& call, Thread& thread, bool seizes, u64 options) {
    const Process& target = call.kernel.process_of(thread);
    require(!has(options, ~u64{known_trace_options}), EIO);
    require(target.id != call.process.id && !thread.tracing && may_trace(call.process, target), EPERM);
    thread.tracing = {call.process.id, static_cast<u32>(options), seizes};
    call.process.has_traced = true;
    if (target.is_stopped) {
        trace_group_stop(call.kernel, thread, SIGSTOP);
    } else if (!seizes) {
        signal_thread(call.kernel, thread, from_kernel(SIGSTOP));
    }
    return 0;
}

int signal_to_pass(u64 signal) {
    require(signal <= last_signal, EIO);
    return static_cast<int>(signal);
}

void peek_memory(Call& call, Process& target, VirtAddr address, VirtAddr answer) {
    UserMemory memory(call.kernel, target);
    const unsigned size = call.memory.word_size();
    require(memory.accessible(address, size, Access::Read) == size, EIO);
    call.memory.write(answer, memory.read(address, size));
}

std::string register_bytes(const Thread& thread, AbiId layout) {
    Encoder words(abi_of(layout).word_size);
    for (const u64 word : traced_registers(thread, layout)) {
        words.word(word);
    }
    return words.bytes();
}

// It reads as many whole words as `size` has room for, and keeps the other registers.
void load_registers(Call& call, Thread& thread, AbiId layout, VirtAddr address, u64 size) {
    std::vector<u64> words = traced_registers(thread, layout);
    const unsigned word_size = abi_of(layout).word_size;
    for (size_t index = 0; index < std::min<u64>(words.size(), size / word_size); index++) {
        words[index] = Decoder(call.memory, address + index * word_size, word_size).word();
    }
    set_traced_registers(call.kernel, thread, layout, words);
}

// A struct user begins with the registers. Its other fields, such as the debug registers, read as 0.
size_t user_word_at(const Call& call, u64 offset) {
    const unsigned word_size = call.memory.word_size();
    const u64 size = word_size == sizeof(u64) ? 912 : 284;
    require(offset % word_size == 0 && offset < size, EIO);
    return offset / word_size;
}

void peek_register(Call& call, const Thread& thread, u64 offset, VirtAddr answer) {
    const std::vector<u64> words = traced_registers(thread, call.pending.abi);
    const size_t index = user_word_at(call, offset);
    call.write(answer, call.encoder().word(index < words.size() ? words[index] : 0));
}

void poke_register(Call& call, Thread& thread, u64 offset, u64 value) {
    std::vector<u64> words = traced_registers(thread, call.pending.abi);
    const size_t index = user_word_at(call, offset);
    require(index < words.size() || value == 0, EIO);
    if (index < words.size()) words[index] = value;
    set_traced_registers(call.kernel, thread, call.pending.abi, words);
}

std::string float_bytes(const Thread& thread) {
    const FloatImage image = save_floats(thread.cpu);
    return {image.begin(), image.end()};
}

void load_floats(Call& call, Thread& thread, VirtAddr address) {
    restore_floats(thread.cpu, load<FloatImage>(call.memory.read(address, sizeof(FloatImage)).data()));
}

// A register set is named by the note that holds it in a core file, and has the layout of the traced program's own ABI.
std::string register_set(const Kernel& kernel, const Thread& thread, u32 note) {
    const AbiId layout = kernel.process_of(thread).abi;
    if (note == NT_PRSTATUS) return register_bytes(thread, layout);
    if (note == (layout == AbiId::I386 ? NT_PRXFPREG : NT_PRFPREG)) return float_bytes(thread);
    require(note == NT_X86_XSTATE, EINVAL);
    require(kernel.hardware.isa == Isa::V3, ENODEV);
    return encode_floats_for_tracer(thread.cpu);
}

void transfer_register_set(Call& call, Thread& thread, u32 note, VirtAddr vector, bool sets) {
    const AbiId layout = call.kernel.process_of(thread).abi;
    const std::string whole = register_set(call.kernel, thread, note);
    const Buffer buffer = decode_buffers(call.memory, vector, 1).front();
    require(buffer.size % abi_of(layout).word_size == 0, EINVAL);
    const u64 size = std::min<u64>(buffer.size, whole.size());
    if (!sets) {
        call.memory.write(buffer.address, whole.substr(0, size));
    } else if (note == NT_PRSTATUS) {
        load_registers(call, thread, layout, buffer.address, size);
    } else {
        require(size == whole.size(), EINVAL);
        const std::string bytes = call.memory.read(buffer.address, size);
        restore_floats(thread.cpu, load<FloatImage>(bytes.data()));
        if (note == NT_X86_XSTATE) thread.cpu.ymm_high = load<FloatImageExtension>(&bytes[sizeof(FloatImage)]).ymm_high;
    }
    call.write(vector + call.memory.word_size(), call.encoder().word(size));
}

void write_stop_info(Call& call, const TraceStop& stop, VirtAddr address) {
    require(stop.info.has_value(), EINVAL);
    Encoder fields = call.encoder();
    encode_signal_info(fields, *stop.info);
    call.write(address, fields);
}

// A struct ptrace_syscall_info, which is the same for every ABI.
i64 write_call_info(Call& call, const Thread& thread, u64 room, VirtAddr address) {
    enum Operation : u8 { NoCall, Entry, Exit };
    constexpr u32 little_endian = 0x4000'0000, of_64_bits = 0x8000'0000;
    constexpr i64 lowest_error = -4095;
    const TraceStop::Kind kind = thread.tracing->stops.front().kind;
    const bool tells_calls = has(thread.tracing->options, PTRACE_O_TRACESYSGOOD);
    Operation operation = NoCall;
    if (tells_calls && kind == TraceStop::Kind::CallEntry) operation = Entry;
    if (tells_calls && kind == TraceStop::Kind::CallExit) operation = Exit;

    const CpuState& cpu = thread.cpu;
    const bool is_32_bit = thread.call ? thread.call->abi == AbiId::I386 : cpu.mode == CpuMode::Bits32;
    Encoder fields(sizeof(u64));
    fields.int32(operation).int32(little_endian | (is_32_bit ? EM_386 : EM_X86_64 | of_64_bits));
    fields.word(cpu.rip.value).word(cpu[Rsp]);
    if (operation == Entry) {
        fields.word(cpu[Rax]);
        for (const Register name :
             is_32_bit ? std::array{Rbx, Rcx, Rdx, Rsi, Rdi, Rbp} : std::array{Rdi, Rsi, Rdx, R10, R8, R9}) {
            fields.word(cpu[name]);
        }
    } else if (operation == Exit) {
        const i64 result = traced_result(thread);
        fields.word(result).int8(result < 0 && result >= lowest_error ? 1 : 0);
    }
    call.memory.write(address, fields.bytes().substr(0, room));
    return std::ssize(fields.bytes());
}

void listen_for_continuing(Thread& thread) {
    Tracing& tracing = *thread.tracing;
    require(tracing.is_seized && tracing.stops.front().status >> 8 == PTRACE_EVENT_STOP, EIO);
    tracing.is_listening = tracing.stops.size() == 1;  // or else SIGCONT has come already
}

i64 control_stopped_thread(Call& call, Thread& thread, int request, VirtAddr address, VirtAddr data) {
    using enum Tracing::Pace;
    Kernel& kernel = call.kernel;
    Process& target = kernel.process_of(thread);
    const bool is_64_bit = call.pending.abi == AbiId::Amd64;
    switch (request) {
    case PTRACE_PEEKTEXT:
    case PTRACE_PEEKDATA: peek_memory(call, target, address, data); break;
    case PTRACE_POKETEXT:
    case PTRACE_POKEDATA:
        require(write_by_force(kernel, target, address, call.encoder().word(data.value).bytes()), EIO);
        break;
    case PTRACE_PEEKUSER: peek_register(call, thread, address.value, data); break;
    case PTRACE_POKEUSER: poke_register(call, thread, address.value, data.value); break;
    case GetRegisters: call.memory.write(data, register_bytes(thread, call.pending.abi)); break;
    case SetRegisters: load_registers(call, thread, call.pending.abi, data, unlimited); break;
    case GetFloats:
        require(is_64_bit, EIO);
        call.memory.write(data, float_bytes(thread));
        break;
    case SetFloats:
        require(is_64_bit, EIO);
        load_floats(call, thread, data);
        break;
    case PTRACE_GETREGSET:
    case PTRACE_SETREGSET:
        transfer_register_set(call, thread, static_cast<u32>(address.value), data, request == PTRACE_SETREGSET);
        break;
    case PTRACE_GETSIGINFO: write_stop_info(call, thread.tracing->stops.front(), data); break;
    case PTRACE_GETEVENTMSG: call.write(data, call.encoder().word(thread.tracing->stops.front().message)); break;
    case PTRACE_GET_SYSCALL_INFO: return write_call_info(call, thread, address.value, data);
    case PTRACE_SETOPTIONS:
        require(!has(data.value, ~u64{known_trace_options}), EINVAL);
        thread.tracing->options = static_cast<u32>(data.value);
        break;
    case PTRACE_CONT: resume_tracee(kernel, thread, Freely, signal_to_pass(data.value)); break;
    case PTRACE_SYSCALL: resume_tracee(kernel, thread, ByCalls, signal_to_pass(data.value)); break;
    case PTRACE_SINGLESTEP: resume_tracee(kernel, thread, ByInstructions, signal_to_pass(data.value)); break;
    case PTRACE_LISTEN:
        listen_for_continuing(thread);
        resume_tracee(kernel, thread, thread.tracing->pace, 0);
        break;
    case PTRACE_DETACH: detach_tracee(kernel, thread, signal_to_pass(data.value)); break;
    default: return -EIO;
    }
    return 0;
}

i64 sys_ptrace(Call& call, int request, Pid id, VirtAddr address, VirtAddr data) {
    if (request == PTRACE_TRACEME) return trace_me(call);
    require(exists(id), ESRCH);
    Thread& thread = call.thread_or_self(id);
    if (request == PTRACE_ATTACH) return attach(call, thread, false, 0);
    if (request == PTRACE_SEIZE) return address ? -EIO : attach(call, thread, true, data.value);

    require(thread.tracing && thread.tracing->tracer == call.process.id, ESRCH);
    if (request == PTRACE_KILL) {
        signal_thread(call.kernel, thread, from_kernel(SIGKILL));
        return 0;
    }
    if (request == PTRACE_INTERRUPT) {
        require(thread.tracing->is_seized, EIO);
        const auto is_interruption = [](const TraceStop& stop) {
            return !stop.is_reported && stop.status >> 8 == PTRACE_EVENT_STOP;
        };
        if (std::ranges::none_of(thread.tracing->stops, is_interruption)) interrupt_tracee(call.kernel, thread);
        return 0;
    }
    require(!thread.tracing->stops.empty(), ESRCH);
    return control_stopped_thread(call, thread, request, address, data);
}

// It copies up to the first byte that either side cannot reach.
template <Access RemoteAccess>
i64 copy_with_process(Call& call, Pid id, VirtAddr own_list, u64 own_count, VirtAddr other_list, u64 other_count,
                      u64 flags) {
    constexpr bool writes = RemoteAccess == Access::Write;
    require(flags == 0, EINVAL);
    const Buffers own = decode_buffers(call.memory, own_list, own_count);
    const Buffers others = decode_buffers(call.memory, other_list, other_count);
    Process* target = find_process(call.kernel, id);
    require(target != nullptr && !target->exit, ESRCH);
    require(may_trace(call.process, *target), EPERM);

    UserMemory memory(call.kernel, *target);
    const u64 room = usable_size(call, own, writes ? Access::Read : Access::Write);
    u64 done = 0;
    for (const Buffer& other : others) {
        const u64 wanted = std::min(other.size, room - done);
        const u64 size = memory.accessible(other.address, wanted, RemoteAccess);
        for (u64 offset = 0; offset < size; offset += transfer_chunk) {
            const u64 part = std::min(size - offset, transfer_chunk);
            if (writes) {
                memory.write(other.address + offset, gather(call, own, done + offset, part));
            } else {
                scatter(call, own, done + offset, memory.read(other.address + offset, part));
            }
        }
        done += size;
        if (size < wanted) return done > 0 ? static_cast<i64>(done) : -EFAULT;
    }
    return static_cast<i64>(done);
}

}  // namespace

SystemCalls trace_calls() {
    return {
        row<sys_ptrace>("ptrace").watches_threads().formerly(was_missing),
        row<copy_with_process<Access::Read>>("process_vm_readv").watches_processes().formerly(was_missing),
        row<copy_with_process<Access::Write>>("process_vm_writev").watches_processes().formerly(was_missing),
    };
}

}  // namespace cutaway::os
