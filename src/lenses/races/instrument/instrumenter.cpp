#include "lenses/races/instrument/instrumenter.h"

#include "cpu/x86/fences.h"
#include "lenses/races/instrument/atomic_marks.h"
#include "lenses/races/watcher.h"

namespace cutaway::races {
namespace {

using ir::Condition;
using ir::Opcode;
using ir::Type;
using ir::Value;
using Event = Probe::Event;

// The stack's own traffic is private. But a push or a call may read its operand from anywhere.
bool is_stack_traffic(const ScannedInstruction& instruction, bool writes) {
    if (instruction.is(ZYDIS_MNEMONIC_PUSH) || instruction.is(ZYDIS_MNEMONIC_CALL)) return writes;
    return instruction.is(ZYDIS_MNEMONIC_POP) || instruction.is(ZYDIS_MNEMONIC_LEAVE) || instruction.is_return();
}

// One region on its way through the instrumenter.
class Pass {
public:
    Pass(Watcher& watcher, std::set<Probe>& probes, const ir::Region& region, CpuMode mode)
        : watcher_(watcher), probes_(probes), region_(region), ir_(region_.ir), mode_(mode) {}

    ir::Region run(std::span<const CodeOrigin> origins) {
        auto origin = origins.begin();
        for (size_t position = 1; position < region_.original.size(); position++) {
            const ir::Op& original = region_.original[position];
            if (original.code == Opcode::Exit) before_exit(original);
            const ir::Op op = region_.copy(position);
            if (op.code == Opcode::Instruction) begin_instruction(op, *origin++);
            if (op.code == Opcode::Load) loaded_ = region_.copy_of(static_cast<Value>(position));
            if (op.code == Opcode::Load || op.code == Opcode::Store) after_access(op);
            if (op.code == Opcode::Put && op.slot() == ir::slot::general(Rsp)) watch_for_long_jump(op.a);
        }
        return ir_.finish();
    }

private:
    // The builder's own get() might answer with an old value, since it has not seen the Puts that were copied.
    Value get(Register name) { return ir_.append({.code = Opcode::Get, .constant = ir::slot::general(name)}); }

    Value load(Value base, u64 offset) {
        return ir_.append({.code = Opcode::HostLoad, .a = ir_.address(base, Value::None, 0, offset)});
    }
    void store(Value base, u64 offset, Value value) {
        ir_.append({.code = Opcode::HostStore, .a = ir_.address(base, Value::None, 0, offset), .b = value});
    }
    Value from_bench(u64 offset) { return load(Value::None, reinterpret_cast<u64>(&watcher_.bench) + offset); }
    void to_bench(u64 offset, Value value) {
        store(Value::None, reinterpret_cast<u64>(&watcher_.bench) + offset, value);
    }

    SiteId site() { return watcher_.code.site_at(address_, origin_); }

    void call_if(Value truth, Probe probe, Value number) {
        probe.watcher = &watcher_;
        const Value kept = ir_.constant(reinterpret_cast<u64>(&*probes_.insert(probe).first));
        ir_.append({Opcode::CallIf, Type::I64, 0, truth, number, kept, reinterpret_cast<u64>(&probe_helper)});
    }
    void call(const Probe& probe, Value number) { call_if(ir_.constant(1), probe, number); }

    const x86::Instruction& instruction() {
        if (!decoded_) decoded_ = decode_at(watcher_.inspector, watcher_.thread().process, address_, mode_);
        if (!decoded_) decoded_ = x86::Instruction{};
        return *decoded_;
    }

    void begin_instruction(const ir::Op& op, CodeOrigin origin) {
        constexpr unsigned shortest_mark = 8;
        address_ = VirtAddr(op.constant);
        length_ = op.detail;
        origin_ = origin;
        decoded_.reset();
        function_ = &watcher_.code.function_at(address_, origin);
        if (function_->is_hooked() && address_ == function_->start) {
            call({.event = Event::Entry, .site = site()}, ir_.constant(0));
        }
        if (!function_->has_marks() || length_ < shortest_mark) return;
        if (const std::optional<AtomicMark> mark = read_atomic_mark(instruction())) {
            call({.event = Event::Mark,
                  .site = site(),
                  .mark_kind = static_cast<u8>(mark->kind),
                  .mark_address = mark->address,
                  .mark_order = mark->order},
                 ir_.constant(0));
        }
    }

    // An access is watched after it is made, so one that faults is not counted. A read-modify-write counts as its
    // write.
    void after_access(const ir::Op& op) {
        if (!function_->acts_for_program() || op.as<ir::AccessKind>() == ir::AccessKind::Modify) return;
        const bool writes = op.code == Opcode::Store;
        const auto size = static_cast<u8>(ir::bytes_in(op.type));
        const ScannedInstruction scanned(instruction());
        if (x86::is_locked(instruction())) {
            // Compilers use a locked instruction that changes nothing on the stack as a fence.
            const bool is_fence = scanned.base == Rsp && scanned.immediate == 0;
            if (writes && !is_fence) watch_locked_write(op, size);
            return;
        }
        if (function_->owner != Owner::Program || scanned.is_thread_local) return;
        if (is_stack_traffic(scanned, writes) || function_->frame.is_private(scanned)) return;
        if (scanned.is_relative && !writes && is_constant(scanned.next + scanned.displacement)) return;
        watch_access(op.a, size, writes);
    }

    // The loader fills the global offset table when it likes, and that is no business of the program's.
    bool is_constant(VirtAddr address) const {
        const CodePlace place = watcher_.inspector.locate(origin_);
        if (place.binary == nullptr) return false;
        const ElfFile::Section* section = place.binary->elf().section_at(place.address + (address - address_));
        return section != nullptr && (section->name == ".rodata" || section->name.starts_with(".got"));
    }

    void watch_locked_write(const ir::Op& op, u8 size) {
        const Probe written = {.event = Event::LockedWrite, .site = site(), .size = size};
        if (instruction().form.mnemonic != ZYDIS_MNEMONIC_CMPXCHG) return call(written, op.a);
        const Value expected = get(Rax);
        call_if(ir_.compare(Condition::Equal, op.type, loaded_, expected), written, op.a);
        call_if(ir_.compare(Condition::NotEqual, op.type, loaded_, expected),
                {.event = Event::FailedExchange, .site = site(), .size = size}, op.a);
    }

    // The two shortcuts of access_history.h come down to one comparison, of `seen` with the start of the epoch. IR has
    // no branches, so when the slow path is needed, the stamps that were read are put back as they were.
    void watch_access(Value address, u8 size, bool writes) {
        using Entry = LayerCache::Entry;
        constexpr unsigned entry_bits = std::countr_zero(sizeof(Entry));
        const u64 unit = std::min<u64>(size, widest_unit);
        const u64 table = LayerCache::table_start(writes, unit) * sizeof(Entry);
        const Value position = ir_.bit_and(Type::I32, ir_.shift_right(Type::I32, address, chunk_bits - entry_bits),
                                           (LayerCache::entries_per_table - 1) << entry_bits);
        const Value entry = ir_.add(Type::I64, from_bench(offsetof(Workbench, layers)), position);

        // No entry matches an access that is misaligned, or that ends in the next chunk.
        const Value last_unit = ir_.add(Type::I64, address, size - unit);
        const Value chunk = ir_.bit_and(Type::I64, last_unit, ~(chunk_size - unit));
        const Value offset = ir_.bit_and(Type::I32, address, chunk_size - unit);
        const Value stamps = ir_.address(load(entry, table + offsetof(Entry, stamps)), offset,
                                         std::countr_zero(sizeof(Stamp) / unit), 0);
        std::vector<Value> old_stamps;
        Value oldest = Value::None;
        for (u64 index = 0; index < size / unit; index++) {
            old_stamps.push_back(load(stamps, index * sizeof(Stamp)));
            oldest = index == 0 ? old_stamps[0] : ir_.bit_and(Type::I64, oldest, old_stamps[index]);
        }
        const Value licensed = ir_.bit_or(Type::I64, oldest, load(entry, table + offsetof(Entry, licence)));
        const Value cached_chunk = load(entry, table + offsetof(Entry, chunk));
        const Value seen = ir_.select(ir_.compare(Condition::Equal, Type::I64, chunk, cached_chunk), licensed, 0);

        const Value epoch = from_bench(offsetof(Workbench, epoch));
        const Value stamp =
            ir_.address(epoch, from_bench(offsetof(Workbench, context)), 0, static_cast<i64>(stamp_of(site())));
        const auto needs_check = [&] { return ir_.compare(Condition::Below, Type::I64, seen, epoch); };
        for (u64 index = 0; index < old_stamps.size(); index++) {
            store(stamps, index * sizeof(Stamp), ir_.select(needs_check(), old_stamps[index], stamp));
        }
        call_if(needs_check(), {.event = writes ? Event::Write : Event::Read, .site = site(), .size = size}, address);
    }

    // longjmp and the unwinder end frames by copying another register to the stack pointer.
    void watch_for_long_jump(Value top) {
        const ir::Op source = ir_[ir_[top].code == Opcode::ZeroExtend ? ir_[top].a : top];
        const bool is_copy = source.code == Opcode::Get && source.slot() != ir::slot::general(Rbp);
        if (is_copy && function_->owner == Owner::CLibrary) call({.event = Event::LongJump}, top);
    }

    void before_exit(const ir::Op& exit) {
        if (exit.as<ir::ExitKind>() == ir::ExitKind::Return) pop_frame(exit.constant);
        if (exit.as<ir::ExitKind>() != ir::ExitKind::Call) return;
        push_frame();
        const Value target = region_.copy_of(exit.a);
        if (function_->owner == Owner::OpenMp && !ir_.known(target)) call({.event = Event::Callback}, target);
    }

    static constexpr u64 top_offset = offsetof(Workbench, calls) + offsetof(CallStack::Cursor, top);
    static constexpr u64 last_offset = offsetof(Workbench, calls) + offsetof(CallStack::Cursor, last);

    // The address of this call's place among the recent steps of the call tree.
    Value find_step(Value context, SiteId call_site) {
        constexpr unsigned step_bits = std::countr_zero(sizeof(CallTree::Step));
        const u64 salt = CallTree::step_factor * static_cast<u64>(call_site) % CallTree::step_count;
        const Value sum =
            ir_.add(Type::I32, ir_.shift_right(Type::I64, context, site_bits - step_bits), salt << step_bits);
        const Value position = ir_.bit_and(Type::I32, sum, (CallTree::step_count - 1) << step_bits);
        return ir_.add(Type::I64, position, reinterpret_cast<u64>(watcher_.bench.recent_calls.data()));
    }

    // The slow path runs first if the step is not a recent one, if the stack is full, or if its top frame was left
    // without a return. A backtrace names a call by its last byte.
    void push_frame() {
        const SiteId call_site =
            watcher_.code.site_at(address_ + (length_ - 1), {origin_.file, origin_.offset + length_ - 1});
        const Value slot = get(Rsp);
        const Value top = from_bench(top_offset);
        const Value old_context = from_bench(offsetof(Workbench, context));
        const Value key = ir_.add(Type::I64, old_context, CallTree::key_of(0, call_site));
        const Value known_key = load(find_step(old_context, call_site), offsetof(CallTree::Step, caller_and_call));
        const Value is_new = ir_.compare(Condition::NotEqual, Type::I64, key, known_key);
        const Value is_full = ir_.compare(Condition::Equal, Type::I64, top, from_bench(last_offset));
        const Value is_stale = ir_.compare(Condition::BelowOrEqual, Type::I64, load(top, offsetof(CallFrame, slot)),
                                           ir_.add(Type::I64, slot, CallFrame::watched));
        call_if(ir_.bit_or(Type::I32, is_new, ir_.bit_or(Type::I32, is_full, is_stale)),
                {.event = Event::Call, .site = call_site}, slot);

        const Value context = from_bench(offsetof(Workbench, context));
        const Value frame = ir_.add(Type::I64, from_bench(top_offset), sizeof(CallFrame));
        to_bench(top_offset, frame);
        store(frame, offsetof(CallFrame, slot), slot);
        store(frame, offsetof(CallFrame, callers_context), context);
        to_bench(offsetof(Workbench, context), load(find_step(context, call_site), offsetof(CallTree::Step, result)));
    }

    // The slow path runs first if the top frame is not the one that returns, or is watched.
    void pop_frame(u64 popped) {
        const Value slot = ir_.subtract(Type::I64, get(Rsp), popped);
        const Value expected = load(from_bench(top_offset), offsetof(CallFrame, slot));
        call_if(ir_.compare(Condition::NotEqual, Type::I64, slot, expected), {.event = Event::Return}, slot);
        const Value frame = from_bench(top_offset);
        to_bench(offsetof(Workbench, context), load(frame, offsetof(CallFrame, callers_context)));
        to_bench(top_offset, ir_.subtract(Type::I64, frame, sizeof(CallFrame)));
    }

    Watcher& watcher_;
    std::set<Probe>& probes_;
    RegionCopy region_;
    ir::Builder& ir_;
    CpuMode mode_;

    // Of the current instruction.
    VirtAddr address_;
    unsigned length_ = 0;
    CodeOrigin origin_;
    const Function* function_ = nullptr;
    std::optional<x86::Instruction> decoded_;
    Value loaded_ = Value::None;
};

}  // namespace

ir::Region Instrumenter::rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) {
    return Pass(watcher_, probes_, region, mode).run(origins);
}

}  // namespace cutaway::races
