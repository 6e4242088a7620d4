// The arguments of a function that has just been called, with their shadows.
#pragma once

#include "base/bits.h"
#include "inspect/arguments.h"
#include "lenses/check/rules/violations.h"

namespace cutaway::check {

// They are in registers, or for IA32 on the stack. Asking for one that is undefined reports it.
class Arguments {
public:
    Arguments(Checker& checker, const CpuState& cpu, LocationId location)
        : checker_(checker), cpu_(cpu), location_(location) {}

    LocationId location() const { return location_; }
    const Routine& routine() const { return *checker_.code.location(location_).function->routine; }
    std::string_view name() const { return routine().name; }
    VirtAddr return_slot() const { return VirtAddr(cpu_[Rsp]); }
    const CpuState& cpu() const { return cpu_; }

    u64 number(unsigned index, unsigned size = sizeof(u64)) const;
    Pointer pointer(unsigned index) const;

    // These report nothing.
    u64 unchecked(unsigned index) const { return pointer_at(place_of_argument(cpu_, index)).address.value; }
    Pointer pointer_at(const ArgumentPlace& place) const;
    bool is_defined(unsigned index, unsigned size) const;

    // What the source says of this call, or null.
    const CallNote* note() const { return checker_.code.call_note(checker_.calls().top().call(), routine()); }

    // Does nothing for an argument in a register, whose tag the instrumented code removes itself.
    void remove_tag_on_stack(unsigned index) const;

private:
    Checker& checker_;
    const CpuState& cpu_;
    LocationId location_;
};

// Reads the memory of the selected thread's process.
class MemoryReader : public cutaway::MemoryReader {
public:
    MemoryReader(const Checker& checker, VirtAddr address)
        : cutaway::MemoryReader(checker.inspector, checker.translations, checker.thread().process, address) {}
};

// With its NUL, or with the byte at which memory ends, if that comes within the limit.
u64 string_size(const Checker& checker, VirtAddr start, u64 limit = ~u64{0});

}  // namespace cutaway::check
