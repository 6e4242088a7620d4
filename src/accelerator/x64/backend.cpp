// The back end for an x86-64 host.
#include "accelerator/backend.h"

#include "accelerator/x64/compiler.h"
#include "base/bits.h"

namespace cutaway::accelerator::x64 {
namespace {

class X64Backend final : public Backend {
public:
    explicit X64Backend(const Surroundings& surroundings) : around_(surroundings) {}

    u8* emit_trampolines(u8* start) override {
        buffer_.start(start);
        trampolines_ = x64::emit_trampolines(buffer_, around_);
        around_.context.jump_targets[0].code = trampolines_.leave;  // an empty entry has the address zero
        return buffer_.finish();
    }

    u8* emit_trace(u8* start, LiftedRegion& region, Trace& trace) override {
        use_host_floats(region.ops);
        buffer_.start(start);
        Compiler(around_, trampolines_, buffer_, region, trace).compile();
        return buffer_.finish();
    }

    // Compiled code runs with the guest's mxcsr, where an unmasked exception would trap on the host.
    std::optional<Departure> enter(const Trace& trace) override {
        ir::Registers& registers = around_.context.state.registers;
        if ((~registers.cpu.mxcsr & ir::mxcsr::masks) != 0) return std::nullopt;
        const Departure departure = trampolines_.enter(&around_.context, trace.entry);
        take_back_x87(registers);
        return departure;
    }

    // A jump is known by its end, which is also what its 32-bit distance is counted from.
    void link(u8* unlinked_jump, const u8* target) override {
        store(unlinked_jump - sizeof(i32), static_cast<i32>(target - unlinked_jump));
    }

    void overwrite_with_jump(u8* entry, const u8* target) override {
        constexpr u8 jump_opcode = 0xe9;
        *entry = jump_opcode;
        link(entry + 1 + sizeof(i32), target);
    }

private:
    Surroundings around_;
    CodeBuffer buffer_;
    Trampolines trampolines_;
};

}  // namespace
}  // namespace cutaway::accelerator::x64

std::unique_ptr<cutaway::accelerator::Backend> cutaway::accelerator::make_backend(const Surroundings& surroundings) {
    return std::make_unique<x64::X64Backend>(surroundings);
}
