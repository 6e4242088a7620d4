// Where instrumented code arrives when it cannot do without help.
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

u64 serve_probe(ir::Registers& registers, u64 time, u64 number, u64 kept_probe) {
    const Probe& probe = *reinterpret_cast<const Probe*>(kept_probe);
    const VirtAddr address(number);
    Watcher& watcher = *probe.watcher;
    watcher.now = time;
    watcher.registers = &registers.cpu;
    switch (probe.event) {
    case Probe::Event::Read:
    case Probe::Event::Write:
    case Probe::Event::LockedWrite:
    case Probe::Event::FailedExchange: access_by_instruction(watcher, probe, address); break;
    case Probe::Event::Mark: follow_mark(watcher, probe); break;
    case Probe::Event::Entry: enter_function(watcher, probe.site); break;
    case Probe::Event::Call: prepare_call(watcher, address, probe.site); break;
    case Probe::Event::Callback: enter_callback(watcher, address); break;
    case Probe::Event::Return: prepare_return(watcher, address); break;
    case Probe::Event::LongJump: abandon_frames_below(watcher, address); break;
    }
    watcher.registers = nullptr;
    watcher.update_epoch();
    return 0;
}

}  // namespace

const ir::Helper probe_helper = {serve_probe, ir::slot::general(Rax), ir::slot::general(R15) + sizeof(u64)};

}  // namespace cutaway::races
