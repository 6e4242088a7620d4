// Hardware with a thread and hand-made page tables, and no kernel.
#pragma once

#include <string>
#include <vector>

#include "cpu/x86/disassembler.h"
#include "machine/engine.h"

namespace cutaway::test {

// Low enough for 32-bit code and for absolute addressing, and free in a test's own address space.
constexpr VirtAddr code_start{0x1000'0000};
constexpr VirtAddr data_start{0x2000'0000};

constexpr u64 code_rights = PageTableEntry::present | PageTableEntry::user;
constexpr u64 read_only_rights = code_rights | PageTableEntry::no_execute;
constexpr u64 data_rights = read_only_rights | PageTableEntry::writable;

constexpr EngineOptions plain_interpreter{.compiles = false};
constexpr EngineOptions eager_compiler{.accelerator = {.compile_threshold = 1, .optimize_threshold = 2}};

// Each program comes from a file of its own, since a page that keeps changing is no longer compiled.
struct NumberedPrograms : CpuObserver {
    CodeOrigin origin_of(VirtAddr page) const override { return {number, page.value}; }
    u64 number = 0;
};

struct TestMachine {
    explicit TestMachine(const HierarchyConfig& config = {});

    // Gives each page a frame, unless it has one, and these rights. With no rights, it is absent but keeps its frame.
    void map(VirtAddr start, u64 size, u64 rights);
    void alias(VirtAddr page, VirtAddr original, u64 rights);
    PageTableEntry entry(VirtAddr page) const;

    void write(VirtAddr start, std::span<const u8> bytes);
    std::vector<u8> read(VirtAddr start, u64 size) const;
    InstructionText instruction_at_rip() const;

    Hardware hardware;
    CpuState cpu;

private:
    void set_entry(VirtAddr page, PageTableEntry entry);

    u32 frames_used_ = 1;
};

// One line for each register that differs.
std::string differences(const CpuState& expected, const CpuState& actual);
std::string describe(const CpuState& cpu);
std::string disassemble(std::span<const u8> code, VirtAddr address, CpuMode mode);

}  // namespace cutaway::test
