#include "grade/students.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"

namespace cutaway::grade {
namespace {

// Names in another encoding, as from a zip file made on Windows, would all look alike.
std::string legible(const std::string& name) {
    if (printable(name).find("\ufffd") == std::string::npos) return name;
    std::string spelled;
    for (const char letter : name) {
        spelled +=
            letter >= ' ' && letter <= '~' ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<u8>(letter));
    }
    return spelled;
}

// A student's name is the last part of a path, with as many of the folders before it as it takes to be the only one.
struct Naming {
    fs::path path;
    std::string name;
    fs::path rest;  // the folders that are not yet in the name
    bool is_settled = false;

    explicit Naming(const std::string& given) : path(normal_form(given)), rest(path.parent_path()) {
        std::error_code ignored;
        name = legible(fs::is_directory(path, ignored) ? path.filename() : path.stem());
    }

    bool can_grow() const { return !is_settled && rest.has_filename(); }

    void add_folder() {
        name = legible(rest.filename()) + (name.empty() ? "" : "-") + name;
        rest = rest.parent_path();
    }
};

// In ada/list.c and bo/list.c, or in ada/lab, bo/lab and chen/lab, the last part names the work and not the student.
void drop_names_of_work(const Assignment& assignment, std::vector<Naming>& namings, const Roster& roster) {
    constexpr size_t too_many_namesakes = 3;
    const auto is_named_as_asked = [&](const fs::path& path) {
        return std::ranges::any_of(assignment.submitted, [&](const std::string& wanted) {
            return !is_pattern(wanted) && is_copy_of(path.filename(), wanted);
        });
    };
    std::set<fs::path> folders;
    std::set<std::string> last_parts;
    size_t count = 0;
    const auto note = [&](const fs::path& path) {
        if (is_named_as_asked(path)) folders.insert(path.parent_path());
        last_parts.insert(path.filename());
        count++;
    };
    for (const Naming& naming : namings) {
        if (!naming.is_settled) note(naming.path);
    }
    for (const auto& [name, path] : roster) {
        note(path);
    }
    const bool are_all_alike = last_parts.size() == 1 && count >= too_many_namesakes;
    for (Naming& naming : namings) {
        if (!naming.can_grow() || !(are_all_alike || (folders.size() > 1 && is_named_as_asked(naming.path)))) continue;
        naming.name.clear();
        naming.add_folder();
    }
}

// As with ada.c and ada.h, or ada.zip beside the folder ada.
void keep_extensions_where_needed(std::vector<Naming>& namings) {
    std::map<fs::path, size_t> uses;
    for (const Naming& naming : namings) {
        uses[naming.rest / naming.name]++;
    }
    for (Naming& naming : namings) {
        if (!naming.is_settled && uses[naming.rest / naming.name] > 1) naming.name = legible(naming.path.filename());
    }
}

// A name on the roster is taken, unless the class has moved: the old paths are gone, and most names here are known.
void tell_namesakes_apart(std::vector<Naming>& namings, const Roster& roster) {
    const size_t known = std::ranges::count_if(namings, [&](const Naming& one) { return roster.contains(one.name); });
    const bool is_same_class = known > 1 && 2 * known > namings.size();
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        std::map<std::string, std::set<fs::path>> places;
        for (const Naming& naming : namings) {
            places[naming.name].insert(naming.rest);
        }
        for (Naming& naming : namings) {
            const auto earlier = roster.find(naming.name);
            std::error_code ignored;
            const bool is_taken = earlier != roster.end() &&
                                  earlier->second.parent_path() != naming.path.parent_path() &&
                                  (!is_same_class || fs::exists(earlier->second, ignored));
            if (!naming.can_grow() || (places[naming.name].size() == 1 && !is_taken)) continue;
            naming.add_folder();
            has_changed = true;
        }
    }
}

void find_companions(std::vector<Student>& students) {
    std::map<fs::path, Words> files_by_owner;
    const auto owner_of = [](const fs::path& path) {
        return path.parent_path() / owner_in_download(path.filename()).value_or(path.stem());
    };
    for (const Student& student : students) {
        files_by_owner[owner_of(student.path)].push_back(student.path.filename());
    }
    for (Student& student : students) {
        student.companions = files_by_owner[owner_of(student.path)];
        std::erase(student.companions, student.path.filename().string());
    }
}

}  // namespace

fs::path normal_form(const fs::path& path) {
    const fs::path normal = fs::absolute(path.empty() ? "?" : path).lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
}

std::vector<Student> name_students(const Assignment& assignment, const Words& paths, const Roster& roster) {
    std::map<fs::path, std::string> earlier_names;
    for (const auto& [name, path] : roster) {
        earlier_names[path] = name;
    }
    std::vector<Naming> namings;
    for (const std::string& path : paths) {
        Naming& naming = namings.emplace_back(path);
        naming.is_settled = earlier_names.contains(naming.path);
        if (naming.is_settled) naming.name = earlier_names.at(naming.path);
    }
    drop_names_of_work(assignment, namings, roster);
    keep_extensions_where_needed(namings);
    tell_namesakes_apart(namings, roster);

    std::vector<Student> students;
    std::map<std::string, std::string> taken;
    for (size_t index = 0; index < paths.size(); index++) {
        students.push_back({namings[index].name, paths[index]});
        const auto [other, is_new] = taken.emplace(namings[index].name, paths[index]);
        if (is_new) continue;
        throw Error(tr("{} and {} would be graded under the same name; rename one, or leave it out",
                       printable(other->second), printable(paths[index])));
    }
    find_companions(students);
    return students;
}

}  // namespace cutaway::grade
