#include "kernel/kernel.h"

#include "base/bits.h"

namespace cutaway {

Kernel::Kernel(Hardware& machine, const KernelOptions& options)
    : KernelState{.scheduler = {.random = Random(options.seed), .is_erratic = options.seed != 0},
                  .cores = {.follows_cycles =
                                options.pace == CorePace::Cycles && machine.hierarchy.config().is_modelled()},
                  .max_processes = options.max_processes,
                  .frames = os::Frames(machine.ram.frame_count()),
                  .swap = {.capacity = options.swap_bytes / page_size},
                  .aslr = options.aslr,
                  .loads_low = options.loads_low,
                  .edition = options.edition,
                  .random = Random(~options.seed)},
      hardware(machine) {
    if (!options.turns.empty()) scheduler.turns = std::make_shared<std::vector<Turn>>(options.turns);
}

std::string Kernel::random_bytes(u64 count) {
    std::string bytes(align_up(count, sizeof(u64)), '\0');
    for (u64 offset = 0; offset < count; offset += sizeof(u64)) {
        store(&bytes[offset], random.next());
    }
    bytes.resize(count);
    return bytes;
}

void os::fail(int error, std::string explanation) {
    throw Failure{error, std::move(explanation)};
}

}  // namespace cutaway
