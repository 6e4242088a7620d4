// Instrumentation: adds the checks to the guest's own IR, so that they are compiled along with it. The common case of
// each check is a few operations on the ShadowCache. Everything else calls a slow path (slow_paths.h).
#pragma once

#include "cpu/rewriter.h"
#include "lenses/check/instrument/code_map.h"
#include "lenses/check/shadow/shadow_registers.h"

namespace cutaway::check {

class Instrumenter : public Rewriter {
public:
    Instrumenter(CodeMap& code, const ShadowCache& cache) : code_(code), cache_(cache) {}

    ir::Region rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) override;
    Slots slots() const override { return {0, word::count}; }

private:
    CodeMap& code_;
    const ShadowCache& cache_;
};

}  // namespace cutaway::check
