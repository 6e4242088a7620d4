// Finds handlers' calls to functions that are not async-signal-safe.
#include <fmt/format.h>

#include <algorithm>

#include "base/messages.h"
#include "explore/explanations.h"

namespace cutaway::explore {
namespace {

// POSIX's list, and then the functions that in glibc are no more than a system call or a sum.
constexpr std::string_view safe_functions =
    " _Exit _Fork _exit abort accept access aio_error aio_return aio_suspend alarm bind cfgetispeed cfgetospeed"
    " cfsetispeed cfsetospeed chdir chmod chown clock_gettime close connect creat dup dup2 execl execle execv execve"
    " faccessat fchdir fchmod fchmodat fchown fchownat fcntl fdatasync fexecve ffs fork fstat fstatat fsync ftruncate"
    " futimens getegid geteuid getgid getgroups getpeername getpgrp getpid getppid getsockname getsockopt getuid htonl"
    " htons kill link linkat listen longjmp lseek lstat memccpy memchr memcmp memcpy memmove memset mkdir mkdirat"
    " mkfifo mkfifoat mknod mknodat ntohl ntohs open openat pause pipe poll posix_trace_event pselect pthread_kill"
    " pthread_self pthread_sigmask quick_exit raise read readlink readlinkat recv recvfrom recvmsg rename renameat "
    "rmdir"
    " select sem_post send sendmsg sendto setgid setpgid setsid setsockopt setuid shutdown sigaction sigaddset "
    "sigdelset"
    " sigemptyset sigfillset sigismember siglongjmp signal sigpause sigpending sigprocmask sigqueue sigset sigsuspend"
    " sleep sockatmark socket socketpair stat stpcpy stpncpy strcat strchr strcmp strcpy strcspn strlen strncat strncmp"
    " strncpy strnlen strpbrk strrchr strspn strstr strtok_r symlink symlinkat tcdrain tcflow tcflush tcgetattr"
    " tcgetpgrp tcsendbreak tcsetattr tcsetpgrp time timer_getoverrun timer_gettime timer_settime times umask uname"
    " unlink unlinkat utime utimensat utimes wait waitpid wcpcpy wcpncpy wcscat wcschr wcscmp wcscpy wcscspn wcslen"
    " wcsncat wcsncmp wcsncpy wcsnlen wcspbrk wcsrchr wcsspn wcsstr wcstok wmemchr wmemcmp wmemcpy wmemmove wmemset "
    "write"
    " abs getpgid gettid gettimeofday ioctl killpg mmap mprotect munmap nanosleep sched_yield setitimer sigaltstack"
    " syscall usleep wait3 wait4 waitid writev ";

// As the programmer wrote it, before the headers chose a variant.
std::string plain_name(std::string name) {
    if (name.starts_with("__") && name.ends_with("_chk")) name = name.substr(2, name.size() - 6);
    for (const std::string_view prefix : {"__isoc99_", "_IO_"}) {
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    if (name.ends_with("64")) name.resize(name.size() - 2);
    return name;
}

bool is_programs(const CodePlace& place) {
    const Symbol* function = place.function();
    if (function == nullptr || function->is_stub || place.binary->is_system_library()) return false;
    return place.binary->is_users(*function) || place.binary->debug_info().line_at(function->start);
}

}  // namespace

std::optional<std::string> unsafe_function(Inspector& inspector, const Incident& jump) {
    const CodePlace target = inspector.locate(jump.to);
    const Symbol* called = target.function();
    if (called == nullptr || called->start != target.address || called->linker_name.empty()) return std::nullopt;
    if (!is_programs(inspector.locate(jump.from)) || is_programs(target)) return std::nullopt;
    std::string name = plain_name(abbreviate_function_name(demangle(called->linker_name)));
    const bool is_compilers_own = name.starts_with("__");
    if (is_compilers_own || safe_functions.find(fmt::format(" {} ", name)) != std::string::npos) return std::nullopt;
    return name;
}

Diagnostic explain_unsafe_call(Inspector& inspector, const ThreadView& thread, const Incident& jump) {
    const std::string name = unsafe_function(inspector, jump).value_or("?");
    constexpr std::array printers = {"printf", "fprintf", "vprintf", "vfprintf", "puts",  "fputs",
                                     "putc",   "fputc",   "putchar", "fwrite",   "perror"};
    const bool prints = std::ranges::count(printers, name) > 0;
    Diagnostic diagnostic = begin_diagnostic(inspector, thread, unwind_stack(inspector, thread));
    diagnostic.severity = Diagnostic::Severity::Finding;
    diagnostic.kind = "unsafe-in-handler";
    diagnostic.signal = jump.signal;
    diagnostic.headline =
        tr("the handler of {} calls {}, which is not async-signal-safe", signal_name(jump.signal), name);
    diagnostic.help = name == "exit" ? tr("Call _exit instead, or set a flag and exit outside the handler.")
                      : prints       ? tr("Print with write, or set a flag and print outside the handler.")
                                     : tr("Set a volatile sig_atomic_t flag, and do the work outside the handler.");
    return diagnostic;
}

}  // namespace cutaway::explore
