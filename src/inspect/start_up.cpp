#include "inspect/start_up.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "base/messages.h"
#include "base/text.h"
#include "kernel/abi/abi.h"
#include "kernel/kernel.h"
#include "kernel/memory/page_tables.h"

namespace cutaway {
namespace {

// A value of the auxiliary vector, which exec left on the stack for the loader.
VirtAddr told_to_loader(const os::Process& process, u64 key) {
    const std::string& table = process.program->auxiliary_vector;
    const size_t size = os::abi_of(process).word_size;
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

bool is_in_loader(const Kernel& kernel, const os::Process& process, VirtAddr address) {
    const os::AddressSpace& space = kernel.spaces.view(process.space);
    const VirtAddr base = told_to_loader(process, AT_BASE);
    const os::Region* loader = base ? space.find(base) : nullptr;
    const os::Region* region = space.find(address);
    return loader != nullptr && region != nullptr && region->file == loader->file;
}

// A page is brought in only when it is touched, and is evicted only when RAM runs short.
bool is_untouched(const Kernel& kernel, const os::Process& process, VirtAddr address) {
    const bool has_had_room = kernel.counters.peak_frames < kernel.frames.count() / 2;
    return has_had_room && !os::read_entry(kernel, process.space, address.page_start()).has(PageTableEntry::present);
}

}  // namespace

bool has_failed_to_start(const Kernel& kernel, Pid id, ExitStatus status) {
    const os::Process& process = kernel.processes.at(id);
    if (status.signal != 0 || (status.code == 0 && id != first_pid)) return false;
    const auto is_loading = [&](Pid thread) {
        return is_in_loader(kernel, process, kernel.threads.at(thread).cpu.rip);
    };
    return is_untouched(kernel, process, told_to_loader(process, AT_ENTRY)) ||
           (process.threads.size() == 1 && is_loading(process.threads[0]));
}

void StartUpLens::on_exit(Pid process, ExitStatus status) {
    if (!has_failed_to_start(kernel_, process, status)) return;
    const std::string& name = kernel_.processes.at(process).name;
    if (std::ranges::count(never_started, name) == 0) never_started.push_back(name);
}

std::string describe_failed_start(const std::string& program) {
    return tr("{} ended while it or its libraries were being loaded.", printable(program));
}

}  // namespace cutaway
