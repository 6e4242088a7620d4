// Where Linux has no Landlock, the compiler is confined by running it as a guest of the machine's own sandbox.
#include <sys/stat.h>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "grade/build.h"
#include "host/real_host.h"
#include "lenses/faults/fault_lens.h"
#include "machine/lens_set.h"

namespace cutaway::grade {
namespace {

constexpr int could_not_build = 125;

// What a path of the host is to become.
struct Change {
    enum class Kind : u8 { Nothing, File, Link, Folder };

    fs::path path;
    Kind kind = Kind::Nothing;
    std::string content;  // a file's bytes, or a link's target
    bool is_executable = false;
};

// The sandbox keeps a guest's writes in the machine's memory. This finds how a folder there differs from the host's.
// The guest may have moved files whose bytes are still on the host, so all must be read before any is written.
class ChangeFinder {
public:
    ChangeFinder(const Kernel& kernel, Host& host) : kernel_(kernel), host_(host) {}

    // Folders come before what is in them.
    std::vector<Change> find(const fs::path& folder) {
        FileView file = view_file(kernel_, root_vnode(kernel_));
        for (const fs::path& name : folder.relative_path()) {
            file = view_file(kernel_, file.entries.at(name));
        }
        add_folder(file, folder);
        return std::move(changes_);
    }

private:
    // A name that the guest never used has no entry, and one that it removed has an entry without a file.
    void add_folder(const FileView& folder, const fs::path& path) {
        const bool has_stayed = folder.host_path == path;
        if (!has_stayed) changes_.push_back({path, Change::Kind::Folder});
        if (!has_stayed && !folder.host_path.empty()) {
            for (const fs::directory_entry& entry : fs::directory_iterator(folder.host_path)) {
                const std::string name = entry.path().filename();
                if (!folder.entries.contains(name)) add_from_host(entry, path / name);
            }
        }
        for (const auto& [name, id] : folder.entries) {
            add_entry(id, path / name);
        }
    }

    void add_entry(u32 vnode, const fs::path& path) {
        const FileView file = vnode != 0 ? view_file(kernel_, vnode) : FileView();
        if (file.kind == FileView::Kind::Folder) {
            add_folder(file, path);
        } else if (file.kind == FileView::Kind::Link) {
            changes_.push_back({path, Change::Kind::Link, file.target});
        } else if (file.kind == FileView::Kind::Regular) {
            make_room(file.size);
            const std::optional<std::string> bytes = file_bytes(kernel_, host_, vnode);
            if (!bytes) throw Error(tr("{} cannot be read.", printable(path.native())));
            changes_.push_back({path, Change::Kind::File, *bytes, (file.mode & S_IXUSR) != 0});
        } else {
            changes_.push_back({path});
        }
    }

    void add_from_host(const fs::directory_entry& entry, const fs::path& path) {
        if (entry.is_symlink()) {
            changes_.push_back({path, Change::Kind::Link, fs::read_symlink(entry)});
        } else if (entry.is_directory()) {
            changes_.push_back({path, Change::Kind::Folder});
            for (const fs::directory_entry& inner : fs::directory_iterator(entry)) {
                add_from_host(inner, path / inner.path().filename());
            }
        } else {
            make_room(entry.file_size());
            const bool is_executable = (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none;
            changes_.push_back({path, Change::Kind::File, read_file(entry, largest_file), is_executable});
        }
    }

    void make_room(u64 size) {
        if (size > room_) throw Error(tr("the build's files take more than {}", format_size(largest_total)));
        room_ -= size;
    }

    static constexpr u64 largest_total = 2 * largest_file;  // the provided files, and as much again

    const Kernel& kernel_;
    Host& host_;
    u64 room_ = largest_total;
    std::vector<Change> changes_;
};

// Whatever is in the way goes first, so no write follows a link that the guest has made.
void apply(const Change& change) {
    const fs::path& path = change.path;
    const bool is_file = change.kind == Change::Kind::File;
    // A file that is unchanged keeps its date, which matters to make.
    const bool is_unchanged =
        is_file && fs::is_regular_file(fs::symlink_status(path)) && read_file(path, largest_file) == change.content;
    if (!is_unchanged) fs::remove_all(path);
    if (change.kind == Change::Kind::Folder) fs::create_directory(path);
    if (change.kind == Change::Kind::Link) fs::create_symlink(change.content, path);
    if (!is_file) return;
    if (!is_unchanged) write_file(path, change.content);
    fs::permissions(path, fs::perms::owner_exec,
                    change.is_executable ? fs::perm_options::add : fs::perm_options::remove);
}

int run_and_save(const Words& command, u64 memory) {
    // A guest sees the folder that it starts in, so it starts in the workbench and only then enters work/.
    const fs::path work = fs::current_path();
    Words arguments = {"sh", "-c", R"(cd "$0" && exec "$@")", work};
    extend(arguments, command);
    Launch launch = launch_as_user("/bin/sh", arguments);
    launch.folder = work.parent_path();

    RealHost host({.catches_signals = false});
    Machine machine({.ram_bytes = memory, .kernel = {.sandbox = true}}, launch, host);
    Engine engine;
    Inspector inspector(machine, host);
    FaultLens faults(inspector);
    LensSet lenses(machine);
    lenses.add(faults);
    while (!first_exit_status(machine.kernel())) {
        constexpr u64 slice = 50'000'000;
        if (machine.run(engine, host, lenses, slice) != Outcome::Budget) break;
    }

    const std::optional<ExitStatus> exit = first_exit_status(machine.kernel());
    if (!exit || exit->as_shell_reports() != 0) {
        for (const Diagnostic& diagnostic : faults.diagnostics()) {
            if (diagnostic.severity == Diagnostic::Severity::Unsupported) throw Error(diagnostic.headline);
        }
    }
    if (!exit) throw Error(tr("the build hangs"));
    std::ranges::for_each(ChangeFinder(machine.kernel(), host).find(launch.folder), apply);
    return exit->as_shell_reports();
}

}  // namespace

int build_in_sandbox(const Words& command, u64 memory) {
    try {
        return run_and_save(command, memory);
    } catch (const std::exception& error) {
        fmt::print(stderr, "\n{} {}\n", sandbox_complaint, error.what());
        return could_not_build;
    }
}

}  // namespace cutaway::grade
