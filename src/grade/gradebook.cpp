#include "grade/gradebook.h"

#include "base/error.h"
#include "base/language.h"
#include "base/messages.h"
#include "base/stop_signals.h"

namespace cutaway::grade {

Gradebook::Gradebook(const Assignment& assignment, const std::string& tools, ResultsFolder& folder,
                     std::vector<Student> students)
    : assignment_(assignment),
      rules_key_(key_of(assignment.sources, tools)),
      folder_(folder),
      students_(std::move(students)),
      doubts_(students_.size()),
      is_taken_(students_.size()),
      evidence_(folder.evidence_under(rules_key_)) {
    for (const Student& student : students_) {
        rows_.push_back({student.name});
    }
}

std::optional<Gradebook::Task> Gradebook::take_task() {
    const std::lock_guard lock(mutex_);
    while (next_student_ < students_.size() && !is_interrupted()) {
        const size_t student = next_student_++;
        if (is_taken_[student]) continue;
        is_taken_[student] = true;
        Submission submission;
        try {
            submission = read_submission(assignment_, students_[student]);
        } catch (const std::exception& error) {
            publish(student, undecided_grade(assignment_, error.what()));
            continue;
        }
        rows_[student].files_note = submission.note;
        doubts_[student] = {.doubt = submission.doubt, .rivals = submission.rivals};

        const Key key = key_of(submission.files, rules_key_ + language_option());
        Work& work = works_[key];
        work.students.push_back(student);
        if (work.is_settled) publish(student, *work.grade);
        if (work.students.size() > 1) continue;

        work.is_complete = missing_files(assignment_, submission.files).empty();
        const std::optional<Record> saved = folder_.find_saved(key);
        if (!saved || saved->grade.checks.size() != assignment_.checks.size()) return Task{key, submission.files};
        reused_++;
        take_grade(work, saved->grade);
        work.is_settled = true;
        publish(student, saved->grade);
    }
    return std::nullopt;
}

void Gradebook::enter(const Record& record) {
    const std::lock_guard lock(mutex_);
    const auto found = works_.find(record.key);
    if (found == works_.end() || found->second.grade || record.grade.checks.size() != assignment_.checks.size()) return;
    Work& work = found->second;
    take_grade(work, record.grade);
    if (!waits_for_class(work)) finish(record.key, work, Certain::Yes);
}

void Gradebook::take_back_tasks() {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, work] : works_) {
        for (const size_t student : work.students) {
            is_taken_[student] = work.grade.has_value();
        }
    }
    std::erase_if(works_, [](const auto& entry) { return !entry.second.grade; });
    next_student_ = 0;
}

bool Gradebook::waits_for_class(const Work& work) const {
    for (size_t index = 0; index < assignment_.checks.size(); index++) {
        if (work.is_complete && evidence_.is_open(*work.grade, index)) return true;
    }
    return false;
}

void Gradebook::take_grade(Work& work, const Grade& grade) {
    work.grade = grade;
    evidence_.add(students_[work.students[0]].name, grade, work.is_complete);
}

void Gradebook::settle() {
    const std::lock_guard lock(mutex_);
    for (auto& entry : works_) {
        Work& work = entry.second;
        if (!work.grade || work.is_settled) continue;
        const Certain certain = waits_for_class(work) ? Certain::No : Certain::Yes;
        doubt_checks(*work.grade, tr("Nobody got past this, so the assignment may be at fault."),
                     [&](size_t index) { return evidence_.blames_assignment(*work.grade, index); });
        finish(entry.first, work, certain);
    }
}

// Only a grade that is final for all its students is saved. The next run tries any other again.
void Gradebook::finish(const Key& key, Work& work, Certain certain) {
    work.is_settled = true;
    bool is_final = certain == Certain::Yes;
    for (const size_t student : work.students) {
        publish(student, *work.grade);
        is_final &= !rows_[student].grade->needs_review();
    }
    try {
        if (is_final) folder_.save({key, *work.grade});
    } catch (const Error& error) {
        for (const size_t student : work.students) {
            rows_[student].grade = undecided_grade(assignment_, error.what());
        }
    }
}

void Gradebook::publish(size_t student, Grade grade) {
    const Submission& doubts = doubts_[student];
    if (!doubts.doubt.empty()) {
        doubt_checks(grade, doubts.doubt, [&](size_t index) { return grade.checks[index].has_obstacle(); });
    }
    if (!doubts.rivals.empty()) {
        doubt_checks(grade, doubts.rivals, [&](size_t index) { return grade.checks[index].verdict == Verdict::Found; });
    }
    Row& row = rows_[student];
    row.grade = std::move(grade);
    finished_++;
    try {
        folder_.write_feedback(
            row.name, {to_feedback(assignment_, row), to_gradescope(assignment_, row), to_autolab(assignment_, row)});
    } catch (const Error& error) {
        row.grade = undecided_grade(assignment_, error.what());
    }
}

void Gradebook::write_class_list() {
    const std::lock_guard lock(mutex_);
    for (const Student& student : students_) {
        folder_.enrol(student, rules_key_);
    }
    Words current;
    for (const auto& [name, path] : folder_.roster()) {
        if (folder_.graded_under(name) == rules_key_) current.push_back(name);
    }
    folder_.write_class_list(to_csv(assignment_, rows_, folder_.earlier_class_list(), current));
    folder_.write_ledger(ResultsFolder::Run::Finished);
}

size_t Gradebook::finished() const {
    const std::lock_guard lock(mutex_);
    return finished_;
}

}  // namespace cutaway::grade
