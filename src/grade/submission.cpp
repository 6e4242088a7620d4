// Takes from a student's folder or file the work that the assignment asks for.
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "base/text.h"
#include "grade/grade.h"
#include "grade/results_folder.h"
#include "program/source_files.h"

namespace cutaway::grade {
namespace {

using Paths = std::vector<fs::path>;

constexpr u64 largest_submission = 16 << 20;
constexpr size_t most_entries = 10'000;

bool is_archive(const std::string& name) {
    return has_extension(lower_case(name), {".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"});
}

template <typename Names>
std::string list_names(const Names& names) {
    constexpr size_t most_shown = 12;
    Words shown;
    for (const auto& name : names) {
        if (shown.size() <= most_shown) shown.push_back(shown.size() < most_shown ? printable(std::string(name)) : "…");
    }
    return join(shown, ", ");
}

// Chooses among all the files of a submission. Paths are relative to its folder.
class Chooser {
public:
    Chooser(const Assignment& assignment, fs::path folder) : assignment_(assignment), folder_(std::move(folder)) {}

    Submission read_folder() {
        list_files();
        top_ = find_top();
        for (const fs::path& path : filtered(left_, [this](const fs::path& path) { return is_plainly_wanted(path); })) {
            take(path, path.filename());
        }
        const bool had_nothing = submission_.files.empty();
        for (const std::string& wanted : assignment_.submitted) {
            if (!is_pattern(wanted) && !submission_.files.contains(wanted)) look_for_name(wanted);
        }
        for (const std::string& wanted : assignment_.submitted) {
            if (is_pattern(wanted) && had_nothing) look_for_pattern(wanted);
        }
        state_doubt();
        name_rivals();
        return submission_;
    }

    // Such a file is often named after its student, so failing a near name it takes the one with its extension.
    Submission read_lone_file(const fs::path& file, const Words& companions) {
        const Paths names(assignment_.submitted.begin(), assignment_.submitted.end());
        const Paths plain = filtered(names, [](const fs::path& name) { return !is_pattern(name.native()); });
        Paths fitting = filtered(plain, [&](const fs::path& name) { return name == file; });
        if (fitting.empty()) fitting = filtered(plain, [&](const fs::path& name) { return is_near_name(file, name); });
        if (fitting.empty()) {
            fitting = filtered(plain, [&](const fs::path& name) { return name.extension() == file.extension(); });
        }
        left_ = {file};
        const std::string name = fitting.size() == 1 ? fitting.front() : file;
        if (assignment_.takes(name)) take(file, name);
        if (name != file && is_near_name(file, name)) tell_of(file, name);
        state_doubt();
        if (!companions.empty()) {
            submission_.doubt = tr("These seem to be the same student's too: {}. Put them all into one folder.",
                                   list_names(companions));
        }
        return submission_;
    }

private:
    // Symbolic links are never read, since one could lead to another student's work.
    void list_files() {
        const bool is_all_on_top = std::ranges::all_of(assignment_.submitted, [&](const std::string& name) {
            return fs::is_regular_file(fs::symlink_status(folder_ / name));
        });
        size_t count = 0;
        fs::recursive_directory_iterator entries(folder_);
        for (; entries != fs::recursive_directory_iterator(); ++entries) {
            if (++count > most_entries && !is_all_on_top) {
                throw Error(tr("The submission has more than {} files.", format_count(most_entries)));
            }
            const fs::path path = entries->path().lexically_relative(folder_);
            const std::string name = path.filename();
            const bool is_hidden = name.starts_with('.') && !assignment_.takes(name);
            if (fs::is_directory(entries->symlink_status())) {
                const bool is_clutter = is_hidden || name == "__MACOSX" || holds_results(entries->path());
                if (is_clutter || count > most_entries) entries.disable_recursion_pending();
            } else if (!is_hidden) {
                (fs::is_regular_file(entries->symlink_status()) ? left_ : unreadable_).push_back(path);
            }
        }
        std::ranges::sort(left_);
        std::ranges::sort(unreadable_);
    }

    // A file of the right name that holds no work may have the real one beside it, under another name.
    bool is_plainly_wanted(const fs::path& path) const {
        const std::string name = path.filename();
        const bool is_named = std::ranges::count(assignment_.submitted, name) != 0;
        return path.parent_path() == top_ && assignment_.takes(name) && (!is_named || is_own_work(path));
    }

    // Archives often wrap all in a folder. So where nothing looks like the work and there is one folder, look in that.
    fs::path find_top() const {
        for (fs::path top;;) {
            std::set<fs::path> inner;
            for (const fs::path& path : left_) {
                const fs::path below = top.empty() ? path : path.lexically_relative(top);
                if (*below.begin() == "..") continue;
                if (below.has_parent_path()) {
                    inner.insert(top / *below.begin());
                } else if (assignment_.takes(below) || is_near_any(below)) {
                    return top;
                }
            }
            if (inner.size() != 1) return top;
            top = *inner.begin();
        }
    }

    bool is_near_any(const std::string& name) const {
        return std::ranges::any_of(assignment_.submitted, [&](const std::string& wanted) {
            return !is_pattern(wanted) && is_near_name(name, wanted);
        });
    }

    void take(const fs::path& path, const std::string& name) {
        total_ += fs::file_size(folder_ / path);
        if (total_ > largest_submission) {
            throw Error(tr("The submission is larger than the limit of {}.", format_size(largest_submission)));
        }
        submission_.files[name] = read(path);
        if (path != top_ / name || looks_renamed(name)) renamed_.push_back(path);
        std::erase(left_, path);
    }

    std::string read(const fs::path& path) const { return read_file(folder_ / path, largest_submission); }

    void tell_of(const fs::path& path, const std::string& name) {
        submission_.note =
            join_notes(submission_.note, tr("{} was taken as {}.", printable(path.string()), printable(name)));
    }

    bool may_stand_for(const fs::path& path, const std::string& wanted) const {
        const std::string name = path.filename();
        return name == wanted || (std::ranges::count(assignment_.submitted, name) == 0 && is_near_name(name, wanted));
    }

    // Files that hold work come first, and beside one of the very name its copies do not count. The rest must be alike.
    void look_for_name(const std::string& wanted) {
        const Paths all = filtered(left_, [&](const fs::path& path) { return may_stand_for(path, wanted); });
        const Paths works = filtered(all, [this](const fs::path& path) { return is_own_work(path); });
        const Paths& best = works.empty() ? all : works;
        const Paths candidates = filtered(best, [&](const fs::path& path) {
            return path.filename() == wanted || std::ranges::count(best, path.parent_path() / wanted) == 0;
        });
        if (candidates.empty()) return;
        const std::string content = read(candidates.front());
        if (std::ranges::any_of(candidates, [&](const fs::path& path) { return read(path) != content; })) {
            throw Error(
                tr("It is not clear which of these is meant as {}: {}", printable(wanted), list_names(candidates)));
        }
        take(candidates.front(), wanted);
        if (candidates.front() != top_ / wanted) tell_of(candidates.front(), wanted);
    }

    void look_for_pattern(const std::string& pattern) {
        const Paths found = filtered(left_, [&](const fs::path& path) { return matches(pattern, path.filename()); });
        const auto is_elsewhere = [&](const fs::path& path) { return path.parent_path() != found[0].parent_path(); };
        if (std::ranges::any_of(found, is_elsewhere)) {
            throw Error(tr("It is not clear which of these is meant as {}: {}", printable(pattern), list_names(found)));
        }
        for (const fs::path& path : found) {
            if (submission_.files.contains(path.filename())) continue;
            take(path, path.filename());
            tell_of(path, path.filename());
        }
    }

    bool holds(const fs::path& path, const std::string& content) const {
        const u64 size = fs::file_size(folder_ / path);
        return size == content.size() && size <= largest_submission && read(path) == content;
    }

    // An empty file is nobody's work, and nor is an unchanged copy of one that was handed out.
    bool is_own_work(const fs::path& path) const {
        const auto is_copy = [&](const auto& provided) { return holds(path, provided.second); };
        return !fs::is_empty(folder_ / path) && std::ranges::none_of(assignment_.provided, is_copy);
    }

    bool may_be_missing_work(const fs::path& path, const Words& missing) const {
        const std::string name = lower_case(path.filename());
        const auto resembles = [&](const fs::path& wanted) {
            const fs::path lower = lower_case(wanted);
            return lower.extension() == fs::path(name).extension() || name.find(lower.stem()) != std::string::npos;
        };
        if (submission_.files.empty() || std::ranges::any_of(missing, resembles)) return true;
        if (!missing.empty() && (is_archive(name) || is_source(name))) return true;
        return std::ranges::any_of(assignment_.submitted, [&](const std::string& wanted) {
            return is_pattern(wanted) && matches(lower_case(wanted), name);
        });
    }

    void state_doubt() {
        const Words missing = missing_files(assignment_, submission_.files);
        const auto is_doubtful = [&](const fs::path& path) { return may_be_missing_work(path, missing); };
        Paths others = filtered(left_, [&](const fs::path& path) { return is_doubtful(path) && is_own_work(path); });
        std::ranges::copy(filtered(unreadable_, is_doubtful), std::back_inserter(others));
        if (!others.empty()) {
            submission_.doubt = tr("The work may be in a file that was not taken: {}", list_names(others));
        } else if (!renamed_.empty() && left_.size() + submission_.files.size() > 1) {
            submission_.doubt = tr("The build may know these files by other names: {}", list_names(renamed_));
        }
    }

    // As with the starter file twice.c beside twice-1.c, or an empty one beside solution.c.
    void name_rivals() {
        const Paths rivals = filtered(left_, [this](const fs::path& path) {
            return std::ranges::any_of(submission_.files, [&](const auto& taken) {
                const auto& [name, content] = taken;
                const bool is_alike = content.empty() ? may_be_missing_work(path, {name}) : may_stand_for(path, name);
                return is_alike && is_own_work(path) && !holds(path, content);
            });
        });
        if (rivals.empty()) return;
        submission_.rivals = tr("The work may be in a file that was not taken: {}", list_names(rivals));
    }

    const Assignment& assignment_;
    const fs::path folder_;
    fs::path top_;  // the folder that wraps the work, if there is one
    Paths left_;    // the regular files that have not been taken
    Paths unreadable_;
    Paths renamed_;
    u64 total_ = 0;
    Submission submission_;
};

}  // namespace

Submission read_submission(const Assignment& assignment, const Student& student) {
    const fs::path& path = student.path;
    try {
        if (!fs::exists(path)) throw Error(tr("There is no such file or folder as {}.", printable(path.string())));
        if (fs::is_directory(path)) return Chooser(assignment, fs::canonical(path)).read_folder();
        if (is_archive(path)) throw Error(tr("The submission is an archive. Unpack it into a folder, and grade that."));
        if (!fs::is_regular_file(fs::symlink_status(path))) {
            throw Error(tr("The submission is neither a folder nor a regular file."));
        }
        return Chooser(assignment, path.parent_path()).read_lone_file(path.filename(), student.companions);
    } catch (const fs::filesystem_error& error) {
        throw Error(describe_read_failure(error.path1().string(), error.code().value()));
    }
}

}  // namespace cutaway::grade
