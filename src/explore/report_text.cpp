#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "explore/report.h"
#include "inspect/start_up.h"

namespace cutaway::explore {
namespace {

constexpr size_t most_listed_outputs = 200;
constexpr size_t most_summarised_outputs = 12;
constexpr size_t most_listed_parts = 24;
constexpr size_t most_listed_races = 10;

std::string describe(const ExitStatus& exit) {
    return exit.signal != 0 ? tr("killed by {}", signal_name(exit.signal)) : tr("exit status {}", exit.code);
}

std::string describe_need_of_buffer(const Witness& witness) {
    if (!witness.fences) return tr("This needs a store buffer.");
    if (witness.fences->empty()) {
        return tr(
            "This needs an instruction that reads and writes without a lock prefix, so no fence forbids it. "
            "Make that update atomic.");
    }
    const auto describe_store = [](const StackFrame& store) {
        if (!store.source.file.empty()) return store.source.file_and_line();
        return tr("{} in {}", format_hex(store.address.value), printable(store.function));
    };
    return tr_plural(
        "This needs a store buffer. An mfence after the store at {} forbids it, as a second search showed.",
        "This needs a store buffer. An mfence after each of the stores at {} forbids it, as a second search showed.",
        witness.fences->size(), join(transformed(*witness.fences, describe_store), ", "));
}

class Writer {
public:
    Writer(const Exploration& result, const ReportOptions& options) : result_(result), options_(options) {}

    std::string write() {
        if (result_.has_never_started()) {
            text_ +=
                style_.warning(tr("{} never started, so nothing was searched.", printable(result_.program))) + '\n';
            return text_ + show_last_errors(result_.failed_starts[0].witness.errors, "  ", options_.text);
        }
        if (result_.wanted) {
            write_answer();
        } else {
            write_outputs();
            write_exits();
        }
        for (const auto* problems : {&result_.crashes, &result_.hangs}) {
            for (const Problem& problem : *problems) {
                write_problem(problem.diagnostics, problem.witness);
            }
        }
        for (const FoundRace& found :
             std::span(result_.races).first(std::min(result_.races.size(), most_listed_races))) {
            write_problem({found.race.diagnostic}, found.witness);
        }
        for (const Problem& warning : result_.warnings) {
            text_ += '\n' + render_as_warning(warning.diagnostics[0], options_.text);
        }
        for (const FailedStart& failure : result_.failed_starts) {
            text_ += '\n' + style_.warning(describe_failed_start(failure.program)) + '\n';
            text_ += show_last_errors(failure.witness.errors, "  ", options_.text);
        }
        write_verdict();
        return text_;
    }

private:
    void write_answer() {
        const std::string text = quote_output(*result_.wanted, width_);
        if (!result_.outputs.empty()) {
            text_ += style_.good(tr("yes: {} can print {}", printable(result_.program), text)) + '\n';
            return write_witness(result_.outputs[0].witness);
        }
        text_ += style_.bold(result_.has_all_outputs() ? tr("no: {} cannot print {}", printable(result_.program), text)
                                                       : tr("unknown: no schedule that was tried makes {} print {}",
                                                            printable(result_.program), text));
        text_ += '\n';
    }

    void write_outputs() {
        const size_t count = result_.outputs.size();
        const std::string program = printable(result_.program);
        const std::string heading =
            count == 0 ? (result_.is_complete() ? tr("No run of {} ends.", program)
                                                : tr("No run of {} was seen to end.", program))
            : result_.has_all_outputs()
                ? tr_plural("{0} has only one possible output:", "{0} has {1} possible outputs:", count, program,
                            format_count(count))
                : tr_plural("{0} has at least this output:", "{0} has at least these {1} outputs:", count, program,
                            format_count(count));
        text_ += style_.bold(heading) + '\n';

        const auto listed = std::span(result_.outputs).first(std::min(count, most_listed_outputs));
        const bool is_brief = count > most_summarised_outputs && !options_.tells_outputs;
        Table table({{}, {}, {}});
        for (const Ending& output : listed) {
            const Witness& witness = output.witness;
            const std::string quoted = quote_output(witness.printed, 4 * width_);
            if (is_brief) {
                table.add_row(
                    {quoted, style_.faint(witness.schedule), witness.needs_buffer ? tr("needs a store buffer") : ""});
                continue;
            }
            text_ += "\n  " + quoted + '\n';
            if (options_.tells_outputs) write_parts(witness.story);
            for (const std::string& sentence : count > 1 ? witness.story.summary : std::vector<std::string>()) {
                text_ += show_paragraph("    " + style_.note(tr("when:")), sentence, width_);
            }
            write_need_of_buffer(witness, "    ");
            text_ += "    " + style_.faint("--schedule " + witness.schedule) + '\n';
        }
        if (is_brief) text_ += '\n' + table.render(style_);
        if (count > listed.size())
            text_ += "  " + tr("… and {} more, which --json lists", format_count(count - listed.size())) + '\n';
    }

    void write_exits() {
        if (result_.exits.empty()) return;
        // A program that only complains of its arguments or its input has a very small search.
        if (const Ending& only = result_.exits[0]; result_.exits.size() == 1) {
            if (only.exit.code == 0) return;
            text_ += '\n' + style_.bold(tr("Each run that was seen to end has exit status {}.", only.exit.code)) + '\n';
            text_ += show_last_errors(only.witness.errors, "  ", options_.text);
            return;
        }
        Table table({{}, {}});
        for (const Ending& ending : result_.exits) {
            table.add_row({describe(ending.exit), style_.faint("--schedule " + ending.witness.schedule)});
        }
        text_ += '\n' + style_.bold(tr("The first process can end in {} ways:", result_.exits.size())) + '\n';
        text_ += table.render(style_);
    }

    void write_parts(const Story& story) {
        Table table({{"", Align::Right}, {}, {}});
        for (size_t index = 0; index < story.parts.size(); index++) {
            const Story::Part& part = story.parts[index];
            if (index + most_listed_parts < story.parts.size()) continue;
            const std::string actions = part.actions.empty() ? tr("runs on") : join(part.actions, "; ");
            table.add_row({style_.faint(std::to_string(index + 1)), part.who, printable(actions)});
        }
        if (!story.parts.empty()) text_ += table.render(style_, "    ");
    }

    void write_need_of_buffer(const Witness& witness, const std::string& indent) {
        if (witness.needs_buffer)
            text_ += show_paragraph(indent + style_.note(tr("note:")), describe_need_of_buffer(witness), width_);
    }

    void write_witness(const Witness& witness) {
        for (const std::string& sentence : witness.story.summary) {
            text_ += show_paragraph("  " + style_.note(tr("when:")), sentence, width_);
        }
        write_need_of_buffer(witness, "  ");
        write_parts(witness.story);
        text_ += fmt::format("  {} cutaway run --schedule {} {}\n", style_.note(tr("replay:")), witness.schedule,
                             options_.replayed);
    }

    void write_problem(const std::vector<Diagnostic>& diagnostics, const Witness& witness) {
        text_ += '\n' + render(diagnostics, options_.text);
        write_witness(witness);
    }

    void write_verdict() {
        text_ += '\n';
        if (result_.verdict() == Verdict::Found) {
            text_ += style_.bad(tr("Crashes: {}. Hangs: {}. Data races: {}.", result_.crashes.size(),
                                   result_.hangs.size(), result_.races.size())) +
                     '\n';
        } else if (result_.verdict() == Verdict::NoneFound && !result_.wanted) {
            text_ += style_.good(result_.coverage().gaps.empty()
                                     ? tr("No schedule crashes, hangs or has a data race.")
                                     : tr("No crash, hang or data race was found, but some things were not checked.")) +
                     '\n';
        }
        if (!result_.cuts.empty())
            text_ += style_.warning(tr("The search was cut short, so there may be more.")) + '\n';
        const std::string coverage = join(describe_coverage(result_), " ");
        text_ += show_paragraph(style_.note(tr("note:")), coverage, width_);
    }

    const Exploration& result_;
    const ReportOptions& options_;
    const Style& style_ = options_.text.style;
    size_t width_ = options_.text.width;
    std::string text_;
};

}  // namespace

std::string render(const Exploration& result, const ReportOptions& options) {
    return Writer(result, options).write();
}

}  // namespace cutaway::explore
