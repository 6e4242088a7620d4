// The instructor's files: which of them a word of `provide` names, and where each goes in the work folder.
#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/system_errors.h"
#include "grade/assignment.h"
#include "grade/results_folder.h"

namespace cutaway::grade {
namespace {

using Paths = std::vector<fs::path>;

Paths expand(const fs::path& base, const fs::path& pattern) {
    Paths found = {pattern.root_path()};
    for (const fs::path& part : pattern.relative_path()) {
        Paths longer;
        for (const fs::path& folder : found) {
            if (!fs::is_directory(base / folder)) continue;
            if (fs::exists(base / folder / part)) {
                longer.push_back(folder / part);
                continue;
            }
            for (const fs::directory_entry& entry : fs::directory_iterator(base / folder)) {
                if (matches(part, entry.path().filename())) longer.push_back(folder / entry.path().filename());
            }
        }
        found = std::move(longer);
    }
    return found;
}

void add_all_below(Words& files, const fs::path& base, const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator(base / folder)) {
        const fs::path name = entry.path().filename();
        if (name.native().starts_with('.')) continue;
        if (entry.is_regular_file()) files.push_back(folder / name);
        if (entry.is_directory() && !entry.is_symlink() && !holds_results(entry.path()))
            add_all_below(files, base, folder / name);
    }
}

}  // namespace

std::optional<Words> list_files(const fs::path& base, const std::string& pattern) {
    try {
        const bool is_folder = !pattern.empty() && fs::is_directory(base / pattern);
        if (!is_folder && (!is_pattern(pattern) || fs::exists(base / pattern))) return std::nullopt;
        // The folders right beside an assignment may be its submissions and results, so "*" does not enter them.
        const bool enters_folders = is_folder || fs::path(pattern).has_parent_path();
        Words files;
        for (const fs::path& path : expand(base, pattern)) {
            if (fs::is_regular_file(base / path)) files.push_back(path);
            if (enters_folders && fs::is_directory(base / path)) add_all_below(files, base, path);
        }
        std::ranges::sort(files);
        return files;
    } catch (const fs::filesystem_error& error) {
        throw Error(describe_read_failure(error.path1().string(), error.code().value()));
    }
}

std::string place_of(const std::string& file, const std::string& word) {
    const fs::path path = fs::path(file).lexically_normal();
    if (path.is_relative() && *path.begin() != "..") return path;
    const fs::path named = (fs::path(word) / "").lexically_normal().parent_path();
    const std::ptrdiff_t outside = std::distance(named.begin(), named.end()) - 1;
    fs::path place;
    std::ptrdiff_t depth = 0;
    for (const fs::path& part : path) {
        if (depth++ >= outside && part != ".." && !part.is_absolute()) place /= part;
    }
    return place;
}

void require_no_submission_provided(const Assignment& assignment, const Words& submissions) {
    std::set<fs::path> paths;
    std::ranges::transform(submissions, std::inserter(paths, paths.end()), normal_form);
    const fs::path base = normal_form(assignment.path).parent_path();
    for (const std::string& file : assignment.gathered) {
        for (fs::path part = normal_form(base / file); part != base && part.has_filename(); part = part.parent_path()) {
            if (!paths.contains(part)) continue;
            throw Error(tr("{}: provide would give everybody {}, which belongs to a submission. Name fewer files.",
                           printable(assignment.path.string()), printable(file)));
        }
    }
}

}  // namespace cutaway::grade
