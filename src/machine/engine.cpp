#include "machine/engine.h"

#include "cpu/accelerator.h"

#ifdef CUTAWAY_ACCELERATOR
#include "accelerator/accelerator.h"
#endif

namespace cutaway {

#ifdef CUTAWAY_ACCELERATOR
Engine::Engine(const EngineOptions& options)
    : Cpu(options.compiles ? make_accelerator(options.accelerator) : nullptr) {}

void prepare_host_process() {
    use_huge_pages_for_heap();
}
#else
Engine::Engine(const EngineOptions& /*options*/) : Cpu(nullptr) {}

void prepare_host_process() {}
#endif

}  // namespace cutaway
