// A core does not wait for a store to reach memory. It puts the store in a queue of its own, and runs on:
//
//     thread 11                       thread 12
//     x = 1;  a = y;                  y = 1;  b = x;
//       |       ^                       |       ^
//     [x = 1]   |    store buffers    [y = 1]   |
//       :       |                       :       |
//     ----------+------- memory ----------------+------     x = 0, y = 0, so both a and b get 0
//
// Stores leave the buffer in their order, each at any later time. A thread's own loads find its buffered stores, which
// is called forwarding, but other threads see only memory. So a load can pass an earlier store to another address, and
// that is the one reordering that x86 allows. A fence, a locked instruction, a system call and a signal each wait until
// the buffer is empty.
//
// As a rule a store drains at once here, so the buffer stays empty and costs nothing. Only a schedule (turns.h) can
// hold a store back, and it also says when each one drains.
//
// The CPU knows nothing of this. While the thread runs, its buffered stores are laid over memory, which gives it
// forwarding. Afterwards memory is put back as the others see it, from a copy that was made before.
#include "kernel/process/store_buffer.h"

#include <utility>

#include "cpu/x86/fences.h"
#include "kernel/kernel.h"
#include "kernel/memory/page_tables.h"
#include "kernel/process/turns.h"

namespace cutaway::os {
namespace {

// A store may span two pages, whose frames need not be neighbours.
void for_each_part(const Kernel& kernel, SpaceId space, const BufferedStore& store, const auto& visit) {
    for (u64 done = 0; done < store.size;) {
        const VirtAddr next = store.address + done;
        const u64 count = std::min<u64>(store.size - done, page_size - next.page_offset());
        visit(read_entry(kernel, space, next).frame(), next.page_offset(), done, count);
        done += count;
    }
}

void fill_from(const Ram& ram, const Kernel& kernel, SpaceId space, BufferedStore& store) {
    for_each_part(kernel, space, store, [&](Frame frame, u64 offset, u64 done, u64 count) {
        std::copy_n(ram.readable(frame) + offset, count, &store.bytes[done]);
    });
}

void write_to_memory(Kernel& kernel, SpaceId space, const BufferedStore& store) {
    for_each_part(kernel, space, store, [&](Frame frame, u64 offset, u64 done, u64 count) {
        std::copy_n(&store.bytes[done], count, kernel.hardware.ram.writable(frame) + offset);
    });
}

// Queues each store that the CPU makes, and passes on the events that the kernel's own observer wants.
class StoreCatcher : public CpuObserver {
public:
    StoreCatcher(Kernel& kernel, Thread& thread) : kernel_(kernel), thread_(thread) {}

    CpuInterests interests() const override {
        CpuInterests interests = wanted_;
        interests.instructions = interests.accesses = true;
        return interests;
    }

    void on_instruction(VirtAddr address, unsigned length) override {
        site_ = address;
        if (wanted_.instructions) observer_.on_instruction(address, length);
    }

    void on_access(const DataAccess& access) override {
        if (access.access == Access::Write) {
            BufferedStore store = {.site = site_, .address = access.address, .size = access.size};
            fill_from(kernel_.hardware.ram, kernel_, kernel_.process_of(thread_).space, store);
            thread_.store_buffer.stores.push_back(store);
        }
        if (wanted_.accesses) observer_.on_access(access);
    }

    CodeOrigin origin_of(VirtAddr page) const override { return observer_.origin_of(page); }
    void on_call(VirtAddr site, VirtAddr target, VirtAddr stack) override { observer_.on_call(site, target, stack); }
    void on_return(VirtAddr target, VirtAddr stack) override { observer_.on_return(target, stack); }
    void on_breakpoint(VirtAddr address) override { observer_.on_breakpoint(address); }

private:
    Kernel& kernel_;
    Thread& thread_;
    Observer& observer_ = *kernel_.observer;
    CpuInterests wanted_ = observer_.interests();
    VirtAddr site_;
};

// Code that is not in RAM is no fence yet: the CPU will fault on it, and the question is then asked again.
bool is_at_fence(const Kernel& kernel, const Thread& thread) {
    std::array<u8, x86::longest_instruction> code{};
    size_t size = 0;
    while (size < code.size()) {
        const VirtAddr next = thread.cpu.rip + size;
        const PageTableEntry entry = read_entry(kernel, kernel.process_of(thread).space, next);
        if (!entry.allows(Access::Execute)) break;
        const size_t count = std::min<u64>(code.size() - size, page_size - next.page_offset());
        std::copy_n(kernel.hardware.ram.readable(entry.frame()) + next.page_offset(), count, &code[size]);
        size += count;
    }
    x86::Instruction instruction;
    const x86::Decoded decoded = x86::decode(std::span(code).first(size), thread.cpu.rip, thread.cpu.mode, instruction);
    return decoded == x86::Decoded::Whole && x86::is_fence(instruction);
}

bool instruction_must_drain(const Kernel& kernel, const Thread& thread) {
    return thread.store_buffer.stores.size() >= StoreBuffer::capacity || is_at_fence(kernel, thread);
}

}  // namespace

Stop run_with_store_buffer(Kernel& kernel, Cpu& cpu, Thread& thread, u64 budget) {
    if (current_turn(kernel) == nullptr || instruction_must_drain(kernel, thread)) {
        drain_stores(kernel, thread);
        return cpu.run(kernel.hardware, thread.cpu, 1, *kernel.observer);
    }
    const SpaceId space = kernel.process_of(thread).space;
    const std::vector<BufferedStore>& stores = thread.store_buffer.stores;
    const Ram as_others_see_it = kernel.hardware.ram;
    for (const BufferedStore& store : stores) {
        write_to_memory(kernel, space, store);
    }

    StoreCatcher catcher(kernel, thread);
    Stop stop;
    for (u64 count = 0; count < budget; count++) {
        stop = cpu.run(kernel.hardware, thread.cpu, 1, catcher);
        if (stop.reason != StopReason::Budget || stores.empty() || instruction_must_drain(kernel, thread)) break;
    }

    for (BufferedStore undoing : stores) {
        fill_from(as_others_see_it, kernel, space, undoing);
        write_to_memory(kernel, space, undoing);
    }
    return stop;
}

void drain_oldest_store(Kernel& kernel, Thread& thread) {
    std::vector<BufferedStore>& stores = thread.store_buffer.stores;
    if (stores.empty()) return;
    write_to_memory(kernel, kernel.process_of(thread).space, stores.front());
    stores.erase(stores.begin());
}

void drain_stores(Kernel& kernel, Thread& thread) {
    for (const BufferedStore& store : std::exchange(thread.store_buffer.stores, {})) {
        write_to_memory(kernel, kernel.process_of(thread).space, store);
    }
}

void show_buffered_frames(const Kernel& kernel, Pid process, VirtAddr address, std::span<u8> bytes) {
    if (!kernel.scheduler.turns) return;
    for (const Pid id : threads_of(kernel, process)) {
        const Thread& thread = kernel.threads.at(id);
        if (thread.store_buffer.stores.empty()) continue;
        const VmArea* stack = kernel.spaces.view(kernel.process_of(thread).space).find(VirtAddr(thread.cpu[Rsp]));
        for (const BufferedStore& store : thread.store_buffer.stores) {
            if (stack == nullptr || store.address < stack->start || store.address >= stack->end) continue;
            for (u64 index = 0; index < store.size; index++) {
                const u64 place = store.address + index - address;
                if (place < bytes.size()) bytes[place] = store.bytes[index];
            }
        }
    }
}

void drain_stores_to_page(Kernel& kernel, SpaceId space, VirtAddr page) {
    if (!kernel.scheduler.turns) return;
    const auto is_to_page = [page](const BufferedStore& store) {
        return store.address < page + page_size && page < store.address + store.size;
    };
    for (auto& [id, thread] : kernel.threads) {
        if (std::ranges::any_of(thread.store_buffer.stores, is_to_page) && kernel.process_of(thread).space == space)
            drain_stores(kernel, thread);
    }
}

bool is_at_fence(const Kernel& kernel, Pid thread) {
    return is_at_fence(kernel, kernel.threads.at(thread));
}

bool must_drain_first(const Kernel& kernel, Pid id) {
    const Thread& thread = kernel.threads.at(id);
    if (thread.store_buffer.stores.empty()) return false;
    return next_step_of(kernel, id).kind == NextStep::Kind::Signal || instruction_must_drain(kernel, thread);
}

}  // namespace cutaway::os

std::span<const cutaway::BufferedStore> cutaway::buffered_stores(const Kernel& kernel, Pid thread) {
    return kernel.threads.at(thread).store_buffer.stores;
}
