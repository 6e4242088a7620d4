#include "inspect/start_up.h"

#include <elf.h>

#include <cstring>

#include "base/messages.h"
#include "base/text.h"
#include "inspect/inspector.h"

namespace cutaway {
namespace {

// A value of the auxiliary vector, which exec left on the stack for the loader.
VirtAddr told_to_loader(const Kernel& kernel, Pid thread, u64 key) {
    const std::string& table = auxiliary_vector(kernel, process_of(kernel, thread));
    const size_t size = word_size_of(registers_of(kernel, thread).mode);
    const auto word_at = [&](size_t offset) {
        u64 word = 0;
        std::memcpy(&word, &table[offset], size);
        return word;
    };
    for (size_t offset = 0; offset < table.size(); offset += 2 * size) {
        if (word_at(offset) == key) return VirtAddr(word_at(offset + size));
    }
    return {};
}

// The 32-bit C library makes all its system calls through `int $0x80; ret` in the loader. The loader's own exit has no
// ret after it.
bool is_in_system_call_stub(const Kernel& kernel, Pid thread) {
    constexpr u8 ret = 0xc3;
    const VirtAddr next = registers_of(kernel, thread).rip;
    const PageTableEntry entry = view_page(kernel, process_of(kernel, thread), next).entry;
    return entry.has(PageTableEntry::present) &&
           hardware_of(kernel).ram.readable(entry.frame())[next.page_offset()] == ret;
}

bool is_in_loader(const Kernel& kernel, Pid thread) {
    const Pid process = process_of(kernel, thread);
    const VirtAddr base = told_to_loader(kernel, thread, AT_BASE);
    const std::optional<RegionView> loader = base ? view_region_at(kernel, process, base) : std::nullopt;
    const std::optional<RegionView> region = view_region_at(kernel, process, registers_of(kernel, thread).rip);
    return loader && region && region->vnode == loader->vnode && !is_in_system_call_stub(kernel, thread);
}

// A page is brought in only when it is touched, and is evicted only when RAM runs short.
bool is_untouched(const Kernel& kernel, Pid process, VirtAddr address) {
    const bool has_had_room = counters(kernel).peak_frames < hardware_of(kernel).ram.frame_count() / 2;
    return has_had_room && !view_page(kernel, process, address).entry.has(PageTableEntry::present);
}

}  // namespace

bool has_failed_to_start(const Kernel& kernel, Pid process, ExitStatus status) {
    const std::span<const Pid> threads = threads_of(kernel, process);
    if (threads.empty() || status.signal != 0 || (status.code == 0 && process != first_pid)) return false;
    return is_untouched(kernel, process, told_to_loader(kernel, threads[0], AT_ENTRY)) ||
           (threads.size() == 1 && is_in_loader(kernel, threads[0]));
}

void StartUpLens::on_exit(Pid process, ExitStatus status) {
    if (!has_failed_to_start(kernel_, process, status)) return;
    const std::string name = view_process(kernel_, process).name;
    if (std::ranges::count(never_started, name) == 0) never_started.push_back(name);
}

std::string describe_failed_start(const std::string& program) {
    return tr("{} ended while it or its libraries were being loaded.", printable(program));
}

}  // namespace cutaway
