// Writes every instruction fetch and data access as valgrind's lackey does, which is what the Cache Lab reads.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/output_file.h"
#include "lenses/logs/instruction_log.h"

namespace cutaway {

class TraceLens : public Observer, public LogReader {
public:
    // Both throw an Error if the file cannot be written.
    explicit TraceLens(const std::string& path);
    void finish();

    bool wants_stop() const override { return failure_.has_value(); }

    bool wants_logged(const LoggedInstruction& instruction) override;
    void on_log(std::span<const LogEntry> entries) override;

private:
    void add(std::string_view kind, VirtAddr address, unsigned size);
    void flush();

    OutputFile file_;
    std::vector<VirtAddr> addresses_;  // by instruction number
    std::string pending_;
    std::optional<Error> failure_;  // it cannot be thrown through compiled code
};

}  // namespace cutaway
