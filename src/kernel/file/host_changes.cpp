#include "kernel/file/host_changes.h"

#include "base/bits.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "kernel/file/contents.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

bool is_shared_file(const Kernel& kernel, VnodeId id) {
    const Vnode& vnode = kernel.files.vnodes.view(id);
    return vnode.is<RegularFile>() && kernel.files.is_shared_with_host(vnode);
}

const RegularFile& view_file(const Kernel& kernel, VnodeId id) {
    return kernel.files.vnodes.view(id).as<RegularFile>();
}

bool has_twins(const Kernel& kernel, VnodeId id) {
    return is_shared_file(kernel, id) && !view_file(kernel, id).twins.empty();
}

PageBytes cached_bytes(const Kernel& kernel, const RegularFile& file, u64 page) {
    return load<PageBytes>(bytes_of(kernel, file.cached.at(page)).data());
}

// The host's page, with the guest's stores laid over it.
PageBytes merge(PageBytes hosts, const PageBytes& twin, const PageBytes& guests) {
    for (size_t index = 0; index < page_size; index++) {
        if (guests[index] != twin[index]) hosts[index] = guests[index];
    }
    return hosts;
}

void reload_page(Kernel& kernel, VnodeId id, u64 page) {
    Vnode& vnode = kernel.files.vnodes[id];
    auto& file = vnode.as<RegularFile>();
    PageBytes fresh{};
    if (kernel.host->read(*vnode.origin, page * page_size, fresh).error != 0) return;
    const PageBytes guests = cached_bytes(kernel, file, page);
    if (const auto twin = file.twins.find(page); twin != file.twins.end()) {
        if (*twin->second == fresh) return;
        const PageBytes older = std::exchange(twin->second.edit(), fresh);
        fresh = merge(fresh, older, guests);
    }
    if (fresh == guests) return;
    write_frame(kernel, file.cached.at(page), 0, {fresh.data(), page_size});
    kernel.hardware.invalidate_code();
}

bool has_stores(const Kernel& kernel, const RegularFile& file, u64 page) {
    return bytes_of(kernel, file.cached.at(page)) != std::string_view(file.twins.at(page)->data(), page_size);
}

// Stores beyond the end of the file are dropped, as on Linux.
int write_stores(const Kernel& kernel, Host& host, VnodeId id, u64 page) {
    const Vnode& vnode = kernel.files.vnodes.view(id);
    const auto& file = vnode.as<RegularFile>();
    PageBytes hosts{};
    host.catch_up();
    const auto [size, error] = host.read(*vnode.origin, page * page_size, hosts);
    if (error != 0) return error;
    const PageBytes merged = merge(hosts, *file.twins.at(page), cached_bytes(kernel, file, page));
    u64 start = 0;
    u64 end = size;
    while (start < end && merged[start] == hosts[start]) {
        start++;
    }
    while (start < end && merged[end - 1] == hosts[end - 1]) {
        end--;
    }
    return start == end ? 0 : host.write(*vnode.origin, page * page_size + start, {&merged[start], end - start});
}

}  // namespace

void notice_host_changes(Kernel& kernel, VnodeId id) {
    if (!is_shared_file(kernel, id)) return;
    kernel.host->catch_up();
    const auto [version, error] = kernel.host->version(*kernel.files.vnodes.view(id).origin);
    if (error == 0) notice_version(kernel, id, version);
}

void notice_version(Kernel& kernel, VnodeId id, FileVersion version) {
    if (!is_shared_file(kernel, id)) return;
    const bool has_new_size = version.size != kernel.files.vnodes.view(id).status.size;
    if (!has_new_size && version.modified == view_file(kernel, id).modified_on_host) return;

    Vnode& vnode = kernel.files.vnodes[id];
    auto& file = vnode.as<RegularFile>();
    if (has_new_size || file.modified_on_host) {
        take_new_size(kernel, id, version.size);
        vnode.status.modified = vnode.status.changed = version.modified;
        reload_pages(kernel, id);
    }
    file.modified_on_host = version.modified;
}

void notice_before_read(Kernel& kernel, VnodeId id, u64 offset, u64 size) {
    if (!is_shared_file(kernel, id)) return;
    const u64 known = kernel.files.vnodes.view(id).status.size;
    if (offset < known && size <= known - offset && view_file(kernel, id).cached.empty()) {
        kernel.host->catch_up();
    } else {
        notice_host_changes(kernel, id);
    }
}

void keep_twins(Kernel& kernel, VnodeId id) {
    if (!is_shared_file(kernel, id)) return;
    auto& file = kernel.files.vnodes[id].as<RegularFile>();
    if (std::exchange(file.keeps_twins, true)) return;
    for (const auto& [page, frame] : file.cached) {
        add_twin(kernel, id, page);
    }
}

void add_twin(Kernel& kernel, VnodeId id, u64 page) {
    auto& file = kernel.files.vnodes[id].as<RegularFile>();
    if (file.keeps_twins) file.twins.emplace(page, Shared(cached_bytes(kernel, file, page)));
}

void reload_pages(Kernel& kernel, VnodeId id, PageRange range) {
    if (!is_shared_file(kernel, id)) return;
    const auto& cached = kernel.files.vnodes[id].as<RegularFile>().cached;
    for (auto page = cached.lower_bound(range.first); page != cached.end() && page->first < range.end; ++page) {
        reload_page(kernel, id, page->first);
    }
}

int save_stores(Kernel& kernel, VnodeId id, PageRange range) {
    if (!has_twins(kernel, id)) return 0;
    auto& file = kernel.files.vnodes[id].as<RegularFile>();
    for (auto twin = file.twins.lower_bound(range.first); twin != file.twins.end() && twin->first < range.end; ++twin) {
        if (!has_stores(kernel, file, twin->first)) continue;
        if (const int error = write_stores(kernel, *kernel.host, id, twin->first)) return error;
        twin->second = Shared(cached_bytes(kernel, file, twin->first));
        file.modified_on_host.reset();
    }
    return 0;
}

void reload_twinned_files(Kernel& kernel) {
    for (const VnodeId id : kernel.files.vnodes.ids()) {
        if (has_twins(kernel, id) && kernel.files.vnodes.view(id).references > 0) reload_pages(kernel, id);
    }
}

// Stores that the host refuses stay in their pages, for msync() or the end of the run to report.
void save_all_stores(Kernel& kernel) {
    for (const VnodeId id : kernel.files.vnodes.ids()) {
        if (kernel.files.vnodes.view(id).references > 0) save_stores(kernel, id);
    }
}

// One file that cannot be written must not cost the others their stores.
void save_last_stores(const Kernel& kernel, Host& host) {
    std::string failure;
    for (const VnodeId id : kernel.files.vnodes.ids()) {
        const Vnode& vnode = kernel.files.vnodes.view(id);
        if (!has_twins(kernel, id) || !vnode.has_name) continue;
        for (const auto& [page, twin] : view_file(kernel, id).twins) {
            const int error =
                has_stores(kernel, view_file(kernel, id), page) ? write_stores(kernel, host, id, page) : 0;
            if (error != 0) failure = describe_write_failure(printable(vnode.path), error);
        }
    }
    if (!failure.empty()) throw Error(failure);
}

}  // namespace cutaway::os
