#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/text.h"
#include "link/link.h"

namespace cutaway::link {
namespace {

Json diagnostic_json(const Diagnostic& diagnostic) {
    return {{"severity", cutaway::name_of(diagnostic.severity)},
            {"kind", diagnostic.kind},
            {"message", diagnostic.headline},
            {"details", diagnostic.notes},
            {"fix", diagnostic.help}};
}

Json step_json(const Explanation::ScanStep& step) {
    return {{"file", step.file},           {"kind", step.kind},
            {"system", step.is_system},    {"chosen_for", step.chosen_for},
            {"wanted_by", step.wanted_by}, {"dropped", step.is_dropped},
            {"members", step.members},     {"resolved", step.resolved},
            {"defined", step.defined},     {"undefined", step.undefined},
            {"outcome", in_words(step)}};
}

Json choice_json(const Explanation::Choice& choice) {
    return {{"symbol", choice.symbol},
            {"winner", choice.winner},
            {"loser", choice.loser},
            {"rule", choice.rule},
            {"reason", choice.reason}};
}

Json link_json(const Explanation::Why::Link& link) {
    return {{"symbol", link.symbol},
            {"defined_in", link.defined_in},
            {"wanted_by", link.wanted_by},
            {"words", in_words(link)}};
}

Json why_json(const Explanation::Why& why) {
    return {{"symbol", why.symbol}, {"chain", transformed(why.chain, link_json)}};
}

Json part_json(const Explanation::Part& part) {
    return {{"file", part.file},
            {"section", part.section},
            {"address", format_hex(part.address)},
            {"size", part.size},
            {"folded", part.folded}};
}

Json section_json(const Explanation::Section& section) {
    return {{"name", section.name},
            {"address", format_hex(section.address)},
            {"size", section.size},
            {"relro", section.is_relro},
            {"parts", transformed(section.parts, part_json)}};
}

Json segment_json(const Explanation::Segment& segment) {
    return {{"permissions", segment.permissions}, {"address", format_hex(segment.address)},
            {"file_offset", segment.file_offset}, {"file_size", segment.file_size},
            {"memory_size", segment.memory_size}, {"sections", transformed(segment.sections, section_json)}};
}

Json patch_json(const Explanation::Patch& patch) {
    return {{"file", patch.file},
            {"section", patch.section},
            {"offset", patch.offset},
            {"within", patch.within},
            {"type", patch.type},
            {"symbol", patch.symbol},
            {"method", patch.method},
            {"formula", patch.formula},
            {"numbers", patch.numbers},
            {"value", format_hex(patch.value)},
            {"address", format_hex(patch.address)},
            {"before", fmt::format("{:02x}", fmt::join(patch.before, " "))},
            {"after", fmt::format("{:02x}", fmt::join(patch.after, " "))}};
}

}  // namespace

Json to_json(const LinkResult& result) {
    const Explanation& explanation = result.explanation;
    return {
        {"output", explanation.output},
        {"succeeded", result.succeeded},
        {"diagnostics", transformed(result.diagnostics, diagnostic_json)},
        {"scan", transformed(explanation.scan, step_json)},
        {"choices", transformed(explanation.choices, choice_json)},
        {"why", transformed(explanation.why, why_json)},
        {"segments", transformed(explanation.segments, segment_json)},
        {"relocations", transformed(explanation.relocations, patch_json)},
        {"folded_relocations", explanation.folded_relocations},
    };
}

void write_json(const std::string& destination, const LinkResult& result) {
    cutaway::write_json(destination, to_json(result));
}

}  // namespace cutaway::link
