#include <array>
#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "courses/cs107/snapshot.h"

namespace cutaway::cs107 {
namespace {

constexpr size_t box_width = 12;

std::string draw(const Region& region, u32 sp, const Style& style) {
    const std::string rule = fmt::format("{:─<{}}", "", box_width + 2);
    const std::string margin(16, ' ');
    if (region.boxes.empty()) return margin + " " + printable(region.title) + '\n';
    size_t name_width = 0;
    for (const Box& box : region.boxes) {
        name_width = std::max(name_width, display_width(printable(box.name)));
    }
    std::string text = fmt::format("{}┌{}┐ {}\n", margin, rule, style.bold(printable(region.title)));
    for (const Box& box : region.boxes) {
        const std::string value = fmt::format("{:>{}}", box.value, box_width);
        const std::string label = box.note.empty() ? printable(box.name)
                                                   : fmt::format("{:{}}  {}", printable(box.name), name_width,
                                                                 style.faint(printable(box.note)));
        text += fmt::format("  {} {} │ {} │{}{}\n", box.address == sp ? "SP" : "  ",
                            style.faint(fmt::format("{:#010x}", box.address)),
                            box.is_overwritten ? style.bad(value) : value, label.empty() ? "" : "   ", label);
    }
    return text + fmt::format("{}└{}┘\n", margin, rule);
}

Json box_json(const Box& box) {
    return {{"address", format_hex(box.address)},
            {"size", box.size},
            {"name", box.name},
            {"value", box.value},
            {"note", box.note},
            {"target", box.target ? Json(format_hex(*box.target)) : Json()},
            {"is_saved_pc", box.is_saved_pc},
            {"is_overwritten", box.is_overwritten}};
}

Json region_json(const Region& region) {
    return {{"title", region.title}, {"boxes", transformed(region.boxes, box_json)}};
}

}  // namespace

std::string describe_stop(const Snapshot& snapshot) {
    const std::string count = format_count(snapshot.instructions);
    switch (snapshot.stop) {
    case Stop::Running: return tr("After {} instructions, at {}", count, snapshot.place);
    case Stop::Returned: return tr("It returned {}, after {} instructions", snapshot.rv, count);
    case Stop::Limit:
        if (!snapshot.reason.empty()) return tr("Stopped at {}: {}", snapshot.place, snapshot.reason);
        return tr("Still running after {} instructions (--max-instructions), at {}", count, snapshot.place);
    case Stop::BusError: return tr("Bus error at {}: {}", snapshot.place, snapshot.reason);
    case Stop::SegmentationFault: return tr("Segmentation fault at {}: {}", snapshot.place, snapshot.reason);
    default: return tr("Stopped at {}: {}", snapshot.place, snapshot.reason);
    }
}

std::string render(const Program& program, const Snapshot& snapshot, const Style& style) {
    const std::string headline = printable(describe_stop(snapshot));
    std::string text = (snapshot.reason.empty() ? style.bold(headline) : style.bad(headline)) + '\n';
    if (!snapshot.warning.empty()) text += style.warning(printable(snapshot.warning)) + '\n';
    if (snapshot.stop == Stop::Returned) return text;

    const auto quote = [&](const std::vector<std::string>& lines, u32 number, bool is_in_file) {
        if (number == 0) return;
        const std::string where =
            is_in_file ? fmt::format("{}:{}:", printable(program.file), number) : tr("instruction:");
        text += fmt::format("  {} {}\n", style.faint(where), printable(trim(lines.at(number - 1))));
    };
    quote(program.source, snapshot.source_line, true);
    quote(program.assembly, snapshot.assembly_line, program.source.empty());
    for (const auto& [name, value] : snapshot.registers) {
        text += fmt::format("  {} = {}", style.faint(name), value);
    }
    text += "\n\n";
    for (const Region& frame : snapshot.frames) {
        text += draw(frame, snapshot.sp, style);
    }
    for (const Region& block : snapshot.heap) {
        text += draw(block, snapshot.sp, style);
    }
    return snapshot.globals.boxes.empty() ? text : text + draw(snapshot.globals, snapshot.sp, style);
}

Json to_json(const Snapshot& snapshot) {
    constexpr std::array stop_names = {"running",          "returned", "limit", "bus-error", "segmentation-fault",
                                       "arithmetic-error", "aborted"};
    const auto line = [](u32 number) { return number == 0 ? Json() : Json(number); };
    Json registers;
    for (const auto& [name, value] : snapshot.registers) {
        registers[name] = value;
    }
    return {{"stopped", stop_names.at(static_cast<size_t>(snapshot.stop))},
            {"rv", snapshot.rv},
            {"instructions", snapshot.instructions},
            {"message", describe_stop(snapshot)},
            {"warning", snapshot.warning},
            {"source_line", line(snapshot.source_line)},
            {"assembly_line", line(snapshot.assembly_line)},
            {"registers", registers},
            {"frames", transformed(snapshot.frames, region_json)},
            {"heap", transformed(snapshot.heap, region_json)},
            {"globals", transformed(snapshot.globals.boxes, box_json)},
            {"output", snapshot.output}};
}

}  // namespace cutaway::cs107
