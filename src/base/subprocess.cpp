#include "base/subprocess.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/stop_signals.h"
#include "base/system_errors.h"
#include "base/text.h"

namespace cutaway {

constexpr u64 output_limit = u64{1} << 30;

SubprocessResult run_subprocess(const Subprocess& subprocess) {
    const TemporaryFolder streams;
    const auto input = streams.path() / "input";
    const auto output = streams.path() / "output";
    const auto errors = streams.path() / "errors";
    write_file(input, subprocess.input);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (!subprocess.shows_errors) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    }
    if (!subprocess.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, subprocess.folder.c_str());

    const pid_t child = spawn(subprocess.arguments, &actions);
    const int failure = errno;
    posix_spawn_file_actions_destroy(&actions);
    if (child < 0) throw Error(tr("cannot start {}: {}", subprocess.arguments[0], describe_errno(failure)));

    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return {.status = as_shell_status(status),
            .output = read_file(output, output_limit),
            .errors = subprocess.shows_errors ? "" : read_file(errors, output_limit)};
}

pid_t spawn(const std::vector<std::string>& arguments, const posix_spawn_file_actions_t* actions) {
    // posix_spawnp() finds gcc without a PATH, but gcc would then not find its own parts.
    std::vector<std::string> environment = own_environment();
    if (std::getenv("PATH") == nullptr) environment.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");

    posix_spawnattr_t attributes;
    const sigset_t no_signals = signal_set({});
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const std::vector<char*> argv = pointers_to(arguments);
    const int failure =
        posix_spawnp(&child, argv[0], actions, &attributes, argv.data(), pointers_to(environment).data());
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure == 0 ? child : -1;
}

int as_shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](auto& word) { return const_cast<char*>(word.c_str()); });
    return pointers;
}

std::vector<std::string> own_environment() {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; variable++) {
        variables.emplace_back(*variable);
    }
    return variables;
}

std::string variable_or(const char* name, const char* fallback) {
    const char* value = std::getenv(name);
    return value != nullptr && !trim(value).empty() ? value : fallback;
}

std::vector<std::string> chosen_compiler(bool is_cpp) {
    return split_words(is_cpp ? variable_or("CXX", "g++") : variable_or("CC", "gcc"));
}

size_t count_cores() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace cutaway
