// Loads, stores and fetches. A hit in the TLB and the L1 cache is done here, in line, just as SoftTlb::access() and
// FetchTlb::fetch_and_fill() do it. Anything else goes through a trampoline to those classes.
#include "accelerator/plan.h"
#include "accelerator/x64/compiler.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;
using ir::AccessKind;
using ir::Opcode;
using ir::Type;

Mem fetch_tlb_entry(size_t entry) {
    return field(offsetof(Context, fetch_tlb) + entry * sizeof(u64*));
}

Inst::Id move_for(Type type) {
    switch (type) {
    case Type::V32: return Inst::kIdMovd;
    case Type::V64: return Inst::kIdMovq;
    case Type::V128: return Inst::kIdMovups;
    default: return Inst::kIdMov;
    }
}

}  // namespace

// The access ends up at rcx + rdx, where rdx is its offset in the line. Both stay for the next access to try.
void Compiler::access(const ir::Op& op) {
    const auto kind = op.as<AccessKind>();
    const Operand value = op.code == Opcode::Store ? stored_value(op) : Operand();
    const std::function<void(const Gp&)> put_address_in = prepare_address(op);
    const std::optional<i32> distance = distance_from_last_access(op);

    const SlowPaths& paths = trampolines_.slow_paths_saving(values_.in_use().vectors);
    u8* const slow_path = (distance || kind == AccessKind::WriteBack ? paths.access_anew : paths.access)[op.detail];
    const Label found = a_.newLabel();
    const Label not_found = out_of_line([=, this, safepoint = add_safepoint(Safepoint::Kind::Access, op)] {
        put_address_in(rcx);
        if (op.code == Opcode::Store) store_to(op, field(offsetof(Context, state.bounce)), value);
        call_trampoline(slow_path, safepoint);
        a_.jmp(found);
    });
    if (distance) {
        // The line of the last access is the newest in the TLB and the cache already, so it needs no timestamps.
        if (*distance != 0) a_.add(rdx, *distance);
        check_offset(op, not_found);
    } else {
        put_address_in(rdx);
        find_entry(op, not_found);
    }
    if (around_.shape.is_modelled && kind != AccessKind::WriteBack) {
        a_.inc(data_clock_register);
        if (!distance) emit_timestamps(a_);
    }
    if (!distance) a_.mov(rcx, in_entry(offsetof(SoftTlbEntry, host)));
    a_.bind(found);

    if (op.code == Opcode::Store) {
        store_to(op, x86::ptr(rcx, rdx), value);
    } else {
        load_from(op, x86::ptr(rcx, rdx));
    }
    if (kind != AccessKind::WriteBack) trace_.accesses.push_back(&instruction());
    last_access_ = &op;
}

// Gathers the address's parts, and returns what adds them up.
std::function<void(const Gp&)> Compiler::prepare_address(const ir::Op& op) {
    if (step().absorbs_input) {
        return [this, sum = address_operand(input(op.a))](const Gp& scratch) { a_.lea(scratch, sum); };
    }
    return [this, place = values_.place_of(op.a)](const Gp& scratch) { emit_move(a_, scratch, place); };
}

// If this access is likely to fall in the same line as the last, and needs no more rights than that one.
std::optional<i32> Compiler::distance_from_last_access(const ir::Op& op) const {
    if (last_access_ == nullptr) return std::nullopt;
    if (op.as<AccessKind>() != AccessKind::Read && last_access_->as<AccessKind>() == AccessKind::Read)
        return std::nullopt;
    const std::optional<i64> distance = distance_between(region_.ops, last_access_->a, op.a);
    const unsigned line_bits = around_.shape.data_line_bits;
    if (const std::optional<u64> fixed = constant(op.a); fixed && distance) {
        return (*fixed ^ (*fixed - *distance)) >> line_bits == 0 ? distance : std::nullopt;
    }
    const i64 nearby = (i64{1} << line_bits) / 4;
    return distance && *distance >= -nearby && *distance <= nearby ? distance : std::nullopt;
}

// One comparison checks that the entry is for this line, that it allows the access, and that the access ends
// within the line.
void Compiler::find_entry(const ir::Op& op, const Label& none) {
    const unsigned line_bits = around_.shape.data_line_bits;
    if (const std::optional<u64> fixed = constant(op.a)) {
        a_.mov(eax, (*fixed >> line_bits) % soft_tlb_size * sizeof(u64));
    } else {
        emit_entry_index(a_, rdx, line_bits);
    }
    a_.sub(rdx, entry_start(op.as<AccessKind>() != AccessKind::Read));
    check_offset(op, none);
}

void Compiler::check_offset(const ir::Op& op, const Label& outside) {
    const i32 last_offset = (1 << around_.shape.data_line_bits) - static_cast<i32>(ir::bytes_in(op.type));
    if (last_offset < 0) {
        a_.jmp(outside);
        return;
    }
    a_.cmp(rdx, last_offset);
    a_.ja(outside);
}

void Compiler::access_host(const ir::Op& op) {
    const Operand value = op.code == Opcode::HostStore ? stored_value(op) : Operand();
    const Mem address = step().absorbs_input ? address_operand(input(op.a)) : x86::ptr(values_.use(op.a));
    if (op.code == Opcode::HostStore) {
        store_to(op, address, value);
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

void Compiler::store_to(const ir::Op& op, Mem destination, const Operand& value) {
    destination.setSize(ir::bytes_in(op.type));
    a_.emit(move_for(op.type), destination, value);
}

// A page's entry is null unless the page is still in memory as it was compiled, so this also guards against stale code.
void Compiler::fetch(const ir::Op& op) {
    last_access_ = nullptr;
    const CodeShape& shape = around_.shape;
    const InstructionRecord& now = instruction();
    const InstructionRecord* before = retired_ == 0 ? nullptr : region_.instructions[retired_ - 1];
    const SlowPaths* paths = &trampolines_.slow_paths_saving(values_.in_use().vectors);
    const Label done = a_.newLabel();
    const auto whole_fetch = [&] {
        return out_of_line([=, this, safepoint = add_safepoint(Safepoint::Kind::Pause, op), ahead = unretired()] {
            a_.lea(rcx, x86::ptr(time_register, -ahead));
            call_trampoline(paths->fetch, safepoint);
            a_.jmp(done);
        });
    };
    const auto require = [&](const CodePage& page) {
        a_.cmp(fetch_tlb_entry(shape.page_entry(page)), 0);
        a_.je(whole_fetch());
    };

    if (now.second_page != nullptr) require(*now.second_page);
    const CodePage* last_page = before != nullptr ? &before->last_page() : nullptr;
    if (!shape.is_modelled) {
        if (now.page != last_page) require(*now.page);
    } else if (!around_.soft_tlb.fetches.first_level.is_copied()) {
        a_.jmp(whole_fetch());
    } else {
        const unsigned line_bits = shape.code_line_bits;
        const u64 first_line = now.address.value >> line_bits;
        for (u64 line = first_line; line <= now.last_byte().value >> line_bits; line++) {
            const VirtAddr start(line << line_bits);
            const CodePage& page = now.page_of(start);
            const bool is_same_page = std::exchange(last_page, &page) == &page;
            if (is_same_page && line == first_line && before->last_byte().value >> line_bits == line) continue;
            const u64 timestamp = fetch_timestamp(-i64{unretired()}, line - first_line);
            a_.lea(rdx, x86::ptr(timestamp, time_register, std::countr_zero(timestamps_per_fetch)));
            if (!is_same_page) refresh_through(shape.page_entry(page), whole_fetch());
            fetch_line(shape.line_entry(page, start), paths->fetch_line);
        }
    }
    a_.bind(done);
}

// The page is known to be current, so a miss cannot stop the trace, and needs no safepoint.
void Compiler::fetch_line(size_t entry, u8* slow_path) {
    const Label done = a_.newLabel();
    const Label missing = out_of_line([=, this, costs = &instruction().costs] {
        a_.mov(eax, entry);
        a_.mov(rcx, Imm(costs));
        a_.call(Imm(slow_path));
        a_.jmp(done);
    });
    refresh_through(entry, missing);
    a_.bind(done);
}

// Stores the timestamp in rdx where the entry points.
void Compiler::refresh_through(size_t entry, const Label& none) {
    a_.mov(rax, fetch_tlb_entry(entry));
    a_.test(rax, rax);
    a_.jz(none);
    a_.mov(x86::qword_ptr(rax), rdx);
}

void Compiler::call_trampoline(u8* trampoline, const Safepoint* safepoint) {
    a_.mov(rdx, Imm(safepoint));
    a_.call(Imm(trampoline));
}

}  // namespace cutaway::accelerator::x64
