// Loads and stores. A hit in the TLB and the L1 cache is done here, in line, just as SoftTlb::access() does it.
// Anything else goes through a trampoline to that class.
#include "accelerator/neighbours.h"
#include "accelerator/x64/compiler.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;
using ir::AccessKind;
using ir::Opcode;
using ir::Type;

Inst::Id move_for(Type type) {
    switch (type) {
    case Type::V32: return Inst::kIdMovd;
    case Type::V64: return Inst::kIdMovq;
    case Type::V128: return Inst::kIdMovups;
    default: return Inst::kIdMov;
    }
}

void store_to(Assembler& a, const ir::Op& op, Mem destination, const Operand& value) {
    destination.setSize(ir::bytes_in(op.type));
    a.emit(move_for(op.type), destination, value);
}

}  // namespace

// Either a sum of registers that has yet to be made, or a value.
struct Compiler::GuestAddress {
    std::optional<Mem> sum;
    Place place;

    void put_in(Assembler& a, const Gp& destination) const {
        if (sum) {
            a.lea(destination, *sum);
        } else {
            emit_move(a, destination, place);
        }
    }

    void put_low_half_in(Assembler& a, const Gp& destination) const {
        a.lea(destination.r32(), sum.value_or(x86::ptr(x86::gpq(place.where))));
    }
};

Compiler::GuestAddress Compiler::prepare_address(const ir::Op& op) {
    if (step().absorbs_input) return {address_operand(input(op.a))};
    if (is_flat(op)) values_.use(op.a);  // it is read three times
    return {std::nullopt, values_.place_of(op.a)};
}

// A fixed address gains nothing from the FlatWindow, since its entry can be read ahead of time.
bool Compiler::is_flat(const ir::Op& op) const {
    return lifted_->is_flat && !constant(op.a);
}

// The access ends up at rcx + rdx, where rdx is its offset in the line. Both stay for the next access to try.
void Compiler::access(const ir::Op& op) {
    const auto kind = op.as<AccessKind>();
    const Operand value = op.code == Opcode::Store ? stored_value(op) : Operand();
    const GuestAddress address = prepare_address(op);
    const std::optional<i32> distance = distance_from_last_access(op);

    // The line of the last access is the newest in the TLB and the cache already, so it needs no timestamps.
    Mem entry;
    if (!distance) entry = find_entry(op, address, rdx);
    if (distance && *distance != 0) a_.add(rdx, *distance);
    u8* const not_found = check_offset(rdx, ir::bytes_in(op.type));
    if (shape_.is_modelled && kind != AccessKind::WriteBack) {
        a_.inc(data_clock_register);
        if (!distance) emit_timestamps(a_, entry);
    }
    u8* queue_is_due = nullptr;
    if (shape_.is_written_through(kind)) {
        queue_is_due = write_through(entry);
    } else if (is_flat(op)) {
        address.put_low_half_in(a_, rdx);
    } else if (!distance) {
        a_.mov(rcx, entry.cloneAdjusted(offsetof(SoftTlbEntry, host)));
    }

    if (lifted_->shares_translations) {
        aim(not_found, side_.here());
        exit_to_baseline();
    } else {
        const SlowPaths& paths = slow_paths();
        address.put_in(rare_, rcx);
        if (op.code == Opcode::Store) store_to(rare_, op, field(offsetof(Context, state.bounce)), value);
        rare_.load_pointer(rdx, add_safepoint(Safepoint::Kind::Access, op));
        rare_.call_near((distance || kind == AccessKind::WriteBack ? paths.access_anew : paths.access)[op.detail]);
        rare_.jump(a_.here());
        last_access_ = &op;
    }
    if (queue_is_due != nullptr) {
        aim(queue_is_due, rare_.here());
        rare_.call_near(slow_paths().serve_misses);
        rare_.jump(a_.here());
    }

    const Mem host = x86::ptr(is_flat(op) ? flat_window_register : rcx, rdx);
    if (op.code == Opcode::Store) {
        store_to(a_, op, host, value);
    } else {
        load_from(op, host);
    }
    if (shape_.is_modelled && kind != AccessKind::WriteBack) accesses_.push_back(&instruction().costs());
}

// Adds a store that has hit to the MissQueue, and then puts the entry's host address in rcx. Gives the jump for when
// the queue is due.
u8* Compiler::write_through(const Mem& entry) {
    static_assert(sizeof(MissRequest) == sizeof(Vector));
    const Mem next = field(offsetof(Context, miss_queue.next_line));
    a_.mov(rcx, x86::qword_ptr(rcx, context_register, 0, FastCache::Way::block_field * sizeof(u64)));
    a_.shl(rcx, shape_.data_line_bits);
    a_.add(rcx, rdx);
    a_.movq(x86::xmm15, rcx);
    a_.mov(rcx, entry.cloneAdjusted(offsetof(SoftTlbEntry, host)));
    a_.mov(rax, next);
    a_.movups(x86::xmmword_ptr(rax), x86::xmm15);
    a_.add(rax, sizeof(MissRequest));
    a_.mov(next, rax);
    a_.sub(field(offsetof(Context, miss_queue.room)), 1);
    return a_.jump_if(CondCode::kSignedLE, rare_.here());
}

void Compiler::translate(const ir::Op& op) {
    const GuestAddress address = prepare_address(op);
    const Mem entry = find_entry(op, address, rdx);
    aim(check_offset(rdx, op.constant), side_.here());
    exit_to_baseline();
    if (step().needed_until == 0) return;
    if (is_flat(op)) {
        address.put_low_half_in(a_, rdx);
        a_.lea(values_.define(), x86::ptr(flat_window_register, rdx));
        return;
    }
    const Gp host = values_.define();
    a_.mov(host, entry.cloneAdjusted(offsetof(SoftTlbEntry, host)));
    if (op.constant != page_size) a_.add(host, rdx);
}

// If this access is likely to fall in the same line as the last, and needs no more rights than that one.
std::optional<i32> Compiler::distance_from_last_access(const ir::Op& op) const {
    if (last_access_ == nullptr || shape_.is_written_through(op.as<AccessKind>())) return std::nullopt;
    if (op.as<AccessKind>() != AccessKind::Read && last_access_->as<AccessKind>() == AccessKind::Read)
        return std::nullopt;
    const std::optional<i64> distance = distance_between(*lifted_->ops, last_access_->a, op.a);
    const unsigned line_bits = shape_.data_line_bits;
    if (const std::optional<u64> fixed = constant(op.a); fixed && distance) {
        return (*fixed ^ (*fixed - *distance)) >> line_bits == 0 ? distance : std::nullopt;
    }
    const i64 nearby = (i64{1} << line_bits) / 8;
    return distance && *distance >= -nearby && *distance <= nearby ? distance : std::nullopt;
}

// Gives the address's entry in the soft TLB, and leaves the address less the entry's start in `offset`.
Mem Compiler::find_entry(const ir::Op& op, const GuestAddress& address, const Gp& offset) {
    address.put_in(a_, offset);
    const Mem end_of_table = is_flat(op) ? x86::qword_ptr(flat_window_register) : field(0);
    Mem entry;
    if (const std::optional<u64> fixed = constant(op.a)) {
        entry = end_of_table.cloneAdjusted(
            -static_cast<i64>(shape_.soft_tlb_index(VirtAddr(*fixed)) * sizeof(SoftTlbEntry)));
    } else {
        const bool is_in_register = !address.sum && address.place.kind == Place::Kind::IntegerRegister;
        entry = emit_entry_index(a_, is_in_register ? x86::gpq(address.place.where) : offset, shape_, end_of_table);
    }
    a_.sub(offset, start_in(entry, op.as<AccessKind>()));
    return entry;
}

// One comparison checks that the entry is for this line, that it allows the access, and that the access ends within
// the line. Gives the jump for when it does not, which leads to the rare code that comes next.
u8* Compiler::check_offset(const Gp& offset, u64 size) {
    const i64 last_offset = (i64{1} << shape_.data_line_bits) - static_cast<i64>(size);
    if (last_offset < 0) return a_.jump(rare_.here());
    if (last_offset != 0) {
        a_.cmp(offset, last_offset);
    } else {
        a_.test(offset, offset);
    }
    return a_.jump_if(CondCode::kUnsignedGT, rare_.here());
}

void Compiler::access_host(const ir::Op& op) {
    const Operand value = op.code == Opcode::HostStore ? stored_value(op) : Operand();
    const Mem address = step().absorbs_input ? address_operand(input(op.a)) : x86::ptr(values_.use(op.a));
    if (op.code == Opcode::HostStore) {
        store_to(a_, op, address, value);
    } else {
        load_from(op, address);
    }
}

void Compiler::load_from(const ir::Op& op, Mem source) {
    if (step().needed_until == 0) return;
    source.setSize(ir::bytes_in(op.type));
    if (ir::is_vector(op.type)) {
        a_.emit(move_for(op.type), values_.define_vector(), source);
    } else {
        const Gp result = sized(values_.define(), std::max(op.type, Type::I32));
        a_.emit(op.type < Type::I32 ? Inst::kIdMovzx : Inst::kIdMov, result, source);
    }
}

Operand Compiler::stored_value(const ir::Op& op) {
    if (ir::is_vector(op.type)) return values_.use_vector(op.b);
    return constant(op.b) ? values_.use_or_immediate(op.b, op.type) : Operand(sized(values_.use(op.b), op.type));
}

}  // namespace cutaway::accelerator::x64
