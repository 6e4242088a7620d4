#include "kernel/streams.h"

#include <sys/socket.h>

#include "kernel/abi/abi.h"
#include "kernel/file/inotify.h"
#include "kernel/file/pipe.h"
#include "kernel/file/socket.h"
#include "kernel/kernel.h"
#include "kernel/syscalls/table.h"

namespace cutaway::os {
namespace {

using Kind = StreamUse::Kind;

// One end of a stream, as the process that holds it sees it.
struct End {
    u64 number = 0;
    u64 other_number = 0;

    // A call on any other end may fail, or time out, or find only part of what is there.
    bool is_plain_to_read = false;
    bool is_plain_to_write = false;
    bool is_plain_to_close = false;

    bool is_listening = false;
    bool has_address = false;
    bool holds_files = false;  // connections that wait to be accepted, or descriptors that have been sent to it
    u64 to_read = 0;           // bytes, or connections
    bool has_input_ended = false;
    bool has_unread_output = false;
    u64 room = 0;
};

// An inode's number is never used again. A pipe has two ends, and a socket is one.
u64 end_number(const Vnode& vnode, bool is_pipes_writing_end = false) {
    return vnode.status.inode * 2 + (is_pipes_writing_end ? 1 : 0);
}

End end_of_pipe(const Vnode& vnode, const OpenFile& file) {
    const auto& pipe = vnode.as<Pipe>();
    const bool writes = file.is_writable();
    const bool is_plain = !vnode.has_name && pipe.reader_arrivals == 1 && pipe.writer_arrivals == 1;
    return {.number = end_number(vnode, writes),
            .other_number = end_number(vnode, !writes),
            .is_plain_to_read = is_plain && !writes,
            .is_plain_to_write = is_plain && writes && pipe.readers > 0,
            .is_plain_to_close = is_plain,
            .to_read = pipe.bytes.size(),
            .has_input_ended = pipe.writers == 0,
            .has_unread_output = !pipe.bytes.empty(),
            .room = free_page_bytes(pipe)};
}

End end_of_socket(const Kernel& kernel, const Vnode& vnode) {
    const auto& socket = vnode.as<Socket>();
    const bool is_listening = socket.state == Socket::State::Listening;
    const auto has_files = [](const Message& message) { return !message.files.empty(); };
    const bool was_sent_files = std::ranges::any_of(socket.incoming, has_files);
    const bool is_plain =
        socket.type == SOCK_STREAM && socket.state != Socket::State::Fresh && socket.error == 0 && !was_sent_files;
    End end = {.number = end_number(vnode),
               .is_plain_to_read = is_plain && socket.receive_timeout == never,
               .is_plain_to_close = is_plain && !socket.has_output_ended,
               .is_listening = is_listening,
               .has_address = is_listening || socket.has_chosen_address,
               .holds_files = was_sent_files || !socket.backlog.empty(),
               .to_read = is_listening ? socket.backlog.size() : socket.incoming_size,
               .has_input_ended = socket.has_input_ended};
    if (!exists(socket.peer)) return end;
    const Vnode& peer = kernel.files.vnodes.view(socket.peer);
    end.other_number = end_number(peer);
    end.is_plain_to_write = end.is_plain_to_close;
    end.has_unread_output = !peer.as<Socket>().incoming.empty();
    end.room = room_in(peer.as<Socket>());
    return end;
}

std::optional<End> end_of(const Kernel& kernel, OpenFileId id) {
    const OpenFile& file = kernel.files.open_files.view(id);
    const Vnode& vnode = kernel.files.vnodes.view(file.vnode);
    if (!vnode.is<Pipe>() && !vnode.is<Socket>()) return std::nullopt;
    End end = vnode.is<Pipe>() ? end_of_pipe(vnode, file) : end_of_socket(kernel, vnode);
    if (has(file.flags, O_NONBLOCK | O_PATH)) end.is_plain_to_read = end.is_plain_to_write = false;
    return end;
}

bool is_held_elsewhere(const Kernel& kernel, const Process& holder, OpenFileId file) {
    return std::ranges::any_of(kernel.processes, [&](const auto& row) {
        return row.first != holder.id && std::ranges::count(row.second.descriptors, file, &Descriptor::file) > 0;
    });
}

Kind kind_of_read(const End& end, u64 size) {
    if (!end.is_plain_to_read || end.is_listening || size == 0) return Kind::Other;
    if (end.to_read >= size || end.has_input_ended) return Kind::Read;
    return end.to_read > 0 ? Kind::ShortRead : Kind::Sleep;
}

Kind kind_of_write(const End& end, u64 size) {
    if (!end.is_plain_to_write || size == 0 || size > end.room) return Kind::Other;
    return end.has_unread_output ? Kind::LaterWrite : Kind::FirstWrite;
}

Kind kind_of_accept(const End& end) {
    if (!end.is_plain_to_read || !end.is_listening || end.has_input_ended) return Kind::Other;
    return end.to_read > 0 ? Kind::Accept : Kind::Sleep;
}

// A handler can end a sleep, and what a stopped process has yet to do may never be done. A process that shares its
// memory with another is left out too, since only the threads of one process are compared for races.
bool runs_uninterrupted(const Caller& caller) {
    const Thread& thread = caller.thread;
    return !is_interruptible(caller.process, thread, caller.assumptions) && !thread.tracing &&
           !has(caller.assumptions.signals, stop_signals) && (!thread.call || thread.call->progress == 0) &&
           caller.kernel.spaces.view(caller.process.space).users == 1;
}

// For the first argument.
Kind kind_of_call(const Caller& caller, StreamRole role, const End& end) {
    const u64 size = caller.arguments[2];
    const auto flags = static_cast<u32>(caller.arguments[3]);
    if (role == StreamRole::Names || role == StreamRole::Duplicates) return Kind::Name;
    if (!runs_uninterrupted(caller)) return Kind::Other;
    switch (role) {
    case StreamRole::Reads: return kind_of_read(end, size);
    case StreamRole::Receives: return flags == 0 ? kind_of_read(end, size) : Kind::Other;
    case StreamRole::Writes: return kind_of_write(end, size);
    case StreamRole::Sends: return has(flags, ~u32{MSG_NOSIGNAL}) ? Kind::Other : kind_of_write(end, size);
    case StreamRole::Accepts: return kind_of_accept(end);
    default: return Kind::Other;
    }
}

// The files that a socket holds are closed along with it.
std::optional<StreamUse> closing_of(const Kernel& kernel, const Process& process, i32 descriptor) {
    const OpenFileId file = process.descriptors[descriptor].file;
    const std::optional<End> end = exists(file) ? end_of(kernel, file) : std::nullopt;
    if (!end) return std::nullopt;
    const bool is_last = !is_held_elsewhere(kernel, process, file);
    if (is_last && end->holds_files) return StreamUse{Kind::OnAny};
    return StreamUse{.kind = end->is_plain_to_close ? Kind::Close : Kind::Other,
                     .process = process.id,
                     .descriptor = descriptor,
                     .end = end->number,
                     .other_end = end->other_number,
                     .is_last = is_last,
                     .has_address = end->has_address};
}

std::vector<StreamUse> closings(const Kernel& kernel, const Process& process, bool is_at_exec) {
    std::vector<StreamUse> uses;
    for (i32 descriptor = 0; descriptor < std::ssize(process.descriptors); descriptor++) {
        if (is_at_exec && !process.descriptors[descriptor].closes_on_exec) continue;
        if (const std::optional<StreamUse> use = closing_of(kernel, process, descriptor)) uses.push_back(*use);
    }
    return uses;
}

// None if it is not open. A call that has slept goes on with the file that it began with.
OpenFileId file_of_argument(const Caller& caller, size_t index) {
    const std::optional<PendingCall>& call = caller.thread.call;
    if (index == 0 && call && exists(call->held_file)) return call->held_file;
    const auto descriptor = static_cast<u32>(caller.arguments[index]);
    return caller.process.has_descriptor(descriptor) ? caller.process.descriptors[descriptor].file : OpenFileId{};
}

std::optional<StreamUse> use_of_argument(const Caller& caller, StreamRole role, size_t index) {
    const auto descriptor = static_cast<i32>(caller.arguments[index]);
    const OpenFileId file = file_of_argument(caller, index);
    if (!exists(file)) return std::nullopt;
    if (role == StreamRole::Closes || (role == StreamRole::Duplicates && index == 1))
        return closing_of(caller.kernel, caller.process, descriptor);
    const std::optional<End> end = end_of(caller.kernel, file);
    if (!end) return std::nullopt;
    const Kind kind = index == 0 ? kind_of_call(caller, role, *end) : Kind::Other;
    return StreamUse{.kind = kind,
                     .process = caller.process.id,
                     .descriptor = descriptor,
                     .end = end->number,
                     .other_end = end->other_number,
                     .is_at_end_of_file = kind == Kind::Read && end->to_read == 0};
}

// The C library opens other kinds of socket for itself, in the midst of calls such as getaddrinfo.
bool opens_stream(const Caller& caller) {
    const auto type = static_cast<u32>(caller.arguments[1]) & ~u32{SOCK_CLOEXEC};
    return is_internet(static_cast<int>(caller.arguments[0])) && type == SOCK_STREAM;
}

// Whether nothing but a wait can tell the process of a child's end, and no signal is about to cut such a wait short.
bool only_waits(const Kernel& kernel, const Process& parent) {
    return parent.pending.set == 0 && std::ranges::all_of(parent.threads, [&](Pid id) {
               const Thread& thread = kernel.threads.at(id);
               return thread.pending.set == 0 && is_discarded(parent, thread, SIGCHLD);
           });
}

// The end of a process that has children, or leads a session, or leaves a stopped group an orphan, sends signals.
bool exit_signals_nobody(const Kernel& kernel, const Process& process) {
    const auto is_stopped = [](const auto& row) { return row.second.is_stopped; };
    if (!process.children.empty() || process.session == process.id || std::ranges::any_of(kernel.processes, is_stopped))
        return false;
    const auto parent = kernel.processes.find(process.parent);
    return process.exit_signal == SIGCHLD && (parent == kernel.processes.end() || only_waits(kernel, parent->second));
}

// Others can see a terminal hang up, a lock go free, and through inotify any file close.
bool exit_closes_plainly(const Kernel& kernel, const Process& process) {
    const auto is_plain = [&](Descriptor descriptor) {
        if (!exists(descriptor.file)) return true;
        const Vnode& vnode = kernel.files.vnodes.view(kernel.files.open_files.view(descriptor.file).vnode);
        return !is_pseudo_terminal(vnode) && vnode.locks.empty();
    };
    return !is_watched(kernel) && std::ranges::all_of(process.descriptors, is_plain) &&
           std::ranges::all_of(closings(kernel, process, false), &StreamUse::is_plain);
}

// A signal that came first would change the status, and an alarm may be about to send one.
bool exits_quietly(const Caller& caller) {
    const bool may_be_signalled =
        caller.assumptions.signals != 0 || (can_clock_step(caller.kernel) && !caller.assumptions.clock_waits);
    return caller.process.threads.size() == 1 && !may_be_signalled &&
           exit_signals_nobody(caller.kernel, caller.process) && exit_closes_plainly(caller.kernel, caller.process);
}

bool reaps_given_child(const Caller& caller) {
    const auto child = caller.kernel.processes.find(static_cast<Pid>(caller.arguments[0]));
    return caller.process.threads.size() == 1 && static_cast<u32>(caller.arguments[2]) == 0 &&
           child != caller.kernel.processes.end() && child->second.parent == caller.process.id && child->second.exit;
}

}  // namespace

std::optional<StreamUse> coming_stream_use(const Kernel& kernel, Host& host, Pid id, const Assumptions& assumptions) {
    const Thread& thread = kernel.threads.at(id);
    const SystemCall* call =
        thread.call ? &abi_of(thread.call->abi).find_call(thread.call->number) : coming_call(kernel, host, thread);
    if (call == nullptr || call->rules.on_streams == StreamRole::Unknown) return std::nullopt;
    const Caller caller = {kernel, thread, kernel.process_of(thread), coming_arguments(thread), assumptions};
    if (next_step_of(kernel, id).kind == NextStep::Kind::Signal || !runs_uninterrupted(caller)) return std::nullopt;

    const StreamRole role = call->rules.on_streams;
    const auto use_if = [&](bool is_plain, Kind kind) {
        return is_plain ? std::optional(StreamUse{kind, thread.process}) : std::nullopt;
    };
    if (role == StreamRole::Opens) return use_if(opens_stream(caller), Kind::Open);
    if (role == StreamRole::Exits) return use_if(exits_quietly(caller), Kind::Exit);
    if (role == StreamRole::Reaps) return use_if(reaps_given_child(caller), Kind::Reap);
    if (role == StreamRole::ReachesAny || role == StreamRole::Executes) return std::nullopt;
    const std::optional<StreamUse> use = use_of_argument(caller, role, 0);
    return use && use->is_plain() ? use : std::nullopt;
}

StreamEffects stream_effects_of_call(const Kernel& kernel, Pid id, const Assumptions& assumptions) {
    const Thread& thread = kernel.threads.at(id);
    const SystemCall& call = abi_of(thread.call->abi).find_call(thread.call->number);
    const Caller caller = {kernel, thread, kernel.process_of(thread), thread.call->arguments, assumptions};
    const StreamRole role = call.rules.on_streams;
    if (role == StreamRole::ReachesAny) return {{{Kind::OnAny}}};
    if (role == StreamRole::Executes) return {closings(kernel, caller.process, true)};

    StreamEffects effects = {.opens_stream = role == StreamRole::Opens || role == StreamRole::Accepts};
    for (size_t index = 0; index < call.kinds.size(); index++) {
        if (call.kinds[index] != ArgumentKind::Descriptor || static_cast<i32>(caller.arguments[index]) < 0) continue;
        effects.has_bad_descriptor |= !exists(file_of_argument(caller, index)) && caller.process.threads.size() > 1;
        if (const std::optional<StreamUse> use = use_of_argument(caller, role, index)) effects.uses.push_back(*use);
    }
    return effects;
}

StreamUse opening_of(const Kernel& kernel, Pid process, i32 descriptor) {
    const OpenFile& file = kernel.files.open_files.view(kernel.processes.at(process).descriptors[descriptor].file);
    return {Kind::Open, process, descriptor, end_number(kernel.files.vnodes.view(file.vnode))};
}

std::vector<StreamUse> closings_at_exit(const Kernel& kernel, Pid process) {
    std::vector<StreamUse> uses = closings(kernel, kernel.processes.at(process), false);
    for (StreamUse& use : uses) {
        if (use.kind == Kind::Other) use.kind = Kind::Close;
        use.process = {};
    }
    return uses;
}

}  // namespace cutaway::os
