#include "lenses/logs/instruction_log.h"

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

}  // namespace

// Copies a region, and adds the stores that log it. Each entry has a fixed place after the log's end as the region
// found it. The end is moved past an instruction's entries only once it can no longer fault.
class InstructionLog::RegionWriter {
public:
    RegionWriter(InstructionLog& log, const ir::Region& region) : log_(log), region_(region) {}

    ir::Region write(std::span<const CodeOrigin> origins, CpuMode mode) {
        auto origin = origins.begin();
        for (size_t position = 1; position < region_.original.size(); position++) {
            const ir::Op& original = region_.original[position];
            settle_before(original);
            const Known* known = nullptr;
            if (original.code == Opcode::Instruction) {
                known = &log_.introduce(original, *origin++, mode);
                // Code that is not logged may have left a miss behind.
                if (known->is_wanted && !is_logging_) take_miss();
            }
            const ir::Op op = region_.copy(position);
            if (known != nullptr) log_instruction(op, *known);
            if (op.code == Opcode::Load || op.code == Opcode::Store) log_access(op);
        }
        invariant(written_ <= most_in_region, "a region overflows the instruction log");
        return region_.ir.finish();
    }

private:
    static u64 flush(ir::Registers& /*registers*/, u64 /*always*/, u64 log, u64 /*unused*/) {
        reinterpret_cast<InstructionLog*>(log)->flush();
        return 0;
    }

    static constexpr ir::Helper flusher = {flush};

    Value add(const ir::Op& op) { return region_.ir.append(op); }
    Value constant(u64 number) { return add({.code = Opcode::Constant, .constant = number}); }
    Value after_end(u64 bytes) { return add({.code = Opcode::Address, .a = end_, .constant = bytes}); }
    Value read(const void* word) { return add({.code = Opcode::HostLoad, .a = constant(address_of(word))}); }

    Value take_miss() { return log_.notes_misses_ ? add({.code = Opcode::TakeMiss}) : constant(0); }

    void make_room() {
        const Value limit = constant(address_of(&log_.entries_[batch_size]));
        const Value is_full =
            region_.ir.compare(ir::Condition::Above, ir::Type::I64, read(static_cast<const void*>(&log_.end_)), limit);
        add({.code = Opcode::CallIf, .a = is_full, .b = constant(address_of(&log_)), .constant = address_of(&flusher)});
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
        case Opcode::CheckTarget:
        case Opcode::TrapIf: return move_end(retired_);
        default: return;
        }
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
        const Value miss = may_miss(op) ? take_miss() : constant(0);
        append(constant(LogEntry::tag(LogEntry::Kind::Instruction, op.detail) | known.number), miss);
    }

    void log_access(const ir::Op& op) {
        constexpr std::array kinds = {LogEntry::Kind::Read, LogEntry::Kind::Write, LogEntry::Kind::Modify};
        if (!is_logging_ || op.as<ir::AccessKind>() == ir::AccessKind::WriteBack) return;
        const Value miss = take_miss();
        const Value tag = constant(LogEntry::tag(kinds[op.detail], ir::bytes_in(op.type)));
        append(add({.code = Opcode::Or, .a = op.a, .b = tag}), miss);
    }

    InstructionLog& log_;
    RegionCopy region_;
    Value end_ = Value::None;
    bool is_logging_ = false;
    u64 fetched_line_ = ~u64{0};

    // Counts of entries: all so far, those of earlier instructions, and those that the log's end has passed.
    size_t written_ = 0;
    size_t retired_ = 0;
    size_t published_ = 0;
};

void InstructionLog::add(LogReader& reader) {
    readers_.push_back(&reader);
    notes_misses_ |= reader.wants_misses() && inspector_.hardware().hierarchy.config().is_modelled();
    entries_.resize(batch_size + most_in_region);
    end_ = entries_.data();
}

CpuInterests InstructionLog::interests() const {
    if (readers_.empty()) return {};
    return {.rewriters = {const_cast<InstructionLog*>(this)}};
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
    const std::span code = byte_span(known.bytes);
    for (LogReader* reader : readers_) {
        known.is_wanted |= reader->wants_logged({known.number, address, origin, mode, instruction.detail, code});
    }
    return known;
}

}  // namespace cutaway
