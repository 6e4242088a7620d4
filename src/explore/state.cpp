#include "explore/state.h"

#include <algorithm>

#include "explore/calls.h"
#include "explore/digest.h"

namespace cutaway::explore {
namespace {

// glibc puts a thread's stack just above a guard page, and the thread's own variables at its top.
bool is_threads_stack(const os::AddressSpace& space, const os::Region& region, const CpuState& cpu) {
    const VirtAddr own(cpu.mode == CpuMode::Bits32 ? cpu.gs_base : cpu.fs_base);
    const os::Region* guard = space.find(region.start - 1);
    return guard != nullptr && guard->protection == PROT_NONE && own.value > cpu[Rsp] && own < region.end;
}

}  // namespace

void Printed::append(std::string_view bytes) {
    constexpr size_t chunk_size = 2048;
    for (const char byte : bytes) {
        digest_ = digest_of(digest_ + static_cast<u8>(byte));
    }
    size_ += bytes.size();
    end_ += bytes;
    if (end_.size() >= chunk_size) chunks_.push_back(std::make_shared<std::string>(std::exchange(end_, {})));
}

std::string Printed::text() const {
    std::string whole;
    for (const std::shared_ptr<const std::string>& chunk : chunks_) {
        whole += *chunk;
    }
    return whole + end_;
}

bool is_ready(const Kernel& kernel, Pid thread) {
    return std::ranges::count(kernel.scheduler.ready, thread) > 0;
}

DeadStack dead_stack_of(const Kernel& kernel, const os::Thread& thread) {
    constexpr u64 red_zone = 128;
    const os::AddressSpace& space = kernel.spaces.view(kernel.process_of(thread).space);
    const VirtAddr top(thread.cpu[Rsp]);
    const os::Region* region = space.find(top);
    if (thread.alternate_stack.holds(top.value)) return {thread.process, thread.alternate_stack.start, top - red_zone};
    if (region == nullptr) return {};
    if (region->kind != RegionView::Kind::Stack && !is_threads_stack(space, *region, thread.cpu)) return {};
    return {thread.process, region->start, top - red_zone};
}

// The youngest comes first, so that a child which only exits is gone before the next is made.
std::optional<Move> unnoticed_move(const State& state) {
    std::optional<Move> move;
    for (const Pid thread : state.kernel().scheduler.ready) {
        const auto notes = state.notes.find(thread);
        const bool is_at_choice = notes != state.notes.end() && notes->second.is_at_choice;
        if (!is_at_choice && (!move || thread > move->thread)) move = {thread};
    }
    return move;
}

std::vector<Move> moves_of_threads(const State& state, Host& host) {
    const Kernel& kernel = state.kernel();
    std::vector<Pid> ready = kernel.scheduler.ready;
    std::ranges::sort(ready);
    std::vector<Move> moves;
    for (const Pid id : ready) {
        const os::Thread& thread = kernel.threads.at(id);
        const std::vector<Pid> children = children_with_news(kernel, kernel.process_of(thread));
        if (children.size() < 2 || !is_about_to_wait_for_any(kernel, host, thread)) {
            moves.push_back({id});
            continue;
        }
        for (const Pid child : children) {
            moves.push_back({id, child});
        }
    }
    return moves;
}

}  // namespace cutaway::explore
