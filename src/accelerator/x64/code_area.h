// Where the back end writes the host's instructions.
#pragma once

#include <asmjit/x86.h>

#include <span>

#include "base/bits.h"

namespace cutaway::accelerator::x64 {

// A stretch of executable memory that code is written straight into. So every address is known at once, and a jump
// needs no label. All areas lie within the reach of a 32-bit distance.
class CodeArea final : public asmjit::x86::Assembler, private asmjit::ErrorHandler {
public:
    void start(std::span<u8> memory);
    u8* here() const { return bufferPtr(); }

    // Each gives its own end, for aim().
    u8* jump(const u8* target) { return emit_near<1>({0xe9}, target); }
    u8* jump_if(asmjit::x86::CondCode condition, const u8* target) {
        return emit_near<2>({0x0f, static_cast<u8>(0x80 | static_cast<u8>(condition))}, target);
    }
    u8* call_near(const u8* target) { return emit_near<1>({0xe8}, target); }

    // Into one of the first eight registers.
    void load_pointer(const asmjit::x86::Gp& destination, const void* object) {
        append(std::array<u8, 2>{0x48, static_cast<u8>(0xb8 + destination.id())});
        append(reinterpret_cast<u64>(object));
    }

private:
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

    template <size_t Size>
    u8* emit_near(std::array<u8, Size> opcode, const u8* target) {
        append(opcode);
        append(static_cast<i32>(target - (here() + sizeof(i32))));
        return here();
    }

    template <typename T>
    void append(const T& bytes) {
        if (remainingSpace() < sizeof bytes) overflow();
        store(_bufferPtr, bytes);
        _bufferPtr += sizeof bytes;
    }
    [[noreturn]] static void overflow();

    asmjit::CodeHolder holder_;
};

struct CodeAreas {
    CodeArea trampolines;
    CodeArea main;
    CodeArea side;  // for side exits
    CodeArea rare;  // for slow paths
};

// A jump is known by its end, which is also what its distance is counted from.
inline void aim(u8* jump, const u8* target) {
    store(jump - sizeof(i32), static_cast<i32>(target - jump));
}

}  // namespace cutaway::accelerator::x64
