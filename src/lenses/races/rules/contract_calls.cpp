// Turns a call of a function that has a contract (instrument/contracts.h) into accesses by its caller.
#include <cctype>

#include "base/bits.h"
#include "inspect/format_strings.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

constexpr u64 any_length = ~u64{0};

unsigned word_size(const Watcher& watcher) {
    return word_size_of(watcher.thread().mode);
}

VirtAddr pointer_at(Watcher& watcher, VirtAddr address) {
    return VirtAddr(watcher.reader(address).read(word_size(watcher)).value_or(0));
}

// What a call leaves open until it returns is worked out as far as its arguments allow, since they are gone by then.
PromisedUse read_clause(Watcher& watcher, const Clause& clause) {
    PromisedUse use = {.clause = clause};
    if (clause.where == Clause::Where::HiddenState) {
        use.address = hidden_states + clause.argument;
    } else if (clause.where != Clause::Where::Result) {
        use.address = VirtAddr(watcher.argument(clause.argument));
    }
    use.size = clause.extent.bytes + clause.extent.words * word_size(watcher);
    for (const std::optional<u8> count : {clause.extent.count, clause.extent.second_count}) {
        if (count) use.size *= watcher.argument(*count);
    }
    return use;
}

u64 measure_number(Watcher& watcher, VirtAddr start) {
    bool has_begun = false;
    return watcher.reader(start).count_until(1, any_length, [&](u64 found) {
        const int character = static_cast<int>(found);
        if (!has_begun && std::isspace(character) != 0) return false;
        const bool is_sign = !has_begun && (character == '-' || character == '+');
        has_begun = true;
        return !is_sign && std::isdigit(character) == 0;
    });
}

// A null pointer says that the caller does not want that result.
void make_use(Watcher& watcher, Place place, const PromisedUse& use, u64 result) {
    VirtAddr start = use.address;
    if (use.clause.where == Clause::Where::Result) start = VirtAddr(result);
    if (use.clause.where == Clause::Where::BehindArgument) start = pointer_at(watcher, start);
    if (!start) return;
    u64 size = use.size;
    switch (use.clause.extent.kind) {
    case Extent::Kind::Fixed: break;
    case Extent::Kind::String: size = watcher.reader(start).measure_string(any_length); break;
    case Extent::Kind::Digits: size = measure_number(watcher, start); break;
    case Extent::Kind::Result: size *= result; break;
    }
    access_by_routine(watcher, place, {start, size, use.clause.kind});
}

// On x86-64 a va_list gives the registers that are left, and then the stack. On IA32 it just points into the stack.
VirtAddr pointer_in_list(Watcher& watcher, VirtAddr list, unsigned index) {
    constexpr u64 size_of_registers = 6 * sizeof(u64);
    constexpr u64 stack_member = 8;
    constexpr u64 registers_member = 16;
    if (watcher.thread().mode != CpuMode::Bits64) return pointer_at(watcher, list + index * sizeof(u32));
    const u64 offset = watcher.reader(list).read(sizeof(u32)).value_or(0) + index * sizeof(u64);
    if (offset < size_of_registers) return pointer_at(watcher, pointer_at(watcher, list + registers_member) + offset);
    return pointer_at(watcher, pointer_at(watcher, list + stack_member) + (offset - size_of_registers));
}

// scanf's result tells how many of these it got to.
std::vector<PromisedUse> read_scanned_targets(Watcher& watcher, const ScanArguments& arguments) {
    constexpr size_t longest_format = 1 << 16;
    const std::string format = watcher.reader(VirtAddr(watcher.argument(arguments.format))).read_text(longest_format);
    const unsigned first = arguments.format + 1;
    std::vector<PromisedUse> targets;
    for (const Conversion& conversion : parse_format(format, true, word_size(watcher))) {
        PromisedUse target = {.clause = {.where = Clause::Where::Argument, .kind = AccessKind::Write},
                              .size = conversion.size,
                              .is_assignment = conversion.letter != 'n'};
        target.address = arguments.are_in_list
                             ? pointer_in_list(watcher, VirtAddr(watcher.argument(first)), conversion.argument)
                             : VirtAddr(watcher.argument(first + conversion.argument));
        if (conversion.wanted == Conversion::Wanted::PointerTarget) {
            target.size = word_size(watcher);
        } else if (conversion.letter == 'c') {
            target.size *= conversion.limit.value_or(1);
        } else if (conversion.wanted == Conversion::Wanted::String) {
            target.clause.extent.kind = Extent::Kind::String;
        }
        targets.push_back(target);
    }
    return targets;
}

// A %n is not counted in the result, so it is known to be reached only if an assignment after it was.
void fill_scanned_targets(Watcher& watcher, const PendingCall& call, i32 assignments) {
    for (const PromisedUse& target : call.promised) {
        if (assignments <= 0) return;
        if (target.is_assignment) assignments--;
        make_use(watcher, call.place, target, 0);
    }
}

// Sizes fit in an int here, as statuses do.
bool has_done_its_work(const Contract& contract, u64 result) {
    switch (contract.success) {
    case Contract::Success::Zero: return static_cast<i32>(result) == 0;
    case Contract::Success::NotZero: return result != 0;
    case Contract::Success::Positive: return static_cast<i32>(result) > 0;
    default: return true;
    }
}

}  // namespace

void enter_contract(Watcher& watcher, const Contract& contract, Place place) {
    if (!calling_function(watcher).acts_for_program()) return;
    PendingCall call = {.kind = PendingCall::Kind::Contract, .place = place};
    if (contract.scans) call.promised = read_scanned_targets(watcher, *contract.scans);
    for (const Clause& clause : contract.clauses) {
        if (clause.where == Clause::Where::Nowhere) break;
        const PromisedUse use = read_clause(watcher, clause);
        if (clause.follows_success) {
            call.promised.push_back(use);
        } else {
            make_use(watcher, place, use, 0);
        }
    }
    if (!call.promised.empty()) await_return(watcher, std::move(call));
}

void leave_contract(Watcher& watcher, const PendingCall& call, u64 result) {
    const Contract& contract = *watcher.code[call.place.site].function->contract;
    if (contract.scans) return fill_scanned_targets(watcher, call, static_cast<i32>(result));
    if (!has_done_its_work(contract, result)) return;
    for (const PromisedUse& use : call.promised) {
        make_use(watcher, call.place, use, result);
    }
}

}  // namespace cutaway::races
