// Unix sockets, and TCP and UDP on a loopback that exists only inside the machine. There are no packets: sending
// puts the bytes straight into the other socket's queue. A netlink socket can only receive from the kernel, which is
// all that the C library's mq_notify() needs of it.
#pragma once

#include <sys/socket.h>

#include "kernel/file/internet_address.h"
#include "kernel/file/io.h"

namespace cutaway::os {

VnodeId make_socket(Kernel& kernel, const Process& process, int domain, int type);
void join_sockets(Kernel& kernel, VnodeId first, VnodeId second);
void close_socket(Kernel& kernel, VnodeId id);
void shut_down(Kernel& kernel, VnodeId id, bool input, bool output);

// False while the listener's backlog is full.
bool connect_socket(Kernel& kernel, const Process& process, VnodeId id, const std::string& address);

// For datagrams, whose socket may be connected again and again.
void disconnect_socket(Kernel& kernel, VnodeId id);

struct Envelope {
    std::string destination;  // empty for the peer
    std::vector<OpenFileId> files;
    bool raises_sigpipe = true;
};
std::optional<u64> send(Kernel& kernel, Thread& thread, VnodeId id, std::string_view bytes, const Envelope& envelope);

void send_from_kernel(Kernel& kernel, VnodeId id, std::string_view bytes);

struct Received {
    std::string bytes;
    u64 full_size = 0;  // of a datagram, which may have been cut
    std::string sender;
    std::vector<OpenFileId> files;  // closed when the system call ends, unless it takes hold of them
};
std::optional<Received> receive(Kernel& kernel, VnodeId id, u64 size, bool peeks);

u64 room_in(const Socket& socket);  // for more bytes to arrive
u32 socket_events(const Kernel& kernel, const Socket& socket);

// Names, in socket_names.cpp.
std::string unnamed_address(int domain);
void bind_socket(Kernel& kernel, const Process& process, VnodeId id, std::string address);
void bind_if_unbound(Kernel& kernel, const Process& process, VnodeId id);
VnodeId find_bound_socket(Kernel& kernel, const Process& process, const Socket& seeker, const std::string& address);
void unbind_socket(Kernel& kernel, Socket& socket);

// A wildcard such as 0.0.0.0 is no address to send from or to, so these two put the loopback's in its place.
std::string address_toward(const Socket& socket, const std::string& other);
std::string destination_of(const Socket& socket, const std::string& address);

std::string in_family_of(const Socket& viewer, const std::string& address);

}  // namespace cutaway::os
