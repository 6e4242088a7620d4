// Finds out whose work each path on the command line is.
#pragma once

#include <optional>
#include <string>

#include "grade/assignment.h"

namespace cutaway::grade {

struct Student {
    std::string name;
    std::filesystem::path path;
    Words companions;  // other loose files that seem to be the same student's
};

// The paths that earlier runs graded, by student.
using Roster = std::map<std::string, std::filesystem::path>;

// A path on the roster keeps its name. Throws an Error if two paths cannot be told apart.
std::vector<Student> name_students(const Assignment& assignment, const Words& paths, const Roster& roster = {});

// Absolute, and without "." or a slash at the end.
std::filesystem::path normal_form(const std::filesystem::path& path);

// For twice.c: Twice.c, "twice (1).c", twice-2.c, "twice - Copy.c", twice.c.txt and the like.
bool is_copy_of(const std::string& name, const std::string& wanted);

// As is_copy_of(), but a student's name and number may come first, as in ada_101_9001_twice-1.c.
bool is_near_name(const std::string& name, const std::string& wanted);

// Whether the name shows by itself that it was changed, so that an #include or a Makefile may not find the file.
bool looks_renamed(const std::string& name);

// Canvas and Moodle can hand out a class as loose files. This is the part of such a name that stands for the student.
std::optional<std::string> owner_in_download(const std::string& name);

struct Submission {
    Files files;         // under the names that the assignment asks for
    std::string note;    // which of them were found under another name
    std::string doubt;   // why a file that turns out to be missing may be there after all; empty if it cannot be
    std::string rivals;  // why a file that was taken may be the wrong one; likewise
};

// Throws an Error if the submission cannot be read, is too large, or leaves open which file is meant.
Submission read_submission(const Assignment& assignment, const Student& student);

}  // namespace cutaway::grade
