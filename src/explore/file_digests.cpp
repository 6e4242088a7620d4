#include "explore/file_digests.h"

#include "explore/digest.h"

namespace cutaway::explore {
namespace {

using namespace os;

std::string_view all_of(const ByteQueue& queue) {
    return queue.front(queue.size());
}

struct BodyDigester {
    const Kernel& kernel;
    Digest& digest;

    void operator()(const RegularFile& file) const {
        static const u64 of_zeros = Ram().hash(Frame{});
        u64 pages = 0;
        const auto add_page = [&](u64 index, u64 hash) { pages += hash == of_zeros ? 0 : digest_of(index, hash); };
        for (const auto& [index, frame] : file.cached) {
            add_page(index, kernel.hardware.ram.hash(frame));
        }
        for (const auto& [index, bytes] : file.stored) {
            if (!file.cached.contains(index)) add_page(index, XXH3_64bits(bytes->data(), page_size));
        }
        digest.add(pages, file.bytes_on_host);
    }

    // The host's own names are left out; those that the guest has made show in their v-nodes.
    void operator()(const Directory& directory) const {
        for (const auto& [name, vnode] : directory.entries) {
            if (!exists(vnode) || !kernel.files.vnodes.view(vnode).origin) digest.add(name, vnode);
        }
    }

    void operator()(const Pipe& pipe) const {
        digest.add(all_of(pipe.bytes), pipe.readers, pipe.writers, pipe.reader_arrivals, pipe.writer_arrivals);
    }

    void operator()(const Socket& socket) const {
        digest.add(socket.type, socket.state, socket.address, socket.peer_address, socket.peer, socket.options);
        digest.add(socket.has_input_ended, socket.has_output_ended, socket.error, socket.backlog_limit);
        digest.add(socket.receive_timeout, socket.send_timeout);
        for (const OpenFileId waiting : socket.backlog) {
            digest.add(kernel.files.open_files.view(waiting).vnode);
        }
        for (const Message& message : socket.incoming) {
            digest.add(all_of(message.bytes), message.sender, message.files);
        }
    }

    void operator()(const Epoll& epoll) const {
        for (const auto& [key, interest] : epoll.interests) {
            const FileSystem& files = kernel.files;
            const bool is_reported =
                files.open_files.contains(interest.file) &&
                interest.reported_at == files.vnodes.view(files.open_files.view(interest.file).vnode).changes;
            digest.add(key.first, interest.events, interest.data, interest.is_armed, is_reported);
        }
        digest.add(epoll.last_reported.first);
    }

    void operator()(const TimerFile& timer) const {
        const Nanoseconds expires = timer.countdown.expires;
        digest.add(expires == never ? never : expires - kernel.scheduler.standing_time, timer.countdown.interval);
    }

    void operator()(const Symlink& link) const { digest.add(link.target); }
    void operator()(const EventCounter& counter) const { digest.add(counter.count); }
    void operator()(const SignalFile& file) const { digest.add(file.signals); }
    void operator()(const auto& /*unchanging*/) const {}
};

// All the host's times lie before the machine's first moment.
bool is_as_on_host(const Kernel& kernel, const Vnode& vnode) {
    if (vnode.is<RegularFile>()) {
        const auto& file = vnode.as<RegularFile>();
        if (!file.stored.empty() || file.has_shared_writers) return false;
    }
    const bool is_untouched = std::max(vnode.status.changed, vnode.status.modified) < kernel.boot_date;
    return vnode.origin && vnode.origin->path == vnode.path && vnode.has_name && vnode.locks.empty() && is_untouched;
}

void add_ipc(Digest& digest, const Ipc& ipc) {
    digest.add(ipc.next_id);
    for (const auto& [id, segment] : ipc.segments) {
        digest.add(id, segment.key, segment.memory, segment.is_removed);
    }
    for (const auto& [id, set] : ipc.semaphore_sets) {
        digest.add(id, set.key);
        for (const Semaphore& semaphore : set.semaphores) {
            digest.add(semaphore.value, semaphore.to_undo);
        }
    }
    for (const auto& [id, queue] : ipc.queues) {
        digest.add(id, queue.key);
        for (const QueuedMessage& message : queue.messages) {
            digest.add(message.type, message.text);
        }
    }
}

}  // namespace

u64 digest_files(const Kernel& kernel) {
    Digest digest;
    for (const VnodeId id : kernel.files.vnodes.ids()) {
        const Vnode& vnode = kernel.files.vnodes.view(id);
        if (is_as_on_host(kernel, vnode)) continue;
        digest.add(id, vnode.status.mode);
        if (vnode.is<RegularFile>()) digest.add(vnode.status.size);
        if (vnode.has_name && !vnode.is<Device>()) digest.add(vnode.path);
        for (const FileLock& lock : vnode.locks) {
            digest.add(lock.kind, lock.owner, lock.is_exclusive, lock.start, lock.end);
        }
        std::visit(BodyDigester{kernel, digest}, vnode.body);
    }
    add_ipc(digest, *kernel.ipc);
    return digest.value();
}

}  // namespace cutaway::explore
