#include "machine/engine.h"

#include "cpu/accelerator.h"

#ifdef CUTAWAY_ACCELERATOR
#include "accelerator/accelerator.h"
#endif

namespace cutaway {

#ifdef CUTAWAY_ACCELERATOR
Engine::Engine(const EngineOptions& options)
    : Cpu(options.compiles ? make_accelerator(options.accelerator) : nullptr) {}
#else
Engine::Engine(const EngineOptions& /*options*/) : Cpu(nullptr) {}
#endif

}  // namespace cutaway
