// The passes that look over a trace before any code is made.
#pragma once

#include "accelerator/fetch_plan.h"

namespace cutaway::accelerator {

// Whether Puts to the slot can wait. The others are for helpers, which view them in more than one width.
constexpr bool can_defer(ir::Slot slot) {
    return slot < ir::slot::x87 || slot >= ir::slot::image_end;
}

constexpr bool fits_immediate(u64 number) {
    return static_cast<i64>(number) == static_cast<i32>(number);
}

constexpr u16 never = 0xffff;

// An access's part in a group; see neighbours.h.
enum class Role : u8 { Alone, Leads, Follows };

// What is known of one operation, and of the value that it makes.
struct Step {
    bool is_live = false;
    Fetch fetch;             // before an Instruction
    bool may_pause = false;  // an Instruction after one that may touch watched memory
    // Input a is a Compare or an Address that this operation carries out itself, as the host's instructions can.
    bool absorbs_input = false;
    bool absorbs_mask = false;  // and that Compare sets an And against zero, which it absorbs in turn
    Role role = Role::Alone;    // of a Load or Store
    Reach reach;                // of one that leads

    u16 last_leave = 0;      // the last operation before this one at which the code can leave
    u16 needed_until = 0;    // the last operation that reads the value, or could leave with it still to be put
    u16 first_read = never;  // the first that reads it

    // A list of the values that are needed until this operation.
    ir::Value first_to_die = ir::Value::None;
    ir::Value next_to_die = ir::Value::None;

    struct Read {
        ir::Value value = ir::Value::None;
        u16 next = never;  // the operation that reads the same value after this one
    };
    std::array<Read, 4> reads;
};

class Planner {
public:
    explicit Planner(const CodeShape& shape) : shape_(shape), fetches_(shape) {}

    // Gives a step for each operation, and one for the end.
    void plan(const LiftedTrace& trace, std::vector<Step>& steps);

private:
    const CodeShape& shape_;
    FetchPlanner fetches_;
};

}  // namespace cutaway::accelerator
