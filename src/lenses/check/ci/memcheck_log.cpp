#include "lenses/check/ci/memcheck_log.h"

#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway::check {
namespace {

// In the order of LeakKind.
constexpr std::array memchecks_leak_names = {"definitely lost", "indirectly lost", "possibly lost", "still reachable"};

std::string memchecks_headline(const Finding& finding) {
    // Memcheck looks for no races, so this one is Helgrind's.
    if (finding.kind == FindingKind::DataRace) {
        return fmt::format("Possible data race during {} of size {} at 0x{:X} by thread #{}",
                           finding.writes ? "write" : "read", finding.size, finding.start.value,
                           number_of(finding.diagnostic.thread));
    }
    const Symptom& symptom = finding.symptom;
    switch (symptom.kind) {
    case Symptom::Kind::Address:
        return fmt::format("Invalid {} of size {}", finding.writes ? "write" : "read", std::max<u64>(finding.size, 1));
    case Symptom::Kind::Value: return fmt::format("Use of uninitialised value of size {}", symptom.size);
    case Symptom::Kind::Condition: return "Conditional jump or move depends on uninitialised value(s)";
    case Symptom::Kind::Parameter:
        return fmt::format("Syscall param {} {} {} byte(s)", name_parameter(symptom),
                           symptom.size != 0 ? "points to" : "contains",
                           finding.kind == FindingKind::Uninitialised ? "uninitialised" : "unaddressable");
    case Symptom::Kind::Free:
        return finding.kind == FindingKind::MismatchedFree ? "Mismatched free() / delete / delete []"
                                                           : "Invalid free() / delete / delete[] / realloc()";
    case Symptom::Kind::Jump: return "Jump to the invalid address stated on the next line";
    case Symptom::Kind::Overlap: return fmt::format("Source and destination overlap in {}", symptom.routine);
    case Symptom::Kind::FishyValue:
        return fmt::format("Argument 'size' of function {} has a fishy value", symptom.routine);
    default: return fmt::format("Undefined behaviour: {}", name_of(finding.kind));
    }
}

std::string show_bytes_in_blocks(BlockCount count) {
    return fmt::format("{} bytes in {} blocks", format_count(count.bytes), format_count(count.blocks));
}

// One process's part of the log.
class ProcessLog {
public:
    ProcessLog(const CheckReport& report, const MemcheckLogOptions& options, Pid process, const ProcessTally& tally)
        : report_(report),
          options_(options),
          process_(process),
          tally_(tally),
          errors_(tally.errors),
          contexts_(tally.contexts.size()) {}

    u64 errors() const { return errors_; }

    // The notes come last but for the summary of errors, which scripts take from the last line.
    std::string write(const std::string& extra, const Words& notes) {
        if (!options_.is_quiet && tally_.was_started) {
            add("Memcheck's report, made by Cutaway\nCommand: {}\n\n", printable(tally_.command));
        }
        add_errors();
        text_ += extra;
        if (tally_.loss_records) add_heap(*tally_.loss_records);
        for (const std::string& note : notes) {
            text_ += show_paragraph(tr("note:"), note, width) + '\n';
        }
        if (options_.lists_suppressions) add_used_suppressions();
        if (!options_.is_quiet || options_.lists_suppressions) add_error_summary();
        return with_process_prefix(process_, text_);
    }

private:
    static constexpr size_t width = 100;

    template <typename... Arguments>
    void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    }

    void add_stack(const Backtrace& backtrace) {
        const char* word = "at";
        for (const StackFrame& frame :
             std::span(backtrace.frames).first(std::min(backtrace.frames.size(), options_.most_callers))) {
            const std::string place = frame.source.file.empty() ? "in " + frame.binary : frame.source.file_and_line();
            add("   {} 0x{:X}: {} ({})\n", std::exchange(word, "by"), frame.address.value, printable(frame.function),
                printable(place));
            if (frame.function == "main") break;
        }
    }

    // The stack has just been shown, so the explanation keeps only the frame whose line it quotes.
    void add_explanation(Diagnostic told) {
        const StackFrame* users = told.backtrace.users_frame();
        told.backtrace.frames = users != nullptr ? std::vector{*users} : std::vector<StackFrame>{};
        const std::string explanation = render(told, {Style(), width});
        for (const std::string_view line : split_lines(explanation)) {
            add(" {}\n", line);
        }
        add("\n");
    }

    void add_error(const std::string& headline, const Diagnostic& told) {
        add("{}\n", headline);
        add_stack(told.backtrace);
        add_explanation(told);
    }

    void add_errors() {
        bool has_shown_error = false;
        for (const Finding& finding : report_.findings) {
            if (finding.diagnostic.process != process_) continue;
            add_error(memchecks_headline(finding), with_other_lines(finding));
            has_shown_error = true;
            const bool freed_nothing =
                finding.kind == FindingKind::DoubleFree || finding.kind == FindingKind::InvalidFree;
            if (freed_nothing) bad_frees_ += finding.diagnostic.count;
        }
        if (errors_ > 0 && !has_shown_error) {
            add("{}\n\n", tr("The errors of this process are shown for another that met them first, or are left out."));
        }
        if (process_ == first_pid && report_.exit && report_.exit->signal != 0) {
            const int signal = report_.exit->signal;
            add("Process terminating with default action of signal {} ({})\n\n", signal, signal_name(signal));
        }
        for (const Diagnostic& warning : report_.warnings) {
            if (warning.process == process_) add("{}\n", render_as_warning(warning, {Style(), width}));
        }
        if (process_ != first_pid) return;
        for (const Diagnostic& diagnostic : report_.diagnostics) {
            add("{}\n", render(diagnostic, {Style(), width}));
        }
    }

    void add_heap(std::vector<LossRecord> records) {
        BlockCount in_use;
        for (const LossRecord& record : records) {
            in_use += record.blocks;
        }
        if (!options_.is_quiet) add_heap_summary(in_use);
        if (options_.leaks == MemcheckLogOptions::Leaks::No) return;
        if (options_.leaks == MemcheckLogOptions::Leaks::Full) add_loss_records(records);
        if (options_.is_quiet) return;

        const auto hides_blocks = [](const Gap& gap) { return gap.is_decisive && gap.subject != "run"; };
        if (in_use.blocks > 0) {
            add_leak_summary(records);
        } else if (std::ranges::none_of(report_.coverage.gaps, hides_blocks)) {
            add("All heap blocks were freed -- no leaks are possible\n\n");
        }
    }

    // Every block that is not in use was freed, by the program or as Valgrind would have the libraries do.
    void add_heap_summary(BlockCount in_use) {
        const u64 allocations = std::max(tally_.requested.blocks, in_use.blocks);
        add("HEAP SUMMARY:\n    in use at exit: {}\n", show_bytes_in_blocks(in_use));
        add("  total heap usage: {} allocs, {} frees, {} bytes allocated\n\n", format_count(allocations),
            format_count(allocations - in_use.blocks + bad_frees_),
            format_count(std::max(tally_.requested.bytes, in_use.bytes)));
    }

    // The largest comes last, where it is seen first.
    void add_loss_records(std::vector<LossRecord>& records) {
        std::ranges::stable_sort(records, {},
                                 [](const LossRecord& record) { return record.blocks.bytes + record.indirect_bytes; });
        for (size_t index = 0; index < records.size(); index++) {
            const LossRecord& record = records[index];
            if (!record.is_suppressed && options_.leak_errors.contains(record.kind)) {
                errors_++;
                contexts_++;
            }
            if (!record.story) continue;
            std::string bytes = format_count(record.blocks.bytes + record.indirect_bytes);
            if (record.indirect_bytes > 0) {
                bytes += fmt::format(" ({} direct, {} indirect)", format_count(record.blocks.bytes),
                                     format_count(record.indirect_bytes));
            }
            add_error(
                fmt::format("{} bytes in {} blocks are {} in loss record {} of {}", bytes,
                            format_count(record.blocks.blocks), memchecks_leak_names[static_cast<size_t>(record.kind)],
                            format_count(index + 1), format_count(records.size())),
                *record.story);
        }
    }

    void add_leak_summary(const std::vector<LossRecord>& records) {
        std::array<BlockCount, every_leak_kind.size()> totals;
        BlockCount suppressed;
        for (const LossRecord& record : records) {
            (record.is_suppressed ? suppressed : totals[static_cast<size_t>(record.kind)]) += record.blocks;
        }
        add("LEAK SUMMARY:\n");
        for (size_t kind = 0; kind < totals.size(); kind++) {
            add("{:>18}: {}\n", memchecks_leak_names[kind], show_bytes_in_blocks(totals[kind]));
        }
        add("{:>18}: {}\n", "suppressed", show_bytes_in_blocks(suppressed));
        const auto is_unlisted = [](const LossRecord& record) { return !record.is_suppressed && !record.story; };
        if (std::ranges::any_of(records, is_unlisted)) {
            add("{}\n", tr("With --leak-check=full --show-leak-kinds=all, each of these is listed."));
        }
        add("\n");
    }

    void add_used_suppressions() {
        for (const auto& [index, count] : tally_.suppressed) {
            const UsedSuppression& used = report_.used_suppressions.at(index);
            add("used_suppression: {:6} {} {}:{}\n", count, printable(used.name), printable(used.file), used.line);
        }
    }

    void add_error_summary() {
        const u64 suppressed = sum_of(tally_.suppressed, [](const auto& row) { return row.second; });
        add("ERROR SUMMARY: {} errors from {} contexts (suppressed: {} from {})\n", errors_, contexts_, suppressed,
            tally_.suppressed.size());
    }

    const CheckReport& report_;
    const MemcheckLogOptions& options_;
    Pid process_;
    const ProcessTally& tally_;
    u64 errors_;
    u64 contexts_;
    u64 bad_frees_ = 0;  // Memcheck counts them among the frees
    std::string text_;
};

// What was not checked. Even a quiet log has what makes its silence meaningless.
Words notes_on_run(const CheckReport& report, const MemcheckLogOptions& options) {
    Words notes;
    if (report.findings_left_out > 0) notes.push_back(tr("Only the first {} are shown.", report.findings.size()));
    for (const Gap& gap : report.coverage.gaps) {
        const bool was_asked_for = report.stopped_at_finding && gap.subject == "run";
        if (!was_asked_for && (gap.is_decisive || !options.is_quiet)) notes.push_back(gap.explanation);
    }
    const auto is_ignored = [](const auto& row) { return row.second.is_ignored; };
    const auto ignored = std::ranges::find_if(report.tallies, is_ignored);
    if (ignored != report.tallies.end() && (ignored->first == first_pid || !options.is_quiet)) {
        constexpr size_t longest_command = 60;
        notes.push_back(tr("Programs that exec started, such as '{}', were not checked. See --trace-children.",
                           fit(ignored->second.command, longest_command)));
    }
    return notes;
}

}  // namespace

std::string with_process_prefix(Pid process, std::string_view lines) {
    const auto prefixed = [&](std::string_view line) { return fmt::format("=={}== {}\n", number_of(process), line); };
    return concatenated(split_lines(lines), prefixed);
}

// The first process comes last, as it mostly does under Valgrind, where each one writes its summaries when it ends.
MemcheckLog write_memcheck_log(const CheckReport& report, const MemcheckLogOptions& options, const ExtraLines& extra) {
    MemcheckLog log;
    Words notes = notes_on_run(report, options);
    const auto write_part = [&](Pid process, const ProcessTally& tally, const Words& its_notes) {
        ProcessLog part(report, options, process, tally);
        std::string text = part.write(extra.contains(process) ? extra.at(process) : "", its_notes);
        return MemcheckLog{std::move(text), part.errors()};
    };
    const auto append = [&](const MemcheckLog& part) {
        log.text += part.text;
        log.errors += part.errors;
    };
    u64 silenced_errors = 0;
    for (const auto& [process, tally] : report.tallies) {
        if (process == first_pid || ((tally.is_ignored || tally.borrows_memory) && tally.errors == 0)) continue;
        const bool has_gap = !tally.loss_records && !tally.is_ignored && !options.is_quiet;
        const MemcheckLog part =
            write_part(process, tally, has_gap ? Words{tr("This process was not searched for leaks.")} : Words{});
        if (options.silences_children && !tally.was_started) {
            silenced_errors += part.errors;
        } else {
            append(part);
        }
    }
    if (silenced_errors > 0 && !options.is_quiet) {
        notes.push_back(tr("Forked children had errors, which --child-silent-after-fork leaves out."));
    }
    append(write_part(first_pid, report.tallies.at(first_pid), notes));
    return log;
}

}  // namespace cutaway::check
