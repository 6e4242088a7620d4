#include "accelerator/x64/host.h"

#include "base/error.h"

namespace cutaway::accelerator::x64 {

void save_callers_registers(Assembler& assembler) {
    for (const u8 number : value_registers) {
        if (!survives_calls(number)) assembler.mov(saved_integer(number), asmjit::x86::gpq(number));
    }
}

void restore_callers_registers(Assembler& assembler) {
    for (const u8 number : value_registers) {
        if (!survives_calls(number)) assembler.mov(asmjit::x86::gpq(number), saved_integer(number));
    }
}

void save_vectors(Assembler& assembler, u16 which) {
    for (; which != 0; which &= which - 1) {
        assembler.movaps(saved_vector(std::countr_zero(which)), asmjit::x86::xmm(std::countr_zero(which)));
    }
}

void restore_vectors(Assembler& assembler, u16 which) {
    for (; which != 0; which &= which - 1) {
        assembler.movaps(asmjit::x86::xmm(std::countr_zero(which)), saved_vector(std::countr_zero(which)));
    }
}

void emit_entry_index(Assembler& assembler, const Gp& address, unsigned line_bits) {
    constexpr unsigned scale_bits = 3;
    const unsigned rotation = (line_bits - scale_bits) % 32;
    if (host_has_vectors()) {
        assembler.rorx(eax, address.r32(), rotation);
    } else {
        assembler.mov(eax, address.r32());
        assembler.ror(eax, rotation);
    }
    assembler.and_(eax, (soft_tlb_size - 1) << scale_bits);
}

void emit_timestamps(Assembler& assembler) {
    for (const size_t member : {offsetof(SoftTlbEntry, line_timestamp), offsetof(SoftTlbEntry, page_timestamp)}) {
        Mem offset = in_entry(member);
        offset.setSize(sizeof(u32));
        assembler.mov(ecx, offset);
        assembler.mov(asmjit::x86::qword_ptr(context_register, rcx), data_clock_register);
    }
}

void CodeBuffer::start(u8* destination) {
    destination_ = destination;
    code_.reset();
    code_.init(asmjit::Environment::host(), reinterpret_cast<u64>(destination));
    code_.setErrorHandler(this);
    code_.attach(&assembler);
}

u8* CodeBuffer::finish() {
    invariant(!code_.hasUnresolvedLinks() && !code_.hasRelocEntries(), "compiled code has a loose end");
    std::memcpy(destination_, assembler.bufferData(), assembler.offset());
    return here();
}

void CodeBuffer::handleError(asmjit::Error /*error*/, const char* message, asmjit::BaseEmitter* /*origin*/) {
    bug(message);
}

}  // namespace cutaway::accelerator::x64
