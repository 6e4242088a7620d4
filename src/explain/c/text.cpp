
#include "base/bits.h"
#include "base/lists.h"
#include "base/messages.h"
#include "explain/answers.h"

namespace cutaway::explain {
namespace {

constexpr u64 bytes_per_row = 8;
constexpr std::string_view member_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

void write_declarator(const Declarator& declarator, Page& page) {
    std::string title = declarator.reading;
    if (!declarator.name.empty()) title = tr("{} is: {}", declarator.name, declarator.reading);
    if (declarator.is_typedef) title = tr("{} is a name for the type: {}", declarator.name, declarator.reading);
    page.heading(title);
    const auto step_row = [](const ReadingStep& step) { return Row{step.read, step.words}; };
    page.say(
        tr("Start at the name and read outwards: [] and () on the right come before * on the left, unless "
           "parentheses say otherwise."));
    page.table("ll", {tr("read so far"), tr("in words")}, transformed(declarator.steps, step_row));

    std::vector<Row> rows;
    for (const Reachable& part : declarator.reachable) {
        const std::string refusal = part.is_const ? tr("no, it is const") : tr("no");
        rows.push_back({part.expression, part.type, part.size ? std::to_string(*part.size) : "?",
                        part.is_assignable ? tr("yes") : refusal});
    }
    page.table("llrl", {tr("expression"), tr("type"), "sizeof", tr("can be assigned")}, rows);
    if (!declarator.decays_to.empty()) {
        page.say(tr("Except after sizeof or &, it decays to a {}.", declarator.decays_to));
    }
    page.say(declarator.indexing);
}

// Each part is drawn as its initial, or as another letter if that is taken.
std::string letters_for(const std::vector<Member>& parts) {
    std::string letters;
    for (const Member& part : parts) {
        const std::string choices = part.name + std::string(member_letters);
        const auto is_free = [&](char letter) {
            return std::isalpha(static_cast<u8>(letter)) != 0 && letters.find(letter) == std::string::npos;
        };
        const auto found = std::ranges::find_if(choices, is_free);
        letters += found == choices.end() ? member_letters[letters.size() % member_letters.size()] : *found;
    }
    return letters;
}

// The letter of the part that has these bits: a dot for none, a plus for several.
char owner_of(const std::vector<Member>& parts, const std::string& letters, u64 first_bit, u64 bits) {
    char owner = '.';
    for (size_t i = 0; i < parts.size(); i++) {
        const u64 end = parts[i].bit_offset + parts[i].bit_width.value_or(8 * parts[i].size);
        if (parts[i].bit_offset < first_bit + bits && first_bit < end && parts[i].size > 0)
            owner = owner == '.' ? letters[i] : '+';
    }
    return owner;
}

// Eight bytes a row. Of a long part, only the rows at its ends are drawn.
Row draw_bytes(const Layout& layout, const std::vector<Member>& parts) {
    const std::string letters = letters_for(parts);
    constexpr size_t most_rows = 64;
    Row lines;
    for (u64 start = 0; start < layout.size; start += bytes_per_row) {
        std::string line = fmt::format("{:>6} |", start);
        for (u64 at = start; at < std::min(start + bytes_per_row, layout.size); at++) {
            line += {' ', owner_of(parts, letters, 8 * at, 8)};
        }
        lines.push_back(line + " |");
        u64 change = layout.size;
        for (const Member& part : parts) {
            for (const u64 edge : {part.offset, part.offset + part.size}) {
                if (edge > start) change = std::min(change, edge);
            }
        }
        if (change - start > 4 * bytes_per_row || lines.size() >= most_rows) {
            lines.emplace_back("     ⋮");
            if (lines.size() > most_rows) break;
            start = align_down(change - 1, bytes_per_row) - bytes_per_row;
        }
    }
    return lines;
}

Row draw_bits(const std::vector<Member>& parts) {
    const std::string letters = letters_for(parts);
    constexpr size_t most_rows = 32;
    Row lines;
    u64 next = 0;
    for (const Member& part : parts) {
        if (!part.bit_width) continue;
        for (next = std::max(next, part.offset); next < part.offset + part.size && lines.size() < most_rows; next++) {
            lines.push_back(fmt::format("{:>6} |", next));
            for (u64 index = 8; index-- > 0;) {
                lines.back() += {' ', owner_of(parts, letters, 8 * next + index, 1)};
            }
            lines.back() += " |";
        }
    }
    return lines;
}

void write_members(const Layout& layout, const std::vector<Member>& parts, Page& page) {
    const std::string letters = letters_for(parts);
    std::vector<Row> rows;
    auto padding = layout.padding.begin();
    const auto add_padding_before = [&](u64 offset) {
        for (; padding != layout.padding.end() && padding->offset < offset; ++padding) {
            rows.push_back({".", std::to_string(padding->offset), std::to_string(padding->size), tr("(padding)"),
                            padding->reason});
        }
    };
    for (size_t i = 0; i < parts.size(); i++) {
        const Member& part = parts[i];
        add_padding_before(part.offset);
        std::string detail = part.type;
        if (part.bit_width) detail = tr("{} : {}, from bit {}", part.type, *part.bit_width, part.bit_offset % 8);
        if (!part.base.empty()) detail = tr("{}, from {}", detail, part.base);
        rows.push_back({{letters[i]}, std::to_string(part.offset), std::to_string(part.size), part.name, detail});
    }
    add_padding_before(layout.size);
    page.table("lrrll", {"", tr("offset"), tr("size"), tr("member")}, rows);
}

void write_layout(const Layout& layout, Page& page) {
    page.heading(tr("{} on {} bits: size {}, alignment {}", layout.type, layout.word_bits, layout.size, layout.align));
    const std::vector<Member> parts = layout.parts();
    if (parts.empty() && layout.padding.empty()) return;
    write_members(layout, parts, page);
    page.verbatim(draw_bytes(layout, parts));
    if (const Row bits = draw_bits(parts); !bits.empty()) {
        page.say(tr("A + is a byte that members share. The bit-fields' bytes, each from bit 7 down to bit 0:"));
        page.verbatim(bits);
    }
    if (layout.is_union) page.say(tr("A union's members all start at offset 0, and share the bytes marked +."));
    for (const BaseClass& base : layout.bases) {
        page.say(base.is_virtual ? tr("The virtual base {} starts at offset {}.", base.name, base.offset)
                                 : tr("The base {} starts at offset {}.", base.name, base.offset));
    }
    if (layout.smaller) {
        page.warn(tr("In the order {}, it would take only {} bytes.", join(layout.smaller->order, ", "),
                     layout.smaller->size));
    }
}

Row describe_passing(const Passed& passed, bool is_64_bit) {
    std::string place = passed.registers.empty() && passed.size > 0 ? tr("memory") : join(passed.registers, ", ");
    std::string in_frame;
    if (passed.stack_offset) {
        place = fmt::format("{}({})", *passed.stack_offset, is_64_bit ? "%rsp" : "%esp");
        in_frame = fmt::format("{}({})", *passed.stack_offset + (is_64_bit ? 8 : 4), is_64_bit ? "%rbp" : "%ebp");
    }
    return {passed.name, passed.type, place, in_frame, passed.reason};
}

void write_convention(const std::string& function, const Convention& convention, Page& page) {
    const bool is_64_bit = convention.abi == "sysv";
    page.heading(is_64_bit ? tr("{} under System V x86-64", function)
                           : tr("{} under {}, on IA32", function, convention.abi));
    const auto passing_row = [&](const Passed& passed) { return describe_passing(passed, is_64_bit); };
    std::vector<Row> rows = transformed(convention.arguments, passing_row);
    rows.push_back(passing_row(convention.result));
    const bool uses_stack = convention.caller_pops + convention.callee_pops > 0;
    page.table("lllll", {"", tr("type"), tr("where"), uses_stack ? tr("after the prologue") : ""}, rows);
    if (convention.vector_count)
        page.say(tr("%al holds {}, the number of vector registers used.", *convention.vector_count));
    page.say(uses_stack ? tr("On entry, the return address is on top of the stack.")
                        : tr("No argument is on the stack."));
    if (convention.callee_pops > 0) page.say(tr("The callee pops {0} bytes, with ret ${0}.", convention.callee_pops));
    if (convention.caller_pops > 0) page.say(tr("The caller pops {} bytes after the call.", convention.caller_pops));
    for (const std::string& note : convention.notes) {
        page.say(note);
    }
}

}  // namespace

void write(const ExpressionAnswer& answer, Page& page) {
    if (answer.undefined) {
        page.heading(tr("{} has the type {}, and undefined behaviour", answer.expression, answer.type));
        page.warn(
            tr("The cause: {}. C then promises nothing, so the result can change with the compiler and its options.",
               *answer.undefined));
    } else if (answer.value) {
        page.heading(
            tr("{} is {}, of type {}, with the bits {}", answer.expression, *answer.value, answer.type, *answer.bits));
    } else {
        page.heading(tr("{} has the type {}", answer.expression, answer.type));
    }
    for (const std::string& remark : answer.unspecified) {
        page.warn(remark);
    }
    if (!answer.assumed.empty()) {
        page.say(tr("Taken as ints of unknown value: {}. Declarations can come first, as in 'int i = 1; i + 1'.",
                    join(answer.assumed, ", ")));
    }
    std::vector<Row> rows;
    if (answer.operators.size() > 1 || answer.parenthesised.starts_with('(')) {
        page.heading(tr("How it groups"));
        page.verbatim({answer.parenthesised});
        for (const OperatorRank& rank : answer.operators) {
            rows.push_back(
                {rank.operation, std::to_string(rank.level), rank.groups_from_right ? tr("right") : tr("left")});
        }
        page.table("lll", {tr("operator"), tr("level (1 binds tightest)"), tr("groups from the")}, rows);
    }
    rows.clear();
    for (const ExpressionStep& step : answer.steps) {
        rows.push_back({step.expression, step.type, step.value.value_or("?"), step.remark});
    }
    if (!rows.empty()) page.heading(tr("Step by step"));
    page.table("llrl", {"", tr("type"), tr("value")}, rows);
}

void write(const DeclarationAnswer& answer, Page& page) {
    for (const Declarator& declarator : answer.declarators) {
        write_declarator(declarator, page);
    }
}

void write(const LayoutAnswer& answer, Page& page) {
    write_layout(answer.layout, page);
    if (!answer.other) return;
    const Layout& other = *answer.other;
    const auto is_placed_alike = [](const Member& first, const Member& second) {
        return first.bit_offset == second.bit_offset && first.size == second.size;
    };
    if (other.size == answer.layout.size && std::ranges::equal(other.members, answer.layout.members, is_placed_alike)) {
        page.say(tr("On {} bits it is laid out the same, with alignment {}.", other.word_bits, other.align));
    } else {
        write_layout(other, page);
    }
}

void write(const MacroAnswer& answer, Page& page) {
    page.heading(tr("{} becomes {}", answer.use, answer.result.empty() ? tr("nothing") : answer.result));
    if (answer.steps.empty()) {
        page.say(tr("No macro is used. Name a file that defines it, or put '#define …' or '#include <…>' first."));
        return;
    }
    page.verbatim(answer.definitions);
    std::vector<Row> rows = {{"", answer.use}};
    for (const MacroStep& step : answer.steps) {
        rows.push_back({step.macro, step.text});
    }
    page.heading(tr("One macro at a time; its arguments are expanded first"));
    page.table("ll", {}, rows);
    if (!answer.hazards.empty()) page.heading(tr("A macro replaces text, and knows nothing of values"));
    for (const MacroHazard& hazard : answer.hazards) {
        if (hazard.bites) page.warn(tr("Here: {}", hazard.message));
    }
    for (const MacroHazard& hazard : answer.hazards) {
        if (!hazard.bites) page.say(tr("In another use: {}", hazard.message));
    }
}

void write(const FrameAnswer& answer, Page& page) {
    for (const Convention& convention : answer.conventions) {
        write_convention(answer.function, convention, page);
    }
}

}  // namespace cutaway::explain
