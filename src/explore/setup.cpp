#include "explore/setup.h"

#include <utility>

namespace cutaway::explore {

void prepare_for_schedules(MachineOptions& machine, Launch& launch) {
    machine.kernel.keeps_writes_in_memory = true;
    machine.kernel.start_date = machine.kernel.start_date.value_or(fixed_date);
    machine.ram_bytes += std::exchange(machine.kernel.swap_bytes, 0);
    const std::string binds_now = "LD_BIND_NOW=1";
    if (std::ranges::count(launch.environment, binds_now) == 0) launch.environment.push_back(binds_now);
    if (machine.kernel.edition <= KernelEdition::Second) return;
    std::erase_if(launch.environment, [](const std::string& entry) { return entry.starts_with("GOMP_SPINCOUNT="); });
    launch.environment.emplace_back("GOMP_SPINCOUNT=0");
}

Runner::Runner(const Setup& setup)
    : setup_(setup),
      world_(setup.connect()),
      host_(*world_, setup.streams,
            [this](StandardStream stream, std::string_view bytes) {
                if (stream == StandardStream::Output) on_print(bytes);
                if (stream == StandardStream::Errors) errors.append(bytes);
            }),
      plain_(setup.engine) {}

Engine& Runner::StoppingEngine::with(const std::vector<VirtAddr>& wanted) {
    if (wanted != breakpoints) engine.set_breakpoints(this, breakpoints = wanted);
    return engine;
}

Engine& Runner::probed_engine(const std::vector<VirtAddr>& breakpoints) {
    if (!probed_) probed_.emplace(setup_.engine);
    return probed_->with(breakpoints);
}

Machine Runner::boot(std::vector<Turn> turns) {
    MachineOptions options = without_caches(setup_.machine);
    Launch launch = setup_.launch;
    prepare_for_schedules(options, launch);
    options.kernel.turns = std::move(turns);
    return {options, launch, host_};
}

}  // namespace cutaway::explore
