#include "kernel/booted.h"

namespace cutaway::os {
namespace {

class Steps : public Booted, public StepPolicy {
protected:
    std::optional<Choice> choose() const override { return choice; }
    u64 allow(const NextStep& next) override { return next.kind == refused ? 0 : 1; }
    bool allows_fault() override { return false; }

    StepResult step_until_refused() {
        StepResult result;
        do {
            result = step(kernel, guest.engine, *this);
        } while (result.is_taken());
        return result;
    }

    std::optional<Choice> choice;
    NextStep::Kind refused = NextStep::Kind::None;
};

TEST_F(Steps, ARefusedCallOrFaultIsTakenBack) {
    const VirtAddr syscall = thread.cpu.rip + 5;
    refused = NextStep::Kind::SystemCall;
    EXPECT_TRUE(step_until_refused().step.begins_system_call());
    EXPECT_EQ(thread.cpu.rip, syscall);
    EXPECT_EQ(steps_taken(kernel), 1U);

    refused = NextStep::Kind::None;
    EXPECT_EQ(step_until_refused().reason, StopReason::InvalidOpcode);
    EXPECT_EQ(steps_taken(kernel), 3U);
    EXPECT_EQ(next_step_of(kernel, first_pid).kind, NextStep::Kind::Instruction);
}

TEST_F(Steps, APolicyMayOverruleTheScheduler) {
    choice = {fork().id};
    step_until_refused();
    EXPECT_EQ(registers_of(kernel, choice->thread)[Rax], static_cast<u64>(choice->thread));
    EXPECT_EQ(thread.instructions, 0U);
    EXPECT_EQ(schedule(kernel).thread, first_pid);
}

}  // namespace
}  // namespace cutaway::os
