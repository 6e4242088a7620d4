#include "lenses/check/instrument/slow_paths.h"

#include <bit>
#include <type_traits>

#include "lenses/check/instrument/definedness.h"
#include "lenses/check/rules/calls.h"
#include "lenses/check/rules/omissions.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {
namespace {

// What a slow path is called with.
struct SlowCall {
    Checker& checker;
    const ir::Registers& registers;
    u64 first;
    u64 second;

    u64 further(unsigned index) const { return ShadowRegisters::argument(registers, index); }
};

HelperConstants unpack(u64 packed) {
    return std::bit_cast<HelperConstants>(packed);
}

void on_look_up(const SlowCall& call) {
    const HelperConstants constants = unpack(call.second);
    call.checker.space().shadow.look_up(VirtAddr(call.first), constants.size, constants.writes, call.checker.now);
}

void on_check_access(const SlowCall& call) {
    const HelperConstants constants = unpack(call.further(0));
    const CheckLevel level = call.checker.code.location(constants.location).function->level;
    if (call.second == 0 && level == CheckLevel::Library) return;
    const Violation access = {.location = constants.location,
                              .address = VirtAddr(call.first),
                              .size = constants.size,
                              .writes = constants.writes};
    check_bounds(call.checker, access, call.second, level);
}

void on_undefined_address(const SlowCall& call) {
    report_undefined_value(call.checker, Violation::Use::Address, unpack(call.first).location);
}

u64 on_compare(const SlowCall& call) {
    const HelperConstants constants = unpack(call.further(2));
    if (!is_undecided(constants.condition, 8 * constants.size, call.first, call.second, call.further(0),
                      call.further(1)))
        return 0;
    if (constants.location != LocationId{})
        report_undefined_value(call.checker, Violation::Use::Branch, constants.location);
    return 1;
}

void on_loaded_undefined(const SlowCall& call) {
    const HelperConstants constants = unpack(call.second);
    note_undefined_load(call.checker, VirtAddr(call.first), constants.size, constants.location);
}

void on_stored_undefined(const SlowCall& call) {
    const HelperConstants constants = unpack(call.second);
    note_undefined_store(call.checker, VirtAddr(call.first), constants.size, constants.location);
}

void on_tag_local(const SlowCall& call) {
    const VirtAddr anchor(call.first);
    call.checker.cache.set_local(call.second, anchor, tag_of_local(call.checker, call.second, anchor));
}

u64 on_tag_array(const SlowCall& call) {
    return tag_of_new_array(call.checker, call.further(0), VirtAddr(call.first), VirtAddr(call.second));
}

u64 on_tag_spilled_array(const SlowCall& call) {
    Checker& checker = call.checker;
    const Tag tag = on_tag_array(call);
    const Object* array = checker.find_object(tag);
    if (array == nullptr) return 0;
    checker.space().shadow.undefine(array->begin(), array->size);
    const unsigned word = checker.thread().word_size();
    const VirtAddr spill = VirtAddr(call.first) + checker.code.local(call.further(0)).offset;
    if (MemoryReader(checker, spill).read(word) == call.second) checker.space().shadow.set_tag(spill, word, tag);
    return tag;
}

void on_enter_program(const SlowCall& call) {
    note_entry(call.checker, *call.checker.code.location(unpack(call.first).location).function);
}

void on_enter_other_allocator(const SlowCall& call) {
    enter_other_allocator(call.checker, VirtAddr(call.first), unpack(call.second).location);
}

// A frame larger than any stack is not marked, since the program is about to crash on it.
void on_grow_stack(const SlowCall& call) {
    constexpr u64 largest_frame = u64{1} << 30;
    const u64 size = call.second - call.first;
    if (size <= largest_frame) call.checker.space().shadow.undefine(VirtAddr(call.first), size);
}

void on_enter_routine(const SlowCall& call) {
    Checker& checker = call.checker;
    const Arguments arguments(checker, call.registers.cpu, unpack(call.first).location);
    const Routine& routine = arguments.routine();
    if (routine.is_allocator()) {
        enter_allocator(checker, arguments);
    } else if (routine.is_string_routine()) {
        check_contract(checker, arguments);
    } else if (routine.kind == Routine::Kind::Main) {
        checker.space().progress = Progress::Started;
        tag_initial_pointers(checker, *checker.code.location(arguments.location()).function);
    } else if (routine.kind == Routine::Kind::Exit) {
        checker.thread().registers_at_exit = call.registers.cpu.registers;
    } else if (routine.kind == Routine::Kind::MakeContext) {
        checker.space().switches_stacks = true;
    } else {
        enter_operator(checker, arguments);
    }
}

void on_long_jump(const SlowCall& call) {
    abandon_frames_below(call.checker, VirtAddr(call.first));
}

void on_before_call(const SlowCall& call) {
    abandon_frames_below(call.checker, VirtAddr(call.first + 1));
    call.checker.calls().make_room();
}

// The instrumented code goes on to pop a frame, so one is put back.
u64 on_before_return(const SlowCall& call) {
    const Tag tag = return_from(call.checker, VirtAddr(call.first), call.second, unpack(call.further(0)).location);
    call.checker.calls().push({});
    return tag;
}

template <auto Handle>
u64 dispatch(ir::Registers& registers, u64 time, u64 first, u64 second) {
    Checker& checker = ShadowRegisters::owner(registers);
    checker.now = time;
    const SlowCall call = {checker, registers, first, second};
    if constexpr (std::is_void_v<decltype(Handle(call))>) {
        Handle(call);
        return 0;
    } else {
        return Handle(call);
    }
}

template <auto Handle>
constexpr ir::Helper slow_path_helper = {dispatch<Handle>, ShadowRegisters::argument_slot(0),
                                         ShadowRegisters::arguments_end};

}  // namespace

const ir::Helper slow_path::look_up = slow_path_helper<on_look_up>;
const ir::Helper slow_path::check_access = slow_path_helper<on_check_access>;
const ir::Helper slow_path::undefined_address = slow_path_helper<on_undefined_address>;
const ir::Helper slow_path::compare = slow_path_helper<on_compare>;
const ir::Helper slow_path::loaded_undefined = slow_path_helper<on_loaded_undefined>;
const ir::Helper slow_path::stored_undefined = slow_path_helper<on_stored_undefined>;
const ir::Helper slow_path::tag_local = slow_path_helper<on_tag_local>;
const ir::Helper slow_path::tag_array = slow_path_helper<on_tag_array>;
const ir::Helper slow_path::tag_spilled_array = slow_path_helper<on_tag_spilled_array>;
const ir::Helper slow_path::enter_program = slow_path_helper<on_enter_program>;
const ir::Helper slow_path::enter_other_allocator = slow_path_helper<on_enter_other_allocator>;
const ir::Helper slow_path::grow_stack = slow_path_helper<on_grow_stack>;
const ir::Helper slow_path::enter_routine = {dispatch<on_enter_routine>, ir::slot::cpu, ShadowRegisters::shadows_end};
const ir::Helper slow_path::long_jump = slow_path_helper<on_long_jump>;
const ir::Helper slow_path::before_call = slow_path_helper<on_before_call>;
const ir::Helper slow_path::before_return = slow_path_helper<on_before_return>;

}  // namespace cutaway::check
