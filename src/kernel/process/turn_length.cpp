#include "kernel/process/turn_length.h"

#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

struct TurnLimits {
    u64 shortest = 0;
    u64 first = 0;
    u64 longest = 0;
};

// A change to another address space costs the host far more, and few processes share memory.
constexpr TurnLimits turns_of_threads = {.shortest = 16, .first = 256, .longest = 1 << 15};
constexpr TurnLimits turns_of_processes = {.shortest = 256, .first = 1 << 18, .longest = 1 << 18};

// Short turns are there to measure how cores hinder one another. A run that counts only instructions need not pay for
// them.
constexpr TurnLimits turns_by_instructions = {.shortest = 16, .first = 1 << 12, .longest = 1 << 18};

const TurnLimits& limits_for(const Kernel& kernel, const Thread& thread) {
    if (!has_siblings(kernel, thread)) return turns_of_processes;
    return kernel.cores.follows_cycles ? turns_of_threads : turns_by_instructions;
}

// Takes the lines that the bus has noted. Turns of one core in a row count as one.
bool has_missed_again(Kernel& kernel) {
    Core& core = kernel.cores.running();
    std::vector<u64>& missed = kernel.hardware.bus.missed_blocks;
    if (missed.empty() && kernel.cores.is_same_core_again) return false;
    std::ranges::sort(missed);
    const auto is_repeat = [&](u64 block) { return std::ranges::binary_search(core.missed_blocks, block); };
    const bool has_repeat = std::ranges::any_of(missed, is_repeat);
    core.missed_blocks.swap(missed);
    missed.clear();
    return has_repeat;
}

// A loop that waits for another core has a pause instruction in it, as Intel's manual asks.
bool is_spinning(const Kernel& kernel, const Thread& thread) {
    constexpr std::string_view pause = "\xf3\x90";
    constexpr u64 reach = 24;
    const PageTableEntry entry =
        walk_page_tables(kernel.hardware.ram, kernel.hardware.page_table_root, thread.cpu.rip).page;
    if (thread.call || !entry.allows(Access::Execute)) return false;
    const char* const page = reinterpret_cast<const char*>(kernel.hardware.ram.readable(entry.frame()));
    const u64 offset = thread.cpu.rip.page_offset();
    const std::string_view nearby(page + (offset - std::min(offset, reach)),
                                  page + std::min(offset + reach, page_size));
    return nearby.find(pause) != std::string_view::npos;
}

// The threads have met if one has stopped spinning. If all are spinning, they have met within their turns.
bool have_threads_met(Kernel& kernel, const Thread& thread) {
    Cores& cores = kernel.cores;
    const bool was_spinning = std::exchange(cores.running().is_spinning, is_spinning(kernel, thread));
    if (!cores.running().is_spinning) return was_spinning;
    return std::ranges::all_of(cores.started,
                               [](const Core& core) { return !exists(core.thread) || core.is_spinning; });
}

}  // namespace

u64 first_turn_length(const Kernel& kernel, const Thread& thread) {
    return limits_for(kernel, thread).first;
}

void adjust_turn_lengths(Kernel& kernel, u64 instructions) {
    Core& core = kernel.cores.running();
    const bool is_contended = has_missed_again(kernel) && kernel.cores.follows_cycles;
    if (!exists(core.thread) || instructions == 0) return;

    const Thread& thread = kernel.threads.at(core.thread);
    const TurnLimits& limits = limits_for(kernel, thread);
    if (is_contended) {
        core.turn_length /= 2;
    } else if (instructions >= core.turn_length || kernel.scheduler.is_erratic) {
        core.turn_length += core.turn_length / 4;
    }
    core.turn_length = std::clamp(core.turn_length, limits.shortest, limits.longest);

    if (!has_siblings(kernel, thread) || !have_threads_met(kernel, thread)) return;
    for (Core& each : kernel.cores.started) {
        if (each.loaded_space == core.loaded_space)
            each.turn_length = std::min(each.turn_length, turns_of_threads.first);
    }
}

u64 draw_turn(Kernel& kernel) {
    constexpr u64 erratic_range = 12;
    Scheduler& scheduler = kernel.scheduler;
    u64 length = kernel.cores.running().turn_length;
    if (scheduler.is_erratic) length >>= scheduler.random.below(erratic_range + 1);
    length = std::max(length, turns_of_threads.shortest);
    return length + scheduler.random.below(length);
}

}  // namespace cutaway::os
