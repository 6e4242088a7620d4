#include "lenses/check/ci/sarif.h"

#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"

namespace cutaway::check {
namespace {

constexpr const char* sarif_schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* source_root = "SRCROOT";

std::string describe_rule(FindingKind kind) {
    using enum FindingKind;
    switch (kind) {
    case HeapOverflow: return tr("An access outside a heap block");
    case StackOverflow: return tr("An access outside a local variable");
    case GlobalOverflow: return tr("An access outside a global variable");
    case UseAfterFree: return tr("An access to a block that was freed");
    case UseAfterReturn: return tr("An access to a local variable of a function that has ended");
    case DoubleFree: return tr("A block is freed twice");
    case InvalidFree: return tr("Something other than the start of a block is freed");
    case MismatchedFree: return tr("A block is released in a way that does not fit its allocation");
    case Leak: return tr("A block is never freed");
    case Uninitialised: return tr("A value is used that was never initialised");
    case NullDereference: return tr("An access through a null pointer");
    case ReadOnlyWrite: return tr("A write to memory that can only be read");
    case StackExhaustion: return tr("The stack is used up");
    case WildAccess: return tr("An access to an address where there is no memory");
    case MemberOverflow: return tr("An access outside a member or a row, within its object");
    case ContainerOverflow: return tr("An access past the last element of a container");
    case UseAfterScope: return tr("An access to a variable or temporary whose block has ended");
    case Overlap: return tr("The source and the target of a copy overlap");
    case FormatMismatch: return tr("A format disagrees with its arguments");
    case UndefinedArithmetic: return tr("Arithmetic whose result the language leaves undefined");
    case BadSize: return tr("A size that is negative, or larger than its buffer");
    case DataRace: return tr("Two threads use the same memory, one of them writes, and nothing orders the two");
    }
    return {};
}

// RFC 3986 lets only these characters stand for themselves everywhere in a path.
std::string encode_path(std::string_view path) {
    std::string encoded;
    for (const char letter : path) {
        const bool is_plain = is_word_character(letter) || contains(std::string_view("/-.~"), letter);
        encoded += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<u8>(letter));
    }
    return encoded;
}

Json artifact_at(const std::string& path) {
    if (path.starts_with('/')) return {{"uri", "file://" + encode_path(path)}};
    return {{"uri", encode_path(path.starts_with("./") ? path.substr(2) : path)}, {"uriBaseId", source_root}};
}

// Single braces would mark a place for an argument.
Json sarif_message(std::string text) {
    replace_all(text, "{", "{{");
    replace_all(text, "}", "}}");
    return {{"text", text}};
}

// The compiler counts bytes, and SARIF characters.
size_t column_at(std::string_view line, size_t offset) {
    const auto continues_character = [](u8 byte) { return (byte & 0xc0) == 0x80; };
    return 1 + offset - std::ranges::count_if(line.substr(0, offset), continues_character);
}

Json region_of(const StackFrame& frame) {
    const SourcePlace& source = frame.source;
    Json region = {{"startLine", source.line}};
    if (const auto [start, length] = frame.marked; length > 0) {
        region["startColumn"] = column_at(source.text, start);
        region["endColumn"] = column_at(source.text, start + length);
    } else if (source.column != 0) {
        region["startColumn"] = column_at(source.text, source.column - 1);
    }
    return region;
}

Json location_of(const StackFrame& frame) {
    Json location = Json::object();
    if (!frame.source.file.empty()) {
        location["physicalLocation"]["artifactLocation"] = artifact_at(frame.source.file);
        if (frame.source.line != 0) location["physicalLocation"]["region"] = region_of(frame);
    }
    if (!frame.function.empty()) {
        location["logicalLocations"].push_back({{"fullyQualifiedName", frame.function}, {"kind", "function"}});
    }
    return location;
}

Json stack_of(const Backtrace& backtrace, const std::string& message) {
    Json stack = {{"message", sarif_message(message)}, {"frames", Json::array()}};
    for (const StackFrame& frame : backtrace.frames) {
        stack["frames"].push_back({{"location", location_of(frame)}, {"module", frame.binary}});
    }
    return stack;
}

// A site shows a result only at a file, so without a source that is the program.
Json main_location(const Backtrace& backtrace, const std::string& program) {
    const StackFrame* frame = backtrace.users_frame();
    Json location = frame != nullptr ? location_of(*frame) : Json::object();
    if (!location.contains("physicalLocation")) location["physicalLocation"]["artifactLocation"] = artifact_at(program);
    return location;
}

Json result_of(const Finding& finding, size_t rule, const std::string& program) {
    const Diagnostic& told = finding.diagnostic;
    Words paragraphs = {told.headline};
    extend(paragraphs, told.notes);
    if (!told.help.empty()) paragraphs.push_back(told.help);

    Json result = {{"ruleId", name_of(finding.kind)},
                   {"ruleIndex", rule},
                   {"level", "error"},
                   {"message", sarif_message(join(paragraphs, "\n"))},
                   {"locations", Json::array({main_location(told.backtrace, program)})},
                   {"occurrenceCount", std::max<u64>(told.count, 1)},
                   {"stacks", Json::array({stack_of(told.backtrace, told.headline)})}};
    for (const RelatedPlace& place : told.related_places) {
        Json related = location_of(place.frame);
        related["id"] = result["relatedLocations"].size();
        related["message"] = sarif_message(place.sentence);
        result["relatedLocations"].push_back(std::move(related));
        if (!place.backtrace.frames.empty()) result["stacks"].push_back(stack_of(place.backtrace, place.sentence));
    }
    return result;
}

// An empty list of results means a clean program only if the check could look, so this says whether it could.
Json invocation_of(const CheckReport& report) {
    Json notifications = Json::array();
    const auto notify = [&](const char* level, const std::string& text) {
        notifications.push_back({{"level", level}, {"message", sarif_message(text)}});
    };
    for (const Diagnostic& diagnostic : report.diagnostics) {
        notify("warning", diagnostic.headline);
    }
    for (const Diagnostic& warning : report.warnings) {
        notify("warning", warning.headline);
    }
    for (const Gap& gap : report.coverage.gaps) {
        notify(gap.is_decisive ? "warning" : "note", gap.explanation);
    }
    if (report.findings_left_out > 0) notify("warning", tr("Only the first {} are shown.", report.findings.size()));
    return {{"executionSuccessful", report.verdict() != Verdict::CouldNotLook},
            {"toolExecutionNotifications", notifications}};
}

}  // namespace

Json to_sarif(const CheckReport& report, const std::string& folder, std::string_view version) {
    std::vector<FindingKind> kinds;
    Json rules = Json::array();
    Json results = Json::array();
    for (const Finding& finding : report.findings) {
        const size_t rule = std::ranges::find(kinds, finding.kind) - kinds.begin();
        if (rule == kinds.size()) {
            kinds.push_back(finding.kind);
            rules.push_back(
                {{"id", name_of(finding.kind)}, {"shortDescription", sarif_message(describe_rule(finding.kind))}});
        }
        results.push_back(result_of(finding, rule, report.program));
    }
    Json run;
    run["tool"]["driver"] = {{"name", "Cutaway"}, {"version", version}, {"rules", rules}};
    run["invocations"].push_back(invocation_of(report));
    run["originalUriBaseIds"][source_root] = artifact_at(folder.ends_with('/') ? folder : folder + '/');
    run["columnKind"] = "unicodeCodePoints";
    run["results"] = results;
    run["properties"] = {{"verdict", name_of(report.verdict())}, {"suppressed", report.count_suppressed()}};
    return {{"$schema", sarif_schema}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
}

}  // namespace cutaway::check
