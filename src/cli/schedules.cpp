// What the commands that search or replay schedules have in common.
#include "base/error.h"
#include "base/messages.h"
#include "cli/program_options.h"
#include "explore/setup.h"
#include "host/real_host.h"
#include "lenses/races/instrument/atomic_marks.h"

namespace cutaway::cli {
namespace {

std::shared_ptr<Host> connect(const std::shared_ptr<const Recording>& recording) {
    struct Connection {
        RealHost real{{.input = -1, .output = -1, .errors = -1, .catches_signals = false}};
        std::optional<Journal> replayed;
    };
    const auto connection = std::make_shared<Connection>();
    if (!recording) return {connection, &connection->real};
    return {connection, &connection->replayed.emplace(connection->real, recording->journal)};
}

bool has_atomic_marks(const RunPlan& plan) {
    constexpr u64 size_limit = u64{1} << 30;
    return plan.is_built_with_marks && races::uses_atomic_marks(ElfFile(read_file(plan.program.path, size_limit)));
}

}  // namespace

std::shared_ptr<WholeInput> standard_input() {
    return std::make_shared<WholeInput>(std::make_shared<RealHost>(RealHostOptions{.catches_signals = false}));
}

explore::Setup make_setup(const RunPlan& plan, StreamSettings streams) {
    if (!plan.record_path.empty())
        throw Error(tr("--record cannot save a schedule. Keep the schedule's text instead."));
    if (plan.replays) streams.input = std::make_shared<WholeInput>(connect(plan.recording));
    return {.machine = plan.machine,
            .launch = plan.launch,
            .engine = plan.engine,
            .max_instructions = plan.max_instructions,
            .streams = std::move(streams),
            .has_atomic_marks = has_atomic_marks(plan),
            .connect = [recording = plan.recording, kept = std::pair(plan.program.build_folder, plan.input_folder)] {
                return connect(recording);
            }};
}

void follow_schedule(RunPlan& plan, const std::string& schedule, std::shared_ptr<WholeInput> input) {
    const explore::Schedule parsed = explore::parse_schedule(schedule);
    plan.machine.kernel.edition = std::min(plan.machine.kernel.edition, parsed.edition);
    if (parsed.edition == KernelEdition::First) plan.machine.isa = Isa::Baseline;  // there was no other then
    if (parsed.edition < KernelEdition::Third) plan.machine.cores = 1;
    explore::Setup setup = make_setup(plan, {parsed.has_terminal_output, std::move(input)});
    plan.machine.kernel.turns = explore::resolve(parsed, setup);
    plan.schedule = schedule;
    plan.fixed_streams = setup.streams;
    explore::prepare_for_schedules(plan.machine, plan.launch);
}

}  // namespace cutaway::cli
