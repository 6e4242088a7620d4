#include "grade/confinement.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "kernel/options.h"
#include "program/system_files.h"

namespace cutaway::grade {
namespace {

constexpr u64 read_a_file = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE;

long landlock_version() {
    return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

// The first version has 13 rights over files. The second adds moving between folders, and the third truncating.
u64 all_rights() {
    return (u64{1} << (12 + std::min(landlock_version(), 3L))) - 1;
}

void allow(int rules, const fs::path& path, u64 rights) {
    const landlock_path_beneath_attr rule = {rights, open(path.c_str(), O_PATH | O_CLOEXEC)};
    if (rule.parent_fd < 0) return;
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
}

void allow_reading(int rules, const fs::path& path) {
    std::error_code ignored;
    allow(rules, path, fs::is_directory(path, ignored) ? read_a_file | LANDLOCK_ACCESS_FS_READ_DIR : read_a_file);
}

}  // namespace

bool can_confine() {
    return landlock_version() > 0;
}

// Packages put their examples in /usr/share, and what is there is no secret.
void require_out_of_sight(const fs::path& path) {
    std::error_code ignored;
    const std::string real = fs::canonical(path, ignored);
    const auto* folder =
        std::ranges::find_if(system_folders, [&](std::string_view system) { return os::is_within(real, system); });
    if (folder == system_folders.end() || os::is_within(real, "/usr/share")) return;
    throw Error(tr("{}: every submission could read it, since it is in {}. Move it to another folder.",
                   printable(path.string()), *folder));
}

Confinement::Confinement(const fs::path& writable, const std::vector<fs::path>& readable) {
    if (!can_confine()) return;
    // From its sixth version on, Landlock also keeps a student's Makefile from signalling the grader. Older headers
    // lack the fields, and older kernels accept them as long as they are 0.
    constexpr u64 scope_signals = 2;
    const struct {
        u64 files;
        u64 network;
        u64 scopes;
    } handled = {all_rights(), 0, landlock_version() >= 6 ? scope_signals : 0};
    rules_ = static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
    if (rules_ < 0) throw Error(tr("cannot confine the compiler: {}", describe_errno(errno)));
    allow(rules_, writable, all_rights());
    allow(rules_, "/dev/null", LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
    for (const char* path : {"/usr", "/bin", "/lib", "/lib32", "/lib64", "/etc/ld.so.cache", "/etc/ld.so.conf",
                             "/etc/ld.so.conf.d", "/dev/urandom"}) {
        allow_reading(rules_, path);
    }
    for (const fs::path& path : readable) {
        allow_reading(rules_, path);
    }
}

Confinement::~Confinement() {
    if (rules_ >= 0) close(rules_);
}

bool Confinement::enter() const {
    return rules_ < 0 ||
           (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_landlock_restrict_self, rules_, 0) == 0);
}

}  // namespace cutaway::grade
