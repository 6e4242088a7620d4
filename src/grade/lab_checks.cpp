// The scores of the Malloc, Cache and Architecture Labs, from the commands that compute them.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "grade/build.h"
#include "grade/checks.h"

namespace cutaway::grade {
namespace {

using Kind = Check::Kind;

constexpr int wrong_solution = 1;
constexpr int bad_input = 2;

// The command could not read or compile something. That is the student's fault only if it is the student's file.
[[noreturn]] void explain_refusal(Workbench& bench, const Check& check, const ToolResult& result) {
    const std::string errors = bench.without_folder(result.errors);
    const std::string details = excerpt(from_first_error(errors));
    const auto is_named = [&](const std::string& name) { return errors.find(name + ':') != std::string::npos; };
    const auto is_students = [&](const std::string& name) { return bench.assignment().takes(name) && is_named(name); };
    const bool names_work = is_named(check.file) || std::ranges::any_of(bench.file_names(), is_students) ||
                            std::ranges::any_of(bench.assignment().submitted, is_named);
    if (met_trouble(result) || !names_work) throw Undecided{tr("The check could not be carried out:") + '\n' + details};

    const bool compiles = check.kind == Kind::Heap || check.kind == Kind::Transpose;
    const bool has_build_error = !find_build_errors(errors).empty();
    const Obstacle obstacle = has_build_error ? obstacle_in(bench.assignment(), errors) : Obstacle{};
    if (compiles && (!has_build_error || !obstacle.cause.empty())) require_working_compiler(bench);
    throw Failed{tr("It is not correct:") + '\n' + details, obstacle};
}

Json require_success(Workbench& bench, const Check& check) {
    ToolResult result = run_lab_tool(bench, check);
    // A compiler that is killed leaves no message, so a refusal without one must at least happen twice.
    if (result.status == bad_input && find_build_errors(result.errors).empty()) result = run_lab_tool(bench, check);
    if (result.status == bad_input) explain_refusal(bench, check, result);
    Json report = read_report(result);
    if (result.status == wrong_solution) {
        require_nothing_lacking(report);
        throw Failed{tr("It is not correct:") + '\n' + excerpt(result.output + result.errors)};
    }
    if (result.status != 0) throw Undecided{tr("Cutaway could not run it to its end.")};
    return report;
}

}  // namespace

ToolResult run_lab_tool(Workbench& bench, const Check& check) {
    for (const std::string& design : check.designs()) {
        bench.require_file(design);
    }
    Words arguments = check.options;
    if (check.kind == Kind::Heap) arguments.emplace_back("--allocator");
    arguments.push_back(bench.require_file(check.file));
    switch (check.kind) {
    case Kind::Heap:
        for (const auto& [name, content] : check.traces) {
            arguments.push_back(bench.give(name, content));
        }
        return bench.cutaway({"heap"}, arguments, Workbench::Compiles::Yes);
    case Kind::Transpose:
        arguments.insert(arguments.begin(), {"-M", std::to_string(check.columns), "-N", std::to_string(check.rows)});
        return bench.cutaway({"cache", "transpose"}, arguments, Workbench::Compiles::Yes);
    case Kind::Ncopy: return bench.cutaway({"y86", "ncopy"}, arguments);
    case Kind::Hcl: return bench.cutaway({"y86", "verify"}, arguments);
    default: bug("this kind of check is no lab");
    }
}

Mark check_heap(Workbench& bench, const Check& check) {
    const Json report = require_success(bench, check);
    if (check.measure == "correctness") return {};
    const double utilisation = report.at("utilisation");
    const std::string finding = tr("Its mean utilisation is {:.3f}.", utilisation);
    if (check.measure == "utilisation") return mark_on(check.scale, utilisation, finding, true);
    const double score = report.at("score");
    const double out_of = report.at("points").at("out_of");
    return {out_of > 0 ? score / out_of : 1, tr("It scores {:.1f} of {:g}.", score, out_of) + ' ' + finding};
}

Mark check_transpose(Workbench& bench, const Check& check) {
    const Json report = require_success(bench, check);
    const u64 misses = report.at("trials").at(report.at("function").get<size_t>()).at("counts").at("misses");
    return mark_on(check.scale, static_cast<double>(misses), tr("It misses {} times.", format_count(misses)));
}

Mark check_ncopy(Workbench& bench, const Check& check) {
    const double cycles = require_success(bench, check).at("average_cpe");
    return mark_on(check.scale, cycles, tr("It takes {:.2f} cycles per element.", cycles));
}

Mark check_hcl(Workbench& bench, const Check& check) {
    require_success(bench, check);
    return {};
}

}  // namespace cutaway::grade
