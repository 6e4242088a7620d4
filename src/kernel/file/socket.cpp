#include "kernel/file/socket.h"

#include "base/lists.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

using State = Socket::State;

constexpr u64 usual_capacity = 208 << 10;
constexpr u64 message_overhead = 256;  // counted against the capacity, so that empty messages fill it too
constexpr size_t most_unaccepted = 128;

Socket& socket_at(Kernel& kernel, VnodeId id) {
    return kernel.files.vnodes[id].as<Socket>();
}

void report_error(Socket& socket) {
    check(std::exchange(socket.error, 0));
}

void deliver(Kernel& kernel, VnodeId id, std::string_view bytes, const std::string& sender,
             const std::vector<OpenFileId>& files) {
    Socket& socket = socket_at(kernel, id);
    const bool joins =
        socket.type == SOCK_STREAM && !socket.incoming.empty() && files.empty() && socket.incoming.back().files.empty();
    if (!joins) socket.incoming.push_back({.sender = sender, .files = files});
    socket.incoming.back().bytes.push(bytes);
    socket.incoming_size += bytes.size();
    for (const OpenFileId file : files) {
        kernel.files.open_files[file].references++;
    }
    announce(kernel, id);
}

std::optional<u64> send_datagram(Kernel& kernel, const Process& process, VnodeId id, std::string_view bytes,
                                 const Envelope& envelope) {
    bind_if_unbound(kernel, process, id);
    Socket& socket = socket_at(kernel, id);
    const bool is_udp = is_internet(socket.domain);
    const u64 largest_udp_datagram = socket.domain == AF_INET ? 65'507 : 65'527;  // what the headers leave of 64K
    require(bytes.size() <= (is_udp ? largest_udp_datagram : usual_capacity), EMSGSIZE);
    const bool is_for_peer = envelope.destination.empty();
    require(!is_for_peer || socket.state == State::Connected, is_udp ? EDESTADDRREQ : ENOTCONN);

    VnodeId target = is_for_peer ? socket.peer : VnodeId{};
    const std::string& address = is_for_peer ? socket.peer_address : envelope.destination;
    if (!exists(target) && address != unnamed_address(AF_UNIX))
        target = find_bound_socket(kernel, process, socket, address);
    if (!exists(target)) {
        require(is_udp, ECONNREFUSED);
        if (is_for_peer) socket.error = ECONNREFUSED;
    } else if (room_in(socket_at(kernel, target)) > 0) {
        const std::string sender = in_family_of(socket_at(kernel, target), address_toward(socket, address));
        deliver(kernel, target, bytes, sender, envelope.files);
    } else if (!is_udp) {
        return std::nullopt;
    }
    return bytes.size();  // UDP loses what it cannot deliver, and says nothing
}

}  // namespace

u64 room_in(const Socket& socket) {
    return socket.capacity -
           std::min(socket.capacity, socket.incoming_size + socket.incoming.size() * message_overhead);
}

VnodeId make_socket(Kernel& kernel, const Process& process, int domain, int type) {
    Socket socket{.domain = domain,
                  .type = type,
                  .address = unnamed_address(domain),
                  .creator = process.id,
                  .capacity = buffer_allowance(kernel, usual_capacity)};
    return make_vnode(kernel, process, std::move(socket), S_IFSOCK | ACCESSPERMS, "socket:");
}

void join_sockets(Kernel& kernel, VnodeId first, VnodeId second) {
    for (const auto& [own, other] : {std::pair(first, second), std::pair(second, first)}) {
        Socket& socket = socket_at(kernel, own);
        socket.state = State::Connected;
        socket.peer = other;
        socket.peer_address = in_family_of(socket, socket_at(kernel, other).address);
        socket.peer_creator = socket_at(kernel, other).creator;
    }
}

void close_socket(Kernel& kernel, VnodeId id) {
    FileSystem& files = kernel.files;
    Socket& socket = socket_at(kernel, id);
    unbind_socket(kernel, socket);
    for (const Message& message : socket.incoming) {
        extend(files.leftover_files, message.files);
    }
    extend(files.leftover_files, socket.backlog);
    announce(kernel, id);
    if (!exists(socket.peer)) return;

    Socket& peer = socket_at(kernel, socket.peer);
    peer.peer = {};
    if (socket.type != SOCK_DGRAM) {
        const bool resets = !socket.incoming.empty();
        if (resets) peer.error = ECONNRESET;
        peer.has_input_ended = true;
        // TCP learns that nobody listens only when its next write is answered with a reset.
        if (resets || socket.domain == AF_UNIX) peer.has_output_ended = true;
    }
    announce(kernel, socket.peer);
}

void shut_down(Kernel& kernel, VnodeId id, bool input, bool output) {
    Socket& socket = socket_at(kernel, id);
    require(socket.state != State::Fresh, ENOTCONN);
    socket.has_input_ended |= input;
    socket.has_output_ended |= output;
    announce(kernel, id);
    if (!exists(socket.peer) || socket.type == SOCK_DGRAM) return;
    Socket& peer = socket_at(kernel, socket.peer);
    peer.has_input_ended |= output;
    peer.has_output_ended |= input && socket.domain == AF_UNIX;
    announce(kernel, socket.peer);
}

bool connect_socket(Kernel& kernel, const Process& process, VnodeId id, const std::string& address) {
    Socket& socket = socket_at(kernel, id);
    const VnodeId target = find_bound_socket(kernel, process, socket, address);
    if (socket.type == SOCK_DGRAM) {
        require(exists(target) || is_internet(socket.domain), ECONNREFUSED);
        require(!exists(socket.peer), EISCONN);
        bind_if_unbound(kernel, process, id);
        socket.state = State::Connected;
        socket.address = address_toward(socket, address);
        socket.peer_address = destination_of(socket, address);
        return true;
    }
    require(socket.state == State::Fresh, EISCONN);
    require(exists(target), ECONNREFUSED);
    Socket& listener = socket_at(kernel, target);
    require(listener.state == State::Listening && !listener.has_input_ended, ECONNREFUSED);
    if (listener.backlog.size() > std::min<size_t>(listener.backlog_limit, most_unaccepted)) return false;

    // The connection is whole before it is accepted, so the client can already write.
    bind_if_unbound(kernel, process, id);
    const VnodeId served = make_socket(kernel, process, listener.domain, socket.type);
    Socket& server = socket_at(kernel, served);
    listener.backlog.push_back(make_open_file(kernel, listener.creator, served, O_RDWR));
    server.address = address_toward(listener, address);
    server.creator = listener.creator;
    socket.address = address_toward(socket, address);
    join_sockets(kernel, id, served);
    announce(kernel, target);
    announce(kernel, id);
    return true;
}

void disconnect_socket(Kernel& kernel, VnodeId id) {
    Socket& socket = socket_at(kernel, id);
    require(!exists(socket.peer), EISCONN);
    socket.state = State::Fresh;
    socket.peer_address.clear();
    if (!socket.has_chosen_address) unbind_socket(kernel, socket);
}

void send_from_kernel(Kernel& kernel, VnodeId id, std::string_view bytes) {
    if (room_in(socket_at(kernel, id)) > 0) deliver(kernel, id, bytes, unnamed_address(AF_NETLINK), {});
}

std::optional<u64> send(Kernel& kernel, Thread& thread, VnodeId id, std::string_view bytes, const Envelope& envelope) {
    Socket& socket = socket_at(kernel, id);
    require(socket.domain != AF_NETLINK, EOPNOTSUPP);
    if (is_internet(socket.domain)) report_error(socket);
    if (socket.type == SOCK_DGRAM) return send_datagram(kernel, kernel.process_of(thread), id, bytes, envelope);
    require(socket.state == State::Connected || is_internet(socket.domain), ENOTCONN);
    if (socket.has_output_ended || socket.state != State::Connected) {
        require(envelope.raises_sigpipe, EPIPE);
        fail_broken_pipe(kernel, thread);
    }
    if (!exists(socket.peer)) {
        socket.has_output_ended = true;
        return std::min<u64>(bytes.size(), socket.capacity);
    }
    const u64 room = room_in(socket_at(kernel, socket.peer));
    if (room == 0) return std::nullopt;
    if (socket.type == SOCK_STREAM) {
        if (bytes.empty()) return 0;
        bytes = bytes.substr(0, room);
    }
    require(bytes.size() <= usual_capacity, EMSGSIZE);
    deliver(kernel, socket.peer, bytes, {}, envelope.files);
    return bytes.size();
}

std::optional<Received> receive(Kernel& kernel, VnodeId id, u64 size, bool peeks) {
    Socket& socket = socket_at(kernel, id);
    if (socket.incoming.empty()) {
        report_error(socket);
        require(socket.type == SOCK_DGRAM || socket.state == State::Connected, ENOTCONN);
        return socket.has_input_ended ? std::optional(Received{}) : std::nullopt;
    }
    Message& message = socket.incoming.front();
    Received received{std::string(message.bytes.front(size)), message.bytes.size(), message.sender};
    if (socket.type == SOCK_STREAM) received.full_size = received.bytes.size();
    if (peeks) return received;

    received.files = std::exchange(message.files, {});
    std::vector<OpenFileId>& leftovers = kernel.files.leftover_files;
    extend(leftovers, received.files);
    message.bytes.take(received.full_size);
    socket.incoming_size -= received.full_size;
    if (message.bytes.empty()) socket.incoming.pop_front();
    announce(kernel, exists(socket.peer) ? socket.peer : id);
    return received;
}

u32 socket_events(const Kernel& kernel, const Socket& socket) {
    u32 events = socket.error != 0 ? POLLERR : 0;
    if (!socket.incoming.empty() || !socket.backlog.empty()) events |= readable;
    if (socket.has_input_ended) events |= readable | POLLRDHUP;
    if (socket.state == State::Listening) return events;
    const bool is_unconnected = socket.state == State::Fresh && socket.type != SOCK_DGRAM;
    if (is_unconnected || (socket.has_input_ended && socket.has_output_ended)) events |= POLLHUP;
    if (!exists(socket.peer) || room_in(kernel.files.vnodes.view(socket.peer).as<Socket>()) > 0) events |= writable;
    return events;
}

}  // namespace cutaway::os
