// Which socket answers to which address.
#include <netinet/in.h>

#include "base/bits.h"
#include "kernel/file/paths.h"
#include "kernel/file/socket.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

// Every sockaddr starts with two bytes of family. An Internet one goes on with the port and the host, big-endian.
constexpr size_t family_size = 2;
constexpr size_t port_offset = 2;
constexpr size_t host_offset = 4;
constexpr size_t internet_address_size = 16;
constexpr u16 first_ephemeral_port = 32768;
constexpr u16 ephemeral_ports = 28232;

u16 port_of(const std::string& address) {
    return ntohs(load<u16>(&address[port_offset]));
}

bool is_local(const std::string& address) {
    const u32 host = ntohl(load<u32>(&address[host_offset]));
    return host == INADDR_ANY || host >> 24 == IN_LOOPBACKNET;
}

void check_family(const Socket& socket, const std::string& address) {
    require(address.size() >= (socket.domain == AF_INET ? internet_address_size : family_size + 1), EINVAL);
    require(load<u16>(address.data()) == socket.domain, socket.domain == AF_INET ? EAFNOSUPPORT : EINVAL);
}

std::string port_key(const Socket& socket, u16 port) {
    return (socket.type == SOCK_STREAM ? "tcp:" : "udp:") + std::to_string(port);
}

std::string file_key(const Kernel& kernel, VnodeId file) {
    return "file:" + std::to_string(kernel.files.vnodes.view(file).status.inode);
}

// Empty for an abstract name, which starts with a zero byte and is no file.
std::string path_in(const std::string& address) {
    return address.substr(family_size, address.find('\0', family_size) - family_size);
}

u16 free_port(Kernel& kernel, const Socket& socket) {
    while (true) {  // there are more ports than there can be sockets
        kernel.files.next_port = (kernel.files.next_port + 1) % ephemeral_ports;
        const u16 port = first_ephemeral_port + kernel.files.next_port;
        if (!kernel.files.bound_sockets.contains(port_key(socket, port))) return port;
    }
}

}  // namespace

std::string unnamed_address(int domain) {
    std::string address(domain == AF_INET ? internet_address_size : family_size, '\0');
    store<u16>(address.data(), domain);
    return address;
}

std::string as_seen_by_peer(std::string address) {
    if (load<u16>(address.data()) == AF_INET && load<u32>(&address[host_offset]) == INADDR_ANY) {
        store<u32>(&address[host_offset], htonl(INADDR_LOOPBACK));
    }
    return address;
}

void bind_socket(Kernel& kernel, const Process& process, VnodeId id, std::string address) {
    auto& socket = kernel.files.vnodes[id].as<Socket>();
    check_family(socket, address);
    require(socket.address == unnamed_address(socket.domain), EINVAL);
    std::string key = address;
    if (socket.domain == AF_INET) {
        require(is_local(address), EADDRNOTAVAIL);
        address.resize(internet_address_size);
        if (port_of(address) == 0) store<u16>(&address[port_offset], htons(free_port(kernel, socket)));
        key = port_key(socket, port_of(address));
    } else if (const std::string path = path_in(address); !path.empty()) {
        const Place place = locate(kernel, process, process.folder, path, LastLink::Keep);
        require(!exists(place.file), EADDRINUSE);
        key = file_key(kernel, create(kernel, process, place, S_IFSOCK | ACCESSPERMS));
        address = unnamed_address(AF_UNIX) + path + '\0';
    }
    require(kernel.files.bound_sockets.emplace(key, id).second, EADDRINUSE);
    socket.binding = key;
    socket.address = address;
}

void bind_if_unbound(Kernel& kernel, const Process& process, VnodeId id) {
    const std::string any = unnamed_address(AF_INET);
    if (kernel.files.vnodes.view(id).as<Socket>().address == any) bind_socket(kernel, process, id, any);
}

VnodeId find_bound_socket(Kernel& kernel, const Process& process, const Socket& seeker, const std::string& address) {
    check_family(seeker, address);
    std::string key = address;
    if (seeker.domain == AF_INET) {
        require(is_local(address), ENETUNREACH);
        key = port_key(seeker, port_of(address));
    } else if (const std::string path = path_in(address); !path.empty()) {
        key = file_key(kernel, resolve(kernel, process, process.folder, path));
    }
    const auto found = kernel.files.bound_sockets.find(key);
    if (found == kernel.files.bound_sockets.end()) return {};
    require(kernel.files.vnodes.view(found->second).as<Socket>().type == seeker.type, EPROTOTYPE);
    return found->second;
}

}  // namespace cutaway::os
