// The grades of a class. Threads may share it.
//
// A grade is saved as soon as it is certain, under the key of all that it depends on. So a later run does only what is
// new or has changed, and identical submissions are graded once. One that met an obstacle is not certain until the
// rest of the class has shown whether anybody can get past that.
#pragma once

#include <mutex>

#include "grade/reports.h"
#include "grade/results_folder.h"
#include "grade/students.h"

namespace cutaway::grade {

class Gradebook {
public:
    Gradebook(const Assignment& assignment, const std::string& tools, ResultsFolder& folder,
              std::vector<Student> students);

    struct Task {
        Key key;
        Files submission;
    };

    // The next submission that has no grade, saved or under way.
    std::optional<Task> take_task();

    // One that is not of a task under way is ignored.
    void enter(const Record& record);

    // The tasks under way will not be done, and can be taken again.
    void take_back_tasks();

    // For when no task is left. Settles the grades that waited for the rest of the class.
    void settle();

    void write_class_list();

    size_t finished() const;
    size_t reused() const { return reused_; }
    const std::vector<Row>& rows() const { return rows_; }

private:
    // The students who handed in the same files.
    struct Work {
        std::vector<size_t> students;
        bool is_complete = false;  // no file that the assignment names is missing
        std::optional<Grade> grade;
        bool is_settled = false;
    };

    bool waits_for_class(const Work& work) const;
    void take_grade(Work& work, const Grade& grade);
    enum class Certain : bool { No, Yes };
    void finish(const Key& key, Work& work, Certain certain);
    void publish(size_t student, Grade grade);

    const Assignment& assignment_;
    const Key rules_key_;  // of the assignment and the tools
    ResultsFolder& folder_;
    const std::vector<Student> students_;

    mutable std::mutex mutex_;
    std::vector<Row> rows_;
    std::vector<Submission> doubts_;  // by student, and without the files
    std::vector<bool> is_taken_;      // by student
    ClassEvidence& evidence_;
    size_t next_student_ = 0;
    std::map<Key, Work> works_;
    size_t finished_ = 0;
    size_t reused_ = 0;
};

// `earlier` is the file as it stands, perhaps edited by hand. Its rows keep their order, and `rows` replace those of
// the same names. A row that stays is marked "outdated" unless its student is among `current`.
std::string to_csv(const Assignment& assignment, const std::vector<Row>& rows, std::string_view earlier,
                   const Words& current);

}  // namespace cutaway::grade
