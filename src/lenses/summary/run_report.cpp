#include "lenses/summary/run_report.h"

namespace cutaway {

int RunReport::exit_status() const {
    // These follow timeout(1) and the shell.
    constexpr int did_not_end = 124;
    constexpr int could_not_run = 125;
    constexpr int interrupted = 130;
    switch (outcome) {
    case Outcome::Ended: return exit ? exit->as_shell_reports() : could_not_run;
    case Outcome::Budget:
    case Outcome::BlockedForGood: return did_not_end;
    case Outcome::Interrupted: return interrupted;
    case Outcome::Requested: break;
    }
    return could_not_run;
}

RunReport begin_report(const Machine& machine, Outcome outcome) {
    const Hardware& hardware = machine.hardware();
    RunReport report = {.outcome = outcome,
                        .exit = first_exit_status(machine.kernel()),
                        .hierarchy = hardware.hierarchy.config(),
                        .totals = hardware.totals(),
                        .kernel = counters(machine.kernel()),
                        .guest_time = uptime(machine.kernel()),
                        .cores = begin_cores_report(machine.kernel())};
    for (const CacheLevel level : {L1i, L1d, L2, L3}) {
        report.caches[level] = hardware.statistics(level);
    }
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        report.tlbs[level] = hardware.statistics(level);
    }
    return report;
}

}  // namespace cutaway
