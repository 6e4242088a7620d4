#include "explore/access_probe.h"

#include "explore/access_tracker.h"

namespace cutaway::explore {
namespace {

// What is known of an access when its instruction is lifted. It fits the one constant that a call can carry.
struct ProbedAccess {
    u64 site : 48;
    u64 size : 8;
    u64 kind : 8;
};

u64 report_access(ir::Registers& registers, u64 counter, u64 address, u64 details) {
    const auto probed = std::bit_cast<ProbedAccess>(details);
    const auto kind = static_cast<ir::AccessKind>(probed.kind);
    auto* tracker = reinterpret_cast<AccessTracker*>(registers.lens[0]);
    tracker->on_instruction(VirtAddr(probed.site), counter);
    tracker->record(VirtAddr(address), probed.size,
                    {.reads = kind != ir::AccessKind::Write, .writes = kind != ir::AccessKind::Read});
    return 0;
}

constexpr ir::Helper access_reporter{report_access, ir::slot::lens(0), ir::slot::lens(1)};

}  // namespace

// After each access: report_access(address, details). A read-modify-write is reported once, by its load.
ir::Region AccessProbe::rewrite(const ir::Region& region, std::span<const CodeOrigin> /*origins*/, CpuMode /*mode*/) {
    RegionCopy result(region);
    ir::Builder& ir = result.ir;
    u64 site = 0;
    for (size_t position = 1; position < region.size(); position++) {
        const ir::Op op = result.copy(position);
        if (op.code == ir::Opcode::Instruction) site = op.constant;
        const bool is_access = op.code == ir::Opcode::Load || op.code == ir::Opcode::Store;
        if (!is_access || op.as<ir::AccessKind>() == ir::AccessKind::WriteBack) continue;
        ir.append({.code = ir::Opcode::CallIf,
                   .a = ir.constant(1),
                   .b = op.a,
                   .c = ir.constant(std::bit_cast<u64>(ProbedAccess{site, ir::bytes_in(op.type), op.detail})),
                   .constant = reinterpret_cast<u64>(&access_reporter)});
    }
    return ir.finish();
}

}  // namespace cutaway::explore
