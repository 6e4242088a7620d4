#include "accelerator/x64/host.h"

namespace cutaway::accelerator::x64 {

void save_callers_registers(Assembler& assembler, RegisterSet set) {
    for (const unsigned number : set_bits(set.integers & callers_registers)) {
        assembler.mov(saved_integer(number), asmjit::x86::gpq(number));
    }
    for (const unsigned number : set_bits(set.vectors)) {
        assembler.movaps(saved_vector(number), asmjit::x86::xmm(number));
    }
}

void restore_callers_registers(Assembler& assembler, RegisterSet set) {
    for (const unsigned number : set_bits(set.integers & callers_registers)) {
        assembler.mov(asmjit::x86::gpq(number), saved_integer(number));
    }
    for (const unsigned number : set_bits(set.vectors)) {
        assembler.movaps(asmjit::x86::xmm(number), saved_vector(number));
    }
}

Mem emit_entry_index(Assembler& assembler, const Gp& address, const CodeShape& shape, const Gp& index) {
    // The rotation puts the line's number at bit 3. With all the other bits set, that is 7 - 8 * the index. The operand
    // scales that by 4 and takes 28 off, which gives the entry's offset from the end of the table.
    static_assert(sizeof(SoftTlbEntry) == 32);
    constexpr unsigned scale_bits = 3;
    const unsigned rotation = (shape.data_line_bits - scale_bits) % 32;
    if (host_has_vectors()) {
        assembler.rorx(index.r32(), address.r32(), rotation);
    } else {
        assembler.mov(index.r32(), address.r32());
        assembler.ror(index.r32(), rotation);
    }
    assembler.or_(index, ~static_cast<i32>((shape.soft_tlb_size() - 1) << scale_bits));
    Mem entry = field(0).cloneAdjusted(i64{-7} * 4);
    entry.setIndex(index, 2);
    return entry;
}

void emit_timestamps(Assembler& assembler, const Mem& entry, const Gp& scratch) {
    const Mem timestamp = asmjit::x86::qword_ptr(scratch, context_register);
    for (const size_t member : {offsetof(SoftTlbEntry, page_timestamp), offsetof(SoftTlbEntry, line_timestamp)}) {
        Mem offset = entry.cloneAdjusted(static_cast<i64>(member));
        offset.setSize(sizeof(u32));
        assembler.mov(scratch.r32(), offset);
        assembler.mov(timestamp, data_clock_register);
    }
}

}  // namespace cutaway::accelerator::x64
