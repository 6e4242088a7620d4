// Keeps the story of each process: where it came from, how it ended, and what it left behind.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inspect/inspector.h"

namespace cutaway {

struct ProcessRecord {
    struct Descriptor {
        int number = 0;
        std::string name;
    };

    Pid id{};
    Pid parent{};                  // the one that forked it
    std::vector<size_t> children;  // their places in the list of records
    std::string command;           // the last that it ran
    u64 threads = 1;               // all that it ever had
    u64 instructions = 0;
    std::optional<ExitStatus> exit;
    bool was_abandoned = false;  // its parent ended without reaping it
    std::map<int, u64> merged_signals;
    std::vector<Descriptor> left_open;   // those that it opened itself, apart from 0, 1 and 2
    std::vector<std::string> not_found;  // the first few relative paths that it could not open
};

struct ProcessSummary {
    std::vector<ProcessRecord> records;  // in order of birth; past a limit, processes are only counted
    u64 count = 1;
};

class ProcessLens : public Observer {
public:
    explicit ProcessLens(const Inspector& inspector);

    ProcessSummary finish();

    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_exit(Pid process, ExitStatus status) override;
    void on_signal(const SignalEvent& signal) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;

private:
    ProcessRecord* find(Pid process);

    const Inspector& inspector_;
    ProcessSummary summary_;
    std::map<Pid, size_t> latest_;  // ids are used again
};

}  // namespace cutaway
