#include "grade/results_folder.h"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/system_errors.h"

namespace cutaway::grade {
namespace {

constexpr u64 largest_result = 256 << 20;
constexpr const char* ledger = ".ledger.json";
constexpr const char* class_list = "grades.csv";
constexpr const char* aside = "replaced";
constexpr std::array subfolders = {"feedback", "gradescope", "autolab", "saved"};

bool is_own_name(const std::string& name) {
    return name == ledger || name == class_list || name == aside || std::ranges::count(subfolders, name) != 0;
}

bool is_there(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(path, ignored));
}

std::array<std::string, 3> files_of(const std::string& student) {
    constexpr size_t longest = 200;
    const std::string name = student.size() <= longest ? student : student.substr(0, longest) + key_of({}, student);
    return {"feedback/" + name + ".txt", "gradescope/" + name + ".json", "autolab/" + name + ".txt"};
}

Key hash_of(const std::string& content) {
    return key_of({}, content);
}

}  // namespace

bool holds_results(const fs::path& folder) {
    return std::ranges::all_of(subfolders, [&](const char* name) { return is_there(folder / name); }) ||
           is_there(folder / ledger);
}

Words without_results(Words paths, const fs::path& folder) {
    const bool is_in_use = holds_results(folder);
    const bool is_alone = paths.size() == 1;
    std::erase_if(paths, [&](const std::string& given) {
        const fs::path path = normal_form(given);
        std::error_code ignored;
        const bool is_folder = fs::equivalent(path, folder, ignored);
        const bool is_part = is_own_name(path.filename()) && fs::equivalent(path.parent_path(), folder, ignored);
        if (!is_folder && !is_part) return false;
        if (is_in_use && !is_alone) return true;
        throw Error(
            tr("{}: the results would go into this submission. Name another folder for --out.", printable(given)));
    });
    return paths;
}

ResultsFolder::ResultsFolder(fs::path path, const std::string& assignment_name)
    : path_(std::move(path)), assignment_name_(printable(assignment_name)) {
    if (path_.empty()) path_ = ".";
    if (is_there(path_ / ledger)) read_ledger();
}

// A ledger that is damaged counts as none, which loses nothing: every file then counts as a person's.
void ResultsFolder::read_ledger() {
    try {
        const nlohmann::json json = nlohmann::json::parse(read_file(path_ / ledger, largest_result));
        is_for_another_assignment_ = json.at("assignment") != assignment_name_;
        if (is_for_another_assignment_) return;
        for (const auto& student : json.at("students").items()) {
            students_[student.key()] = {to_bytes(student.value().at("path").get<std::string>()),
                                        student.value().at("key")};
        }
        is_ledger_behind_ = !json.at("finished");
        written_ = json.at("written").get<std::map<std::string, Key>>();
        const nlohmann::json& evidence = json.at("evidence");
        evidence.at("passed").get_to(evidence_.passed);
        evidence.at("meetings").get_to(evidence_.meetings);
        evidence_key_ = evidence.at("key");
    } catch (const nlohmann::json::exception&) {
        students_.clear();
    }
}

void ResultsFolder::write_ledger(Run run) const {
    nlohmann::json students = nlohmann::json::object();
    for (const auto& [name, entry] : students_) {
        students[name] = {{"path", to_characters(entry.path.native())}, {"key", entry.key}};
    }
    const nlohmann::json evidence = {
        {"key", evidence_key_}, {"passed", evidence_.passed}, {"meetings", evidence_.meetings}};
    const nlohmann::json json = {{"format", 1},          {"assignment", assignment_name_},
                                 {"students", students}, {"written", written_},
                                 {"evidence", evidence}, {"finished", run == Run::Finished}};
    write_file(path_ / ledger, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

void ResultsFolder::prepare(const std::vector<Student>& students) const {
    Words names = {class_list};
    for (const Student& student : students) {
        std::ranges::copy(files_of(student.name), std::back_inserter(names));
    }
    const auto taken = std::ranges::find_if(names, [&](const std::string& name) { return is_there(path_ / name); });
    if (taken != names.end() && !holds_results(path_)) {
        throw Error(tr("{}: Cutaway did not write it, so it was not replaced. Name another folder for --out.",
                       printable((path_ / *taken).string())));
    }
    for (const char* name : subfolders) {
        make_folder(path_ / name);
    }
    try {
        if (!is_for_another_assignment_) write_ledger(Run::UnderWay);
    } catch (const Error&) {
        return;  // each student's result will say what is wrong with the folder
    }
}

Roster ResultsFolder::roster() const {
    Roster roster;
    const fs::path folder = normal_form(path_);
    for (const auto& [name, entry] : students_) {
        roster[name] = normal_form(folder / entry.path);
    }
    return roster;
}

Key ResultsFolder::graded_under(const std::string& student) const {
    const auto found = students_.find(student);
    return found == students_.end() ? "" : found->second.key;
}

void ResultsFolder::enrol(const Student& student, const Key& key) {
    students_[student.name] = {normal_form(student.path).lexically_relative(normal_form(path_)), key};
}

ClassEvidence& ResultsFolder::evidence_under(const Key& key) {
    if (std::exchange(evidence_key_, key) != key) evidence_ = {};
    return evidence_;
}

std::optional<Record> ResultsFolder::find_saved(const Key& key) const {
    try {
        return parse_record(read_file(path_ / "saved" / key, largest_result));
    } catch (const Error&) {
        return std::nullopt;
    }
}

void ResultsFolder::save(const Record& record) const {
    write_file(path_ / "saved" / record.key, to_line(record));
}

void ResultsFolder::write_feedback(const std::string& student, const Feedback& feedback) {
    const auto [text, gradescope, autolab] = files_of(student);
    replace(text, feedback.text);
    replace(gradescope, feedback.gradescope);
    replace(autolab, feedback.autolab);
}

fs::path ResultsFolder::class_list_path() const {
    return path_ / class_list;
}

std::string ResultsFolder::earlier_class_list() const {
    if (is_for_another_assignment_ || !is_there(class_list_path())) return "";
    return read_file(class_list_path(), largest_result);
}

void ResultsFolder::write_class_list(const std::string& csv) {
    replace(class_list, csv);
}

// A person's edits stay in place for as long as the result that they edited is unchanged.
void ResultsFolder::replace(const std::string& name, const std::string& content) {
    const fs::path path = path_ / name;
    const Key hash = hash_of(content);
    if (is_there(path)) {
        if (written_[name] == hash && !is_ledger_behind_) return;
        std::error_code failure;
        const bool is_readable = fs::is_regular_file(path, failure) && fs::file_size(path, failure) <= largest_result;
        const Key present = is_readable ? hash_of(read_file(path, largest_result)) : "unknown";
        if (present != hash && present != written_[name]) move_aside(name);
    }
    write_file(path, content);
    written_[name] = hash;
}

void ResultsFolder::move_aside(const std::string& name) {
    for (int number = 1; !set_aside_; number++) {
        const fs::path folder = path_ / aside / std::to_string(number);
        if (!is_there(folder)) set_aside_ = folder;
    }
    const fs::path place = *set_aside_ / name;
    make_folder(place.parent_path());
    std::error_code failure;
    fs::rename(path_ / name, place, failure);
    if (failure) throw Error(describe_write_failure(printable(place.string()), failure.value()));
}

}  // namespace cutaway::grade
