#include "grade/limited_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/stop_signals.h"
#include "base/subprocess.h"
#include "base/system_errors.h"

namespace cutaway::grade {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr size_t errors_kept = 1 << 20;
constexpr u64 clock_allowance = 10;

std::string find_program(const LimitedRun& run) {
    const std::string& name = run.arguments.front();
    if (name.find('/') != std::string::npos) return name;
    for (const std::string& variable : run.environment) {
        if (!variable.starts_with("PATH=")) continue;
        for (const std::string_view folder : words_in(std::string_view(variable).substr(variable.find('=') + 1), ":")) {
            std::string path = std::filesystem::path(folder) / name;
            if (access(path.c_str(), X_OK) == 0) return path;
        }
    }
    throw Error(tr("cannot start {}: it is not installed", printable(name)));
}

// A limit that is already lower stays.
void lower_limit(int resource, u64 soft, u64 hard) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit = {std::min<u64>(limit.rlim_cur, soft), std::min<u64>(limit.rlim_max, hard)};
    setrlimit(resource, &limit);
}

// This runs between fork and exec in a process with threads, so it must not allocate.
bool prepare_child(const LimitedRun& run, int output, int errors) {
    const sigset_t none = signal_set({});
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    umask(S_IWGRP | S_IWOTH);
    dup2(run.input >= 0 ? run.input : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);

    // The kernel's count of time and the one that wait4 gives differ a little, so the kernel's limit lies a second on.
    if (run.cpu_seconds != no_limit) lower_limit(RLIMIT_CPU, run.cpu_seconds + 1, run.cpu_seconds + 1);
    lower_limit(RLIMIT_AS, run.memory, run.memory);
    lower_limit(RLIMIT_FSIZE, run.file_size, run.file_size);
    lower_limit(RLIMIT_CORE, 0, 0);
    return chdir(run.folder.c_str()) == 0 && (run.confinement == nullptr || run.confinement->enter());
}

// A script that we have just written is busy for as long as another thread's new child still holds it open.
void execute(const std::string& program, const std::vector<char*>& arguments, const std::vector<char*>& environment) {
    constexpr int attempts = 100;
    for (int attempt = 0; attempt < attempts; attempt++) {
        execve(program.c_str(), arguments.data(), environment.data());
        if (errno != ETXTBSY) return;
        std::this_thread::sleep_for(10ms);
    }
}

// A process, with all that stay in its group.
class Child {
public:
    Child(const LimitedRun& run, int output, int errors) {
        const std::string program = find_program(run);
        const std::vector<char*> arguments = pointers_to(run.arguments);
        const std::vector<char*> environment = pointers_to(run.environment);
        Pipe news = make_pipe();
        id_ = fork();
        int failure = id_ < 0 ? errno : 0;
        if (id_ == 0) {
            if (prepare_child(run, output, errors)) execute(program, arguments, environment);
            failure = errno;
            _exit(static_cast<int>(write(news.writer.number(), &failure, sizeof failure)));
        }
        news.writer.close();
        if (id_ > 0 && read(news.reader.number(), &failure, sizeof failure) > 0) waitpid(id_, nullptr, 0);
        if (failure != 0) throw Error(tr("cannot start {}: {}", printable(program), describe_errno(failure)));
    }

    // Asked first, it can tidy up, and end what it started elsewhere.
    ~Child() {
        if (id_ == 0) return;
        kill(-id_, SIGTERM);
        for (const auto deadline = Clock::now() + 3s; !has_ended() && Clock::now() < deadline;) {
            std::this_thread::sleep_for(10ms);
        }
        finish();
    }

    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    // It stays a zombie, so that its id cannot pass to another process before finish() uses it.
    bool has_ended() const {
        siginfo_t news{};
        return waitid(P_PID, id_, &news, WEXITED | WNOHANG | WNOWAIT) != 0 || news.si_pid != 0;
    }

    struct Ending {
        int status = 0;
        u64 cpu_seconds = 0;
    };

    Ending finish() {
        kill(-id_, SIGKILL);
        int status = 0;
        rusage usage{};
        wait4(std::exchange(id_, 0), &status, 0, &usage);
        timeval total{};
        timeradd(&usage.ru_utime, &usage.ru_stime, &total);
        return {as_shell_status(status), static_cast<u64>(total.tv_sec)};
    }

private:
    pid_t id_ = 0;
};

// Returns whether there was anything to read.
bool collect(Pipe& output, Pipe& errors, RunResult& result, int patience_in_milliseconds) {
    std::array<pollfd, 2> watched = {{{output.reader.number(), POLLIN, 0}, {errors.reader.number(), POLLIN, 0}}};
    const bool are_closed = watched[0].fd < 0 && watched[1].fd < 0;
    if (poll(watched.data(), watched.size(), are_closed ? 1 : patience_in_milliseconds) <= 0) return false;
    const auto take = [](Descriptor& reader, std::string& text) {
        std::array<char, 1 << 16> bytes;
        const ssize_t count = read(reader.number(), bytes.data(), bytes.size());
        if (count > 0) text.append(bytes.data(), count);
        if (count <= 0) reader.close();
    };
    if (watched[0].revents != 0) take(output.reader, result.output);
    if (watched[1].revents != 0) take(errors.reader, result.errors);
    if (result.errors.size() > errors_kept) result.errors.erase(errors_kept / 2, errors_kept / 4);
    return true;
}

}  // namespace

void Descriptor::close() {
    if (number_ >= 0) ::close(release());
}

Pipe make_pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error(tr("cannot make a pipe: {}", describe_errno(errno)));
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

RunResult run_limited(const LimitedRun& run) {
    constexpr int patience_in_milliseconds = 100;
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    Child child(run, output.writer.number(), errors.writer.number());
    output.writer.close();
    errors.writer.close();

    RunResult result;
    const Clock::time_point start = Clock::now();
    while (!result.wrote_too_much && !result.ran_out_of_time) {
        if (is_interrupted()) throw Interrupted();
        const bool had_ended = child.has_ended();
        if (!collect(output, errors, result, had_ended ? 0 : patience_in_milliseconds) && had_ended) break;
        if (run.on_output) run.on_output(result.output);
        result.wrote_too_much = result.output.size() > run.output_size;
        result.ran_out_of_time = static_cast<u64>((Clock::now() - start) / 1s) / clock_allowance >= run.cpu_seconds;
    }
    const Child::Ending ending = child.finish();
    result.status = ending.status;
    result.ran_out_of_time |= ending.status != 0 && ending.cpu_seconds >= run.cpu_seconds;
    return result;
}

}  // namespace cutaway::grade
