// cutaway debug: gdb, on a machine that runs in both directions.
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/messages.h"
#include "base/stop_signals.h"
#include "base/subprocess.h"
#include "cli/commands.h"
#include "cli/world.h"
#include "gdb/launcher.h"
#include "gdb/server.h"
#include "gdb/shared_terminal.h"

namespace cutaway::cli {
namespace {

// gdb leaves it to a shell to understand "run < FILE", and there is none.
void replace_arguments(RunPlan& plan, const std::vector<std::string>& words) {
    if (plan.replays) throw Error(tr("a recording has its own arguments and input; use 'run' alone"));
    plan.launch.arguments.resize(1);
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (word->starts_with('>')) throw Error(tr("'run' can redirect only the input, as in: run < FILE"));
        if (!word->starts_with('<')) {
            plan.launch.arguments.push_back(*word);
            continue;
        }
        plan.machine.kernel.stdin_file = *word == "<" && word + 1 != words.end() ? *++word : word->substr(1);
        plan.machine.kernel.script.reset();
    }
    if (!plan.recording) return;
    Recording recording = *plan.recording;
    recording.launch = plan.launch;
    recording.machine = plan.machine;
    plan.recording = std::make_shared<Recording>(std::move(recording));
}

class DebuggedRuns : public gdb::Runs {
public:
    DebuggedRuns(const RunPlan& plan, int connection) : first_plan_(plan), connection_(connection) {}

    History& start(const std::vector<std::string>& arguments) override {
        RunPlan plan = first_plan_;
        if (!arguments.empty()) replace_arguments(plan, arguments);
        if (run_) run_->world.save(run_->history);
        run_ = std::make_unique<Run>(std::move(plan), connection_);
        return run_->history;
    }

    FileReader source_reader() const override { return run_->world.source_reader(); }
    void lend_terminal(bool to_guest) override { run_->terminal.lend(to_guest); }

    // SIGTERM and SIGHUP end the session as if gdb had gone, so that the run is saved. Returns whether one came.
    bool serve(int output) {
        using namespace std::chrono_literals;
        const StopSignals signals({SIGTERM, SIGHUP});
        std::atomic<bool> was_stopped = false;
        const std::jthread watcher([&](const std::stop_token& is_over) {
            while (!is_over.stop_requested() && !was_stopped) {
                was_stopped = signals.take(20ms);
            }
            if (was_stopped) shutdown(connection_, SHUT_RDWR);
        });
        gdb::Connection connection(connection_, output);
        gdb::serve(connection, *this, start({}));
        run_->world.save(run_->history);
        return was_stopped;
    }

private:
    struct Run {
        Run(RunPlan its_plan, int connection) : plan(std::move(its_plan)), terminal(connection) {}

        RunPlan plan;
        gdb::SharedTerminal terminal;
        World world{plan, terminal};
        History history{plan.machine, plan.launch, world.host_for_history(), {plan.engine, plan.max_instructions}};
    };

    const RunPlan& first_plan_;
    int connection_;
    std::unique_ptr<Run> run_;
};

// Ctrl-C reaches us as well as gdb, which passes it on in its own way. A gdb that has gone shows as a closed socket.
void leave_signals_to_gdb() {
    const sigset_t signals = signal_set({SIGINT, SIGQUIT, SIGPIPE});
    sigprocmask(SIG_BLOCK, &signals, nullptr);
}

// Boots the machine once, so that a program which cannot run is refused before gdb starts.
gdb::LaunchOptions find_files(const RunPlan& plan, gdb::LaunchOptions options) {
    RealHost host({.catches_signals = false});
    World world(plan, host);
    const Machine machine(plan.machine, plan.launch, world.host());
    if (plan.replays) {
        options.sources = plan.recording->sources;
    } else {
        options.program = view_process(machine.kernel(), first_pid).program;
    }
    return options;
}

}  // namespace

int debug_command(const Arguments& arguments) {
    bool uses_stdio = false;
    gdb::LaunchOptions launch;
    Options options("cutaway debug", "cutaway debug --ex 'break main' --ex continue list.c",
                    tr("Starts gdb on the simulated machine, where the program runs backwards as well as forwards.\n"
                       "Try reverse-continue, reverse-next, 'who-wrote VARIABLE' and 'monitor help'."));
    options.list("--ex", "COMMAND", launch.first_commands, tr("A command for gdb to begin with; there can be several"));
    options.value(
        "--gdb", "COMMAND", [&](const std::string& command) { launch.command = split_words(command); },
        tr("How to start gdb, as in --gdb='gdb -tui'"));
    options.flag("--stdio", uses_stdio, tr("Start no gdb, but speak its protocol, for 'target remote | ...'"));
    const RunPlan plan = ProgramOptions(options, {.keeps_own_input = true}).parse(arguments);
    if (launch.command.empty()) throw Error(tr("--gdb needs the name of a program"));

    leave_signals_to_gdb();
    constexpr int stopped_status = 128 + SIGINT;
    if (uses_stdio) return DebuggedRuns(plan, STDIN_FILENO).serve(STDOUT_FILENO) ? stopped_status : 0;
    gdb::Launcher launcher(find_files(plan, launch));
    const bool was_stopped = launcher.socket() >= 0 && DebuggedRuns(plan, launcher.socket()).serve(launcher.socket());
    if (!was_stopped) return launcher.finish();
    launcher.ask_gdb_to_end();
    return stopped_status;
}

}  // namespace cutaway::cli
