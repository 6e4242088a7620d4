// Two kernels with the same digest have the same futures. So the digest covers all that the guest can observe:
// registers, memory by virtual address, and the kernel's objects. It leaves out whatever records only how the state
// was reached, such as clocks, counters and frame numbers, or else no two orders of events would ever meet again.
//
// Each struct states its own part, beside its fields:
//
//     void digest(auto& into) const { into.fields(*this, id, left_out(usage), counted_as(until, time_left)); }
//
// It must name every field, in order, or this file does not compile. A struct of plain numbers without padding needs
// no such function: all its bytes are hashed.
#include "kernel/digest.h"

#include <xxhash.h>

#include <ranges>

#include "kernel/kernel.h"
#include "kernel/memory/memory_digest.h"

namespace cutaway {
namespace os {
namespace {

template <typename T>
struct FieldOf {
    using Type = T;
};

template <typename Field, typename Value>
struct FieldOf<Substitute<Field, Value>> {
    using Type = Field;
};

// The struct can be built from these, and has no room for one more.
template <typename Struct, typename... Fields>
concept HasExactly = requires(Fields... fields) {
    Struct{fields...};
}
&&!requires(Fields... fields) {
    Struct{fields..., {}};
};

// The `into` of each struct's digest().
class Digester {
public:
    Digester(const Kernel& kernel, const KernelDigest& parts, const Indifference& indifference)
        : kernel_(kernel), parts_(parts), indifference_(indifference) {}

    u64 value() const { return digest_.value(); }

    template <typename... Values>
    void add(const Values&... values) {
        (fold(values), ...);
    }

    template <typename Struct, typename... Fields>
    void fields(const Struct& /*whole*/, const Fields&... all) {
        static_assert(HasExactly<Struct, typename FieldOf<Fields>::Type...>,
                      "a digest must name every field, in order");
        add(all...);
    }

    // The next functions give what some fields are counted as.
    Nanoseconds now() const { return kernel_.scheduler.standing_time; }
    Nanoseconds time_left(Nanoseconds until) const {
        if (until == never) return never;
        return indifference_.to_time_left ? 0 : std::max<i64>(until - now(), 0);
    }
    u64 files_digest() const { return parts_.files; }
    u64 memory_digest(SpaceId space) const { return parts_.address_spaces.at(number(space))->whole; }

    std::map<i32, Timer> timers_of(const Process& process) const {
        std::map<i32, Timer> timers = process.timers;
        for (auto& [id, timer] : timers) {
            timer.countdown = timer.countdown.seen_from(timer.counts_cpu_time ? process.usage.cpu_time() : now());
            if (indifference_.to_time_left && !timer.counts_cpu_time && timer.countdown.expires != never)
                timer.countdown.expires = 0;
        }
        return timers;
    }

    // Nobody sees a store that is overwritten by a later one which drains along with it. Leaving those out lets a loop
    // that spins, and stores to its stack meanwhile, come round to the same state.
    u64 stores_digest(std::span<const BufferedStore> stores) const {
        Digest digest;
        std::set<std::pair<VirtAddr, u8>> overwritten;
        for (const BufferedStore& store : std::views::reverse(stores)) {
            const bool is_contended = std::ranges::binary_search(indifference_.contended_sites, store.site);
            if (overwritten.emplace(store.address, store.size).second || is_contended)
                digest.add(store.site, store.address).add_bytes(store.bytes.data(), store.size);
            if (is_contended) overwritten.clear();
        }
        return digest.value();
    }

    u64 pages_digest(const RegularFile& file) const {
        u64 sum = 0;
        for (const auto& [index, frame] : file.cached) {
            sum += digest_page(index, kernel_.hardware.ram.readable(frame));
        }
        for (const auto& [index, bytes] : file.stored) {
            if (!file.cached.contains(index)) sum += digest_page(index, bytes->data());
        }
        return sum;
    }

    // The host's names are left out, since the tree has only those that happen to have been looked up.
    u64 names_digest(const Directory& directory) const {
        Digest names;
        for (const auto& [name, vnode] : directory.entries) {
            if (!exists(vnode) || !kernel_.files.vnodes.view(vnode).origin)
                names.add_bytes(name.data(), name.size()).add(vnode);
        }
        return names.value();
    }

    bool is_reported(const Epoll::Interest& interest) const {
        const FileSystem& files = kernel_.files;
        return files.open_files.contains(interest.file) &&
               interest.reported_at == files.vnodes.view(files.open_files.view(interest.file).vnode).changes;
    }

private:
    template <typename T>
    static constexpr bool is_plain = std::has_unique_object_representations_v<T>;

    template <typename T>
    void fold(const T& value) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T> || std::is_same_v<T, VirtAddr>) {
            digest_.add(value);
        } else if constexpr (requires { value.digest(*this); }) {
            value.digest(*this);
        } else if constexpr (std::ranges::range<T>) {
            fold_range(value);
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            std::apply([this](const auto&... parts) { this->add(parts...); }, value);
        } else {
            static_assert(is_plain<T>, "this struct needs a digest()");
            digest_.add_bytes(&value, sizeof value);
        }
    }

    template <typename Range, typename Item = std::ranges::range_value_t<Range>>
    void fold_range(const Range& range) {
        constexpr bool has_own_rule = std::is_same_v<Item, OpenFileId> || requires(Item item) {
            item.digest(*this);
        };
        if constexpr (std::ranges::contiguous_range<Range> && is_plain<Item> && !has_own_rule) {
            digest_.add_bytes(range.data(), range.size() * sizeof(Item));
        } else {
            digest_.add(range.size());
            for (const auto& item : range) {
                fold(item);
            }
        }
    }

    template <typename Field, typename Value>
    void fold(const Substitute<Field, Value>& substitute) {
        fold(substitute.value);
    }

    template <typename T>
    void fold(const Shared<T>& shared) {
        fold(*shared);
    }

    template <typename T>
    void fold(const std::optional<T>& value) {
        digest_.add(value.has_value());
        if (value) fold(*value);
    }

    void fold(const VnodeBody& body) {
        std::visit([&](const auto& kind) { add(body.index(), kind); }, body);
    }

    // These three structs belong to other layers.
    void fold(const ExitStatus& exit) { fields(exit, exit.code, exit.signal, left_out(exit.is_out_of_memory)); }
    void fold(const X87State& x87) { fields(x87, x87.registers, x87.control, x87.status, x87.occupied); }
    void fold(const CpuState& cpu) {
        fields(cpu, cpu.registers, cpu.rip, cpu.rflags, cpu.fs_base, cpu.gs_base, cpu.xmm, cpu.ymm_high, cpu.x87,
               cpu.mxcsr, cpu.fs_selector, cpu.gs_selector, cpu.mode);
    }

    // Open files are numbered as they are met, since their ids depend on the order of past calls.
    void fold(OpenFileId id) {
        const auto known = std::ranges::find(open_files_, id);
        digest_.add(exists(id) ? known - open_files_.begin() : -1);
        if (!exists(id) || known != open_files_.end()) return;
        open_files_.push_back(id);
        fold(kernel_.files.open_files.view(id));
    }

    // So are pipes and sockets, which count where they are first met and not in the table.
    void fold(VnodeId id) {
        const bool is_stream = kernel_.files.vnodes.contains(id) && is_nameless_stream(kernel_.files.vnodes.view(id));
        const auto known = std::ranges::find(streams_, id);
        digest_.add(is_stream, is_stream ? static_cast<u32>(known - streams_.begin()) : number(id));
        if (!is_stream || known != streams_.end()) return;
        streams_.push_back(id);
        fold(kernel_.files.vnodes.view(id));
    }

    static bool is_nameless_stream(const Vnode& vnode) {
        return !vnode.has_name && (vnode.is<Pipe>() || vnode.is<Socket>());
    }

    void fold(const std::vector<Descriptor>& descriptors) {
        for (size_t index = 0; index < descriptors.size(); index++) {
            if (exists(descriptors[index].file)) add(index, descriptors[index]);
        }
    }

    void fold(const IdTable<VnodeId, Vnode>& vnodes) {
        for (const VnodeId id : vnodes.ids()) {
            const Vnode& vnode = vnodes.view(id);
            if (!is_as_on_host(vnode) && !is_nameless_stream(vnode)) add(id, vnode);
        }
    }

    // All the host's times lie before the machine's first moment, so a later one shows a change by the guest.
    bool is_as_on_host(const Vnode& vnode) const {
        const auto* file = std::get_if<RegularFile>(&vnode.body);
        if (file != nullptr && (!file->stored.empty() || file->has_shared_writers)) return false;
        const bool is_untouched = std::max(vnode.status.changed, vnode.status.modified) < kernel_.boot_date;
        return vnode.origin && vnode.origin->path == vnode.path && vnode.has_name && vnode.locks.empty() &&
               is_untouched;
    }

    const Kernel& kernel_;
    const KernelDigest& parts_;
    const Indifference& indifference_;
    Digest digest_;
    std::vector<OpenFileId> open_files_;
    std::vector<VnodeId> streams_;
};

template <typename T>
u64 digest_struct(const Kernel& kernel, const KernelDigest& parts, const T& value,
                  const Indifference& indifference = {}) {
    Digester digester(kernel, parts, indifference);
    digester.add(value);
    return digester.value();
}

}  // namespace

u64 digest_layout(const Kernel& kernel, const AddressSpace& space) {
    return digest_struct(kernel, {}, space);
}

}  // namespace os

Digest& Digest::add_bytes(const void* bytes, size_t size) {
    return add(XXH3_64bits(bytes, size));
}

KernelDigest digest_kernel(const Kernel& kernel, const DigestedAncestor& ancestor, const Indifference& indifference) {
    const Kernel& before = ancestor.kernel;
    const os::SpaceId moved =
        os::exists(ancestor.thread) ? before.process_of(before.threads.at(ancestor.thread)).space : os::SpaceId{};
    KernelDigest digest = {.address_spaces = os::digest_spaces(kernel, ancestor, moved, indifference.retired)};

    // Without the kernel's help, a thread can change a file only through a shared mapping.
    const auto space = ancestor.digest.address_spaces.find(os::number(moved));
    const bool has_same_files = kernel.scheduler.kernel_steps == before.scheduler.kernel_steps &&
                                space != ancestor.digest.address_spaces.end() && !space->second->has_shared_areas;
    digest.files = has_same_files ? ancestor.digest.files : os::digest_struct(kernel, digest, kernel.files);
    digest.value = os::digest_struct<os::KernelState>(kernel, digest, kernel, indifference);
    return digest;
}

}  // namespace cutaway
