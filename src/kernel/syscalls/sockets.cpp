// The sockets interface.
#include <netinet/in.h>

#include "kernel/file/socket.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

constexpr u32 type_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

VnodeId socket_id(Call& call, Fd fd) {
    const VnodeId id = call.file(fd).vnode;
    require(call.vnode(id).is<Socket>(), ENOTSOCK);
    return id;
}

Socket& socket_of(Call& call, Fd fd) {
    return call.vnode(socket_id(call, fd)).as<Socket>();
}

std::string read_address(Call& call, VirtAddr address, u32 size) {
    require(size <= sizeof(sockaddr_storage), EINVAL);
    return call.memory.read(address, size);
}

// The guest says how much room it has, and hears how much was needed.
void write_sized(Call& call, VirtAddr buffer, VirtAddr size, std::string_view bytes) {
    if (!buffer) return;
    const i32 room = call.memory.get<i32>(size);
    require(room >= 0, EINVAL);
    call.memory.write(buffer, bytes.substr(0, room));
    call.memory.put(size, static_cast<u32>(bytes.size()));
}

VnodeId new_socket(Call& call, int domain, u32 type, int protocol) {
    type &= ~type_flags;
    if (domain == AF_NETLINK) {
        require(type == SOCK_RAW || type == SOCK_DGRAM, ESOCKTNOSUPPORT);
        require(protocol == 0, EPROTONOSUPPORT);
        return make_socket(call.kernel, call.process, domain, SOCK_DGRAM);
    }
    require(domain == AF_UNIX || is_internet(domain), EAFNOSUPPORT);
    require(type == SOCK_STREAM || type == SOCK_DGRAM || (type == SOCK_SEQPACKET && domain == AF_UNIX),
            ESOCKTNOSUPPORT);
    require(protocol == 0 || protocol == (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP), EPROTONOSUPPORT);
    return make_socket(call.kernel, call.process, domain, static_cast<int>(type));
}

i64 sys_socket(Call& call, int domain, u32 type, int protocol) {
    return number(
        open_vnode(call.kernel, call.process, new_socket(call, domain, type, protocol), O_RDWR | (type & type_flags)));
}

i64 sys_socketpair(Call& call, int domain, u32 type, int protocol, VirtAddr ends) {
    const VnodeId first = new_socket(call, domain, type, protocol);
    const VnodeId second = new_socket(call, domain, type, protocol);
    require(domain == AF_UNIX, EOPNOTSUPP);
    join_sockets(call.kernel, first, second);
    const u32 flags = O_RDWR | (type & type_flags);
    return call.open_pair(ends, {first, flags}, {second, flags});
}

i64 sys_bind(Call& call, Fd fd, VirtAddr address, u32 size) {
    bind_socket(call.kernel, call.process, socket_id(call, fd), read_address(call, address, size));
    socket_of(call, fd).has_chosen_address = true;
    return 0;
}

i64 sys_listen(Call& call, Fd fd, int backlog) {
    Socket& socket = socket_of(call, fd);
    require(socket.type != SOCK_DGRAM, EOPNOTSUPP);
    bind_if_unbound(call.kernel, call.process, socket_id(call, fd));
    require(socket.state != Socket::State::Connected && !socket.bindings.empty(), EINVAL);
    socket.state = Socket::State::Listening;
    socket.backlog_limit = backlog;
    return 0;
}

i64 sys_accept4(Call& call, Fd fd, VirtAddr address, VirtAddr size, u32 flags) {
    Socket& listener = socket_of(call, fd);
    require(listener.state == Socket::State::Listening && !listener.has_input_ended && !has(flags, ~type_flags),
            EINVAL);
    if (listener.backlog.empty()) return wait_for_file(call, fd, WaitReason::Accept);
    const Fd accepted = free_descriptor(call.process);
    const OpenFileId connection = listener.backlog.front();
    OpenFile& file = call.kernel.files.open_files[connection];
    write_sized(call, address, size, call.vnode(file.vnode).as<Socket>().peer_address);

    listener.backlog.erase(listener.backlog.begin());
    file.flags |= flags & SOCK_NONBLOCK;
    file.opened_by = call.process.id;
    set_descriptor(call.kernel, call.process, accepted, {connection, has(flags, SOCK_CLOEXEC)});
    announce(call.kernel, socket_id(call, fd));
    return number(accepted);
}

i64 sys_accept(Call& call, Fd fd, VirtAddr address, VirtAddr size) {
    return sys_accept4(call, fd, address, size, 0);
}

// The outcome is known at once, but a program that asked not to wait expects to learn it from poll() and SO_ERROR.
i64 start_connecting(Call& call, Fd fd, const std::string& address) {
    try {
        require(connect_socket(call.kernel, call.process, socket_id(call, fd), address), EAGAIN);
    } catch (const Failure& failure) {
        if (failure.error != ECONNREFUSED) throw;
        socket_of(call, fd).error = ECONNREFUSED;
    }
    return -EINPROGRESS;
}

i64 sys_connect(Call& call, Fd fd, VirtAddr address, u32 size) {
    const Socket& socket = socket_of(call, fd);
    if (socket.type == SOCK_DGRAM && size >= sizeof(u16) && call.memory.get<u16>(address) == AF_UNSPEC) {
        disconnect_socket(call.kernel, socket_id(call, fd));
        return 0;
    }
    if (is_internet(socket.domain) && socket.type == SOCK_STREAM && has(call.file(fd).flags, O_NONBLOCK)) {
        return start_connecting(call, fd, read_address(call, address, size));
    }
    if (connect_socket(call.kernel, call.process, socket_id(call, fd), read_address(call, address, size))) return 0;
    return wait_for_file(call, fd, WaitReason::Connect);
}

i64 sys_shutdown(Call& call, Fd fd, int how) {
    require(how >= SHUT_RD && how <= SHUT_RDWR, EINVAL);
    shut_down(call.kernel, socket_id(call, fd), how != SHUT_WR, how != SHUT_RD);
    return 0;
}

i64 sys_getsockname(Call& call, Fd fd, VirtAddr address, VirtAddr size) {
    write_sized(call, address, size, socket_of(call, fd).address);
    return 0;
}

i64 sys_getpeername(Call& call, Fd fd, VirtAddr address, VirtAddr size) {
    require(socket_of(call, fd).state == Socket::State::Connected, ENOTCONN);
    write_sized(call, address, size, socket_of(call, fd).peer_address);
    return 0;
}

Nanoseconds* timeout_option(Socket& socket, int level, int option) {
    if (level != SOL_SOCKET) return nullptr;
    if (option == SO_RCVTIMEO || option == SO_RCVTIMEO_NEW) return &socket.receive_timeout;
    return option == SO_SNDTIMEO || option == SO_SNDTIMEO_NEW ? &socket.send_timeout : nullptr;
}

// The newer options have 64-bit fields in every ABI.
unsigned timeout_field_size(const Call& call, int option) {
    return option >= SO_RCVTIMEO_NEW ? sizeof(u64) : call.abi.word_size;
}

// Apart from the timeouts and IPV6_V6ONLY, options tune a network that is not here. They are only remembered.
i64 sys_setsockopt(Call& call, Fd fd, int level, int option, VirtAddr value, u32 size) {
    constexpr size_t most_options = 64;
    Socket& socket = socket_of(call, fd);
    require(size >= sizeof(i32), EINVAL);
    if (Nanoseconds* timeout = timeout_option(socket, level, option)) {
        Decoder fields(call.memory, value, timeout_field_size(call, option));
        const Nanoseconds time = decode_time(fields, TimeUnit::Microsecond);
        *timeout = time != 0 ? time : never;
    } else {
        require(socket.options.size() < most_options, ENOPROTOOPT);
        socket.options[{level, option}] = call.memory.get<i32>(value);
    }
    return 0;
}

i32 integer_option(Socket& socket, int level, int option) {
    if (const auto set = socket.options.find({level, option}); set != socket.options.end()) return set->second;
    switch (level == SOL_SOCKET ? option : 0) {
    case SO_ERROR: return std::exchange(socket.error, 0);
    case SO_TYPE: return socket.type;
    case SO_DOMAIN: return socket.domain;
    case SO_ACCEPTCONN: return socket.state == Socket::State::Listening ? 1 : 0;
    case SO_RCVBUF:
    case SO_SNDBUF: return static_cast<i32>(socket.capacity);
    default: return 0;
    }
}

i64 sys_getsockopt(Call& call, Fd fd, int level, int option, VirtAddr value, VirtAddr size) {
    Socket& socket = socket_of(call, fd);
    Encoder answer(timeout_field_size(call, option));
    if (const Nanoseconds* timeout = timeout_option(socket, level, option)) {
        encode_time(answer, *timeout != never ? *timeout : 0, TimeUnit::Microsecond);
    } else if (level == SOL_SOCKET && option == SO_PEERCRED) {
        answer.int32(number(socket.peer_creator)).int32(call.process.uid.effective).int32(call.process.gid.effective);
    } else {
        answer.int32(integer_option(socket, level, option));
    }
    write_sized(call, value, size, answer.bytes().substr(0, call.memory.get<u32>(size)));
    return 0;
}

i64 send_buffers(Call& call, Fd fd, const Buffers& buffers, Envelope envelope, u32 flags) {
    require(!has(flags, MSG_OOB), EOPNOTSUPP);
    const VnodeId id = socket_id(call, fd);
    envelope.raises_sigpipe = !has(flags, MSG_NOSIGNAL);
    const auto send_piece = [&](std::string_view bytes) {
        if (call.pending.progress > 0) envelope.files.clear();
        return send(call.kernel, call.thread, id, bytes, envelope);
    };
    return write_all(call, fd, buffers, send_piece, has(flags, MSG_DONTWAIT));
}

i64 sys_sendto(Call& call, Fd fd, VirtAddr buffer, u64 size, u32 flags, VirtAddr address, u32 address_size) {
    return send_buffers(call, fd, {{buffer, size}}, {read_address(call, address, address ? address_size : 0)}, flags);
}

// `last` is the last piece received.
i64 receive_buffers(Call& call, Fd fd, const Buffers& buffers, u32 flags, Received& last) {
    require(!has(flags, MSG_OOB), EINVAL);
    const VnodeId id = socket_id(call, fd);
    const u64 size = usable_size(call, buffers, Access::Write);
    const bool is_stream = socket_of(call, fd).type == SOCK_STREAM;
    const bool fills = is_stream && has(flags, MSG_WAITALL) && !has(flags, MSG_PEEK);
    u64& done = call.pending.progress;
    if (is_stream && size <= done) return static_cast<i64>(done);
    do {
        std::optional<Received> received = receive(call.kernel, id, size - done, has(flags, MSG_PEEK));
        if (!received) return wait_for_file(call, fd, WaitReason::Read, {}, has(flags, MSG_DONTWAIT));
        last = std::move(*received);
        scatter(call, buffers, done, last.bytes);
        done += last.bytes.size();
    } while (fills && done < size && !last.bytes.empty() && last.files.empty());
    return static_cast<i64>(has(flags, MSG_TRUNC) && !is_stream ? last.full_size : done);
}

i64 sys_recvfrom(Call& call, Fd fd, VirtAddr buffer, u64 size, u32 flags, VirtAddr address, VirtAddr address_size) {
    Received last;
    const i64 result = receive_buffers(call, fd, {{buffer, size}}, flags, last);
    if (result >= 0) write_sized(call, address, address_size, last.sender);
    return result;
}

struct MessageHeader {
    VirtAddr address;
    VirtAddr address_size_at;
    Buffers buffers;
    VirtAddr control;
    VirtAddr control_size_at;  // the flags follow it
    u64 control_size = 0;
};

MessageHeader read_header(Call& call, VirtAddr at) {
    Decoder fields(call.memory, at);
    MessageHeader header{fields.pointer(), fields.position()};
    fields.skip(sizeof(u32));
    const VirtAddr list = fields.pointer();
    header.buffers = decode_buffers(call.memory, list, fields.word());
    header.control = fields.pointer();
    header.control_size_at = fields.position();
    header.control_size = fields.word();
    return header;
}

u64 control_header_size(const Call& call) {
    return call.memory.word_size() + 2 * sizeof(i32);
}

// The descriptors of an SCM_RIGHTS message, which passes open files to another process.
std::vector<OpenFileId> read_passed_files(Call& call, const MessageHeader& header) {
    constexpr size_t most_passed = 253;
    std::vector<OpenFileId> files;
    if (header.control_size < control_header_size(call)) return files;
    Decoder fields(call.memory, header.control);
    const u64 size = fields.word();
    require(size >= control_header_size(call) && size <= header.control_size, EINVAL);
    if (fields.int32() != SOL_SOCKET || fields.int32() != SCM_RIGHTS) return files;
    const u64 count = (size - control_header_size(call)) / sizeof(i32);
    require(count <= most_passed, EINVAL);
    while (files.size() < count) {
        files.push_back(descriptor_of(call.process, static_cast<Fd>(fields.int32())).file);
    }
    return files;
}

i64 sys_sendmsg(Call& call, Fd fd, VirtAddr message, u32 flags) {
    const MessageHeader header = read_header(call, message);
    const u32 address_size = header.address ? call.memory.get<u32>(header.address_size_at) : 0;
    return send_buffers(call, fd, header.buffers,
                        {read_address(call, header.address, address_size), read_passed_files(call, header)}, flags);
}

// It may send fewer messages than it is given, and here it always sends one.
i64 sys_sendmmsg(Call& call, Fd fd, VirtAddr messages, u32 count, u32 flags) {
    constexpr u64 header_words = 7;
    if (count == 0) return 0;
    const i64 size = sys_sendmsg(call, fd, messages, flags);
    if (size < 0) return size;
    call.memory.put(messages + header_words * call.memory.word_size(), static_cast<u32>(size));
    return 1;
}

i64 sys_recvmsg(Call& call, Fd fd, VirtAddr message, u32 flags) {
    const MessageHeader header = read_header(call, message);
    Received last;
    const i64 result = receive_buffers(call, fd, header.buffers, flags, last);
    if (result < 0) return result;
    write_sized(call, header.address, header.address_size_at, last.sender);

    const u64 room = (header.control_size - std::min(header.control_size, control_header_size(call))) / sizeof(i32);
    const u64 count = std::min<u64>(room, last.files.size());
    Encoder control = call.encoder();
    if (count > 0) control.word(control_header_size(call) + count * sizeof(i32)).int32(SOL_SOCKET).int32(SCM_RIGHTS);
    for (const OpenFileId file : std::span(last.files).first(count)) {
        call.kernel.files.open_files[file].references++;
        control.int32(number(add_descriptor(call.kernel, call.process, {file, has(flags, MSG_CMSG_CLOEXEC)})));
    }
    call.write(header.control, control);
    const u64 used = std::min(control.align_word().bytes().size(), header.control_size);
    const int losses =
        (last.full_size > last.bytes.size() ? MSG_TRUNC : 0) | (count < last.files.size() ? MSG_CTRUNC : 0);
    call.write(header.control_size_at, call.encoder().word(used).int32(losses));
    return result;
}

}  // namespace

SystemCalls socket_calls() {
    using enum ArgumentKind;
    return {
        row<sys_socket>("socket").local(when_alone).formerly(knew_fewer_domains).on_streams(StreamRole::Opens),
        row<sys_socketpair>("socketpair", {Int, Hex, Int, DescriptorPair}).formerly(knew_fewer_domains),
        row<sys_bind>("bind", {Descriptor, Pointer, Int}).with(&CallRules::part_of_library_call, on_librarys_socket),
        row<sys_listen>("listen"),
        row<sys_accept>("accept").on_streams(StreamRole::Accepts),
        row<sys_accept4>("accept4").on_streams(StreamRole::Accepts),
        row<sys_connect>("connect", {Descriptor, Pointer, Int})
            .formerly(could_not_disconnect)
            .with(&CallRules::part_of_library_call, on_librarys_socket),
        row<sys_shutdown>("shutdown"),
        row<sys_getsockname>("getsockname")
            .with(&CallRules::part_of_library_call, on_librarys_socket)
            .on_streams(StreamRole::Names),
        row<sys_getpeername>("getpeername").on_streams(StreamRole::Names),
        row<sys_setsockopt>("setsockopt").on_streams(StreamRole::Names),
        row<sys_getsockopt>("getsockopt"),
        row<sys_sendto>("sendto", {Descriptor, InBuffer, Size, Hex, Pointer, Int}).on_streams(StreamRole::Sends),
        row<sys_recvfrom>("recvfrom", {Descriptor, OutBuffer, Size, Hex, Pointer, Pointer})
            .on_streams(StreamRole::Receives),
        row<sys_sendmsg>("sendmsg").on_streams(StreamRole::ReachesAny),
        row<sys_sendmmsg>("sendmmsg").on_streams(StreamRole::ReachesAny),
        row<sys_recvmsg>("recvmsg"),
    };
}

}  // namespace cutaway::os
