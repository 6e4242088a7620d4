// A folder in which to run cutaway grade, as an instructor does.
#pragma once

#include <nlohmann/json.hpp>

#include "grade/assignment.h"
#include "support/project.h"

namespace cutaway::grade {

using nlohmann::json;

constexpr const char* says_hello = "int puts(const char *); int main(void) { puts(\"hello\"); }\n";

class Grading : public testing::Test {
protected:
    void put(const Files& files) const {
        for (const auto& [name, content] : files) {
            fs::create_directories((folder.path() / name).parent_path());
            folder.write(name, content);
        }
    }

    // The first part of each file's path is a submission. Returns the students by name.
    json grade(const std::string& assignment, const Files& submissions, int status = 0) {
        folder.write("lab.toml", assignment);
        put(submissions);
        Words command = launcher;
        command.insert(command.end(), {cutaway_binary(), "grade", "--json", "-", "lab.toml"});
        for (const auto& [name, content] : submissions) {
            const std::string path = folder.path() / *fs::path(name).begin();
            if (path != command.back()) command.push_back(path);
        }
        const SubprocessResult result = folder.run(command);
        EXPECT_EQ(result.status, status) << result.errors << result.output;
        const json report = json::parse(result.output);
        json students;
        for (const json& student : report.at("students")) {
            students[student.at("name").get<std::string>()] = student;
        }
        return students;
    }

    bool has_saved_nothing() const { return fs::is_empty(folder.path() / "grades/saved"); }

    static std::string comment(const json& student, size_t check = 0) { return student["checks"][check]["comment"]; }
    static std::string note(const json& student) { return student["note"]; }

    // As in "graded 1".
    static std::string score(const json& student) {
        return student["status"].get<std::string>() + ' ' + std::to_string(student["points"].get<int>());
    }

    Workspace folder;
    Words launcher;  // a program that starts Cutaway
    const std::string hello_check = "[[check]]\nname = 'hello'\nexpect = 'hello'\n";
    const std::string hello_lab = "submit = 'a.c'\n" + hello_check;
};

}  // namespace cutaway::grade
