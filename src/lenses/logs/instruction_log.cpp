#include "lenses/logs/instruction_log.h"

#include <cstddef>
#include <utility>

#include "base/error.h"

namespace cutaway {
namespace {

using ir::Opcode;
using ir::Value;

constexpr size_t batch_size = 4096;  // small enough to stay in the host's cache
constexpr size_t most_in_region = 4096;

u64 address_of(const void* object) {
    return reinterpret_cast<u64>(object);
}

// Latencies add up, so the length of a stall says how far its miss went. Of two that stall alike, either will do.
std::map<u64, Miss> list_misses_by_stall(const HierarchyConfig& config) {
    const u64 l2_tlb = config.tlbs[L2Tlb] ? config.tlbs[L2Tlb]->latency : 0;
    const u64 l2 = config.caches[L2] ? config.caches[L2]->latency : 0;
    const u64 l3 = config.caches[L3] ? config.caches[L3]->latency : 0;
    const std::array<u64, 3> for_translation = {0, l2_tlb, l2_tlb + config.walk_latency};
    const std::array<u64, 4> for_data = {0, l2, l2 + l3, l2 + l3 + config.memory_latency};
    std::map<u64, Miss> misses;
    for (size_t translation = 0; translation < for_translation.size(); translation++) {
        for (size_t data = 0; data < for_data.size(); data++) {
            misses.try_emplace(for_translation[translation] + for_data[data],
                               Miss{static_cast<Miss::Data>(data), static_cast<Miss::Translation>(translation)});
        }
    }
    return misses;
}

}  // namespace

// Copies a region, and adds the stores that log it. Each entry has a fixed place after the log's end as the region
// found it. The end is moved past an instruction's entries only once it can no longer fault.
class InstructionLog::RegionWriter {
public:
    RegionWriter(InstructionLog& log, const ir::Region& region) : log_(log), region_(region), moved_(region.size()) {}

    ir::Region write(std::span<const CodeOrigin> origins, CpuMode mode) {
        auto origin = origins.begin();
        for (size_t index = 1; index < region_.size(); index++) {
            ir::Op op = region_[index];
            op.a = moved_[ir::index(op.a)];
            op.b = moved_[ir::index(op.b)];
            op.c = moved_[ir::index(op.c)];
            settle_before(op);
            moved_[index] = add(op);
            if (op.code == Opcode::Instruction) log_instruction(op, log_.introduce(op, *origin++, mode));
            if (op.code == Opcode::Load || op.code == Opcode::Store) log_access(op);
        }
        invariant(written_ <= most_in_region, "a region overflows the instruction log");
        return std::move(ops_);
    }

private:
    static u64 flush(ir::Registers& /*registers*/, u64 /*always*/, u64 log, u64 /*unused*/) {
        reinterpret_cast<InstructionLog*>(log)->flush();
        return 0;
    }

    static u64 describe(ir::Registers& /*registers*/, u64 /*always*/, u64 log, u64 address) {
        return std::bit_cast<u64>(reinterpret_cast<InstructionLog*>(log)->describe_miss(VirtAddr(address)));
    }

    static constexpr ir::Helper flusher = {flush};
    static constexpr ir::Helper describer = {describe};

    Value add(const ir::Op& op) {
        ops_.push_back(op);
        return static_cast<Value>(ops_.size() - 1);
    }

    Value constant(u64 number) { return add({.code = Opcode::Constant, .constant = number}); }
    Value after_end(u64 bytes) { return add({.code = Opcode::Address, .a = end_, .constant = bytes}); }
    Value read(const void* word) { return add({.code = Opcode::HostLoad, .a = constant(address_of(word))}); }

    Value call_if(ir::Condition condition, Value a, Value b, const ir::Helper& helper, Value argument = Value::None) {
        const Value log = constant(address_of(&log_));
        const Value holds = add({Opcode::Compare, ir::Type::I64, static_cast<u8>(condition), a, b});
        return add({.code = Opcode::CallIf, .a = holds, .b = log, .c = argument, .constant = address_of(&helper)});
    }

    void make_room() {
        const Value limit = constant(address_of(&log_.entries_[batch_size]));
        call_if(ir::Condition::Above, read(static_cast<const void*>(&log_.end_)), limit, flusher);
        end_ = read(static_cast<const void*>(&log_.end_));
    }

    void move_end(size_t entries) {
        if (std::exchange(published_, entries) == entries) return;
        const Value end = after_end(entries * sizeof(LogEntry));
        add({.code = Opcode::HostStore, .a = constant(address_of(static_cast<const void*>(&log_.end_))), .b = end});
    }

    void settle_before(const ir::Op& op) {
        switch (op.code) {
        case Opcode::Instruction: return move_end(retired_ = written_);
        case Opcode::ExitIf:
        case Opcode::Exit: return move_end(written_);
        case Opcode::Load:
        case Opcode::Store:
        case Opcode::Float:
        case Opcode::TrapIf: return move_end(retired_);
        default: return;
        }
    }

    // A miss shows as a change in the hierarchy's count of stalls.
    Value find_miss(Value address) {
        const Value stalls = read(&log_.inspector_.hardware().hierarchy.stall_cycles());
        return call_if(ir::Condition::NotEqual, stalls, read(&log_.stalls_seen_), describer, address);
    }

    void append(Value word, Value miss) {
        const u64 place = written_++ * sizeof(LogEntry);
        add({.code = Opcode::HostStore, .a = after_end(place + offsetof(LogEntry, word)), .b = word});
        add({.code = Opcode::HostStore, .a = after_end(place + offsetof(LogEntry, miss)), .b = miss});
    }

    // A fetch from the line that was last fetched cannot miss.
    bool may_miss(const ir::Op& instruction) {
        const HierarchyConfig& config = log_.inspector_.hardware().hierarchy.config();
        if (!config.caches[L1i] || !config.tlbs[Itlb]) return true;
        const u64 line = config.caches[L1i]->line;
        const u64 last = (instruction.constant + instruction.detail - 1) / line;
        return std::exchange(fetched_line_, last) != last || instruction.constant / line != last;
    }

    void log_instruction(const ir::Op& op, const Known& known) {
        is_logging_ = known.is_wanted;
        if (!is_logging_) return;
        if (end_ == Value::None) make_room();
        const bool looks = log_.notes_misses_ && may_miss(op);
        const Value miss = looks ? find_miss(constant(op.constant)) : constant(0);
        append(constant(LogEntry::tag(LogEntry::Kind::Instruction, op.detail) | known.number), miss);
    }

    void log_access(const ir::Op& op) {
        constexpr std::array kinds = {LogEntry::Kind::Read, LogEntry::Kind::Write, LogEntry::Kind::Modify};
        if (!is_logging_ || op.as<ir::AccessKind>() == ir::AccessKind::WriteBack) return;
        const Value miss = log_.notes_misses_ ? find_miss(op.a) : constant(0);
        const Value tag = constant(LogEntry::tag(kinds[op.detail], ir::bytes_in(op.type)));
        append(add({.code = Opcode::Or, .a = op.a, .b = tag}), miss);
    }

    InstructionLog& log_;
    const ir::Region& region_;
    ir::Region ops_{1};
    std::vector<Value> moved_;  // where each of the region's operations now is
    Value end_ = Value::None;
    bool is_logging_ = false;
    u64 fetched_line_ = ~u64{0};

    // Counts of entries: all so far, those of earlier instructions, and those that the log's end has passed.
    size_t written_ = 0;
    size_t retired_ = 0;
    size_t published_ = 0;
};

InstructionLog::InstructionLog(const Inspector& inspector)
    : inspector_(inspector), misses_by_stall_(list_misses_by_stall(inspector.hardware().hierarchy.config())) {}

void InstructionLog::add(LogReader& reader) {
    readers_.push_back(&reader);
    notes_misses_ |= reader.wants_misses() && inspector_.hardware().hierarchy.is_modelled();
    entries_.resize(batch_size + most_in_region);
    end_ = entries_.data();
}

CpuInterests InstructionLog::interests() const {
    return {.rewriter = readers_.empty() ? nullptr : static_cast<Rewriter*>(const_cast<InstructionLog*>(this))};
}

void InstructionLog::flush() {
    const std::span<const LogEntry> batch(entries_.data(), std::exchange(end_, entries_.data()));
    if (batch.empty()) return;
    for (LogReader* reader : readers_) {
        reader->on_log(batch);
    }
}

void InstructionLog::on_switch(Pid process, Pid /*thread*/) {
    flush();
    running_ = process;
}

ir::Region InstructionLog::rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) {
    return RegionWriter(*this, region).write(origins, mode);
}

const InstructionLog::Known& InstructionLog::introduce(const ir::Op& instruction, CodeOrigin origin, CpuMode mode) {
    constexpr size_t lookahead = 6;  // enough for a branch
    const VirtAddr address(instruction.constant);
    std::string bytes = inspector_.read_bytes(running_, address, instruction.detail + lookahead);
    bytes.resize(instruction.detail + lookahead);
    const auto [found, is_new] = known_.try_emplace({origin, address}, Known{static_cast<u32>(known_.size())});
    Known& known = found->second;
    if (known.bytes == bytes) return known;

    if (!is_new) flush();
    known.bytes = std::move(bytes);
    const std::span code(reinterpret_cast<const u8*>(known.bytes.data()), known.bytes.size());
    for (LogReader* reader : readers_) {
        known.is_wanted |= reader->wants_logged({known.number, address, origin, mode, instruction.detail, code});
    }
    return known;
}

// A stall that is no one miss's, as when an access spans two lines, counts as the largest miss that fits in it.
Miss InstructionLog::describe_miss(VirtAddr address) {
    const Hardware& hardware = inspector_.hardware();
    const u64 stalls = hardware.hierarchy.stall_cycles();
    Miss miss = std::prev(misses_by_stall_.upper_bound(stalls - std::exchange(stalls_seen_, stalls)))->second;
    if (miss.data == Miss::Data::Memory) {
        miss.frame = walk_page_tables(hardware.ram, hardware.page_table_root, address).page.frame();
    }
    return miss;
}

}  // namespace cutaway
