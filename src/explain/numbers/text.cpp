

#include "base/lists.h"
#include "base/messages.h"
#include "explain/answers.h"

namespace cutaway::explain {
namespace {

void write_working(const IntegerWorking& working, Page& page) {
    const auto line_row = [](const WorkingLine& line) { return Row{line.label, in_nibbles(line.binary), line.value}; };
    page.heading(tr("Column by column"));
    page.table("rrl", {}, transformed(working.lines, line_row));

    const auto flag_row = [](const ConditionFlag& flag) {
        return Row{fmt::format("{} = {:d}", flag.name, flag.is_set), flag.meaning};
    };
    page.heading(tr("The flags of an x86 CPU, and what a 1 means"));
    page.table("ll", {}, transformed(working.flags, flag_row));
}

void write_values(const std::vector<FloatValue>& values, Page& page) {
    const auto value_row = [](const FloatValue& value) { return Row{value.label, value.bits, value.brief}; };
    page.table("lll", {}, transformed(values, value_row));
}

std::string describe_class(const std::string& kind) {
    if (kind == "normal")
        return tr("It is normal: a 1 stands before the fraction, and the bias comes off the exponent.");
    if (kind == "denormal") return tr("It is denormal: with an exponent of all 0s, a 0 stands before the fraction.");
    if (kind == "zero") return tr("It is zero: exponent and fraction are all 0s. +0 and -0 compare equal.");
    if (kind == "infinity") return tr("It is an infinity: the exponent is all 1s and the fraction is 0.");
    return tr(
        "It is not a number (NaN), which is unequal to everything, even to itself. An exponent of all 1s with a "
        "fraction other than 0 means that.");
}

void write_rounding(const FloatRounding& rounding, Page& page) {
    page.heading(tr("Rounding"));
    page.bit_fields({{tr("kept"), rounding.kept, ""},
                     {tr("dropped"), rounding.dropped, ""},
                     {"", fmt::format("× 2^{}", rounding.exponent), ""}});
    page.say(tr("The deciding bits: last kept {:d}, first dropped {:d}, any after that (sticky) {:d}.",
                rounding.last_bit, rounding.half_bit, rounding.sticky_bit));
    page.say(rounding.decision);
    if (rounding.error) {
        page.say(
            tr("The error is about {}, or {} of the last place.", rounding.brief_error, rounding.error_in_last_places));
    }
    page.heading(tr("The four ways to round (--round)"));
    write_values(rounding.modes, page);
}

void write_stored(const FloatAnswer& answer, Page& page) {
    constexpr size_t most_digits_shown = 1100;  // enough for every double
    const FloatValue& stored = *answer.stored;
    page.heading(
        tr("{} as {} is {}, with the bits {}", answer.question, answer.format_name, stored.brief, stored.bits));
    if (!answer.steps.empty()) {
        const auto step_row = [](const FloatStep& step) { return Row{step.action, step.result}; };
        page.heading(tr("Step by step, in binary"));
        page.table("ll", {}, transformed(answer.steps, step_row));
    }
    page.heading(tr("The fields"));
    page.bit_fields(answer.fields);
    page.say(describe_class(stored.kind));
    std::vector<Row> facts;
    if (stored.exact) {
        const bool is_long = stored.exact->size() > most_digits_shown;
        facts = {{tr("value"), answer.formula},
                 {tr("exactly"), is_long ? tr("see --json for all the digits") : *stored.exact}};
    }
    facts.push_back({tr("in memory"), tr("{} (little-endian)", answer.little_endian)});
    page.table("ll", {}, facts);
    if (answer.rounding) write_rounding(*answer.rounding, page);
    if (!answer.neighbours.empty()) {
        page.heading(tr("Its neighbours: no other value lies in between"));
        write_values(answer.neighbours, page);
    }
}

}  // namespace

void write(const IntegerAnswer& answer, Page& page) {
    page.heading(tr("{} as {} is {}, with the bits {}", answer.question, answer.type, answer.value, answer.bits));
    for (const std::string& note : answer.notes) {
        page.warn(note);
    }
    if (answer.working) write_working(*answer.working, page);

    page.heading(tr("The {} bits", answer.width));
    page.table("ll", {},
               {{tr("binary"), in_nibbles(answer.binary)},
                {tr("read as signed"), answer.as_signed},
                {tr("read as unsigned"), answer.as_unsigned},
                {tr("little-endian bytes"), tr("{}  (lowest address first, as on x86)", answer.little_endian)},
                {tr("big-endian bytes"), answer.big_endian},
                {tr("range of the type"), tr("{} to {}", answer.minimum, answer.maximum)}});
    page.heading(tr("The weights of the bits that are 1"));
    page.say(fmt::format("{} = {}", answer.weights.empty() ? "0" : join(answer.weights, " + "), answer.value));
    if (answer.value.starts_with('-')) page.say(tr("In two's complement, the top bit has a negative weight."));

    const auto conversion_row = [](const IntegerConversion& to) {
        return Row{to.type, to.method, to.bits, to.value, to.keeps_value ? "" : tr("the value changes")};
    };
    page.heading(tr("Converted to another type (--to)"));
    page.table("llrrl", {}, transformed(answer.conversions, conversion_row));
}

void write(const FloatAnswer& answer, Page& page) {
    if (answer.stored) write_stored(answer, page);
    if (answer.table.empty()) return;
    constexpr size_t widest_binary = 40;
    const auto value_row = [](const FloatValue& value) {
        return Row{value.binary.size() <= widest_binary ? value.binary : value.bits, value.kind, value.brief,
                   value.label};
    };
    page.heading(tr("{} has a sign, {} exponent bits with a bias of {}, and {} fraction bits", answer.format_name,
                    answer.exponent_bits, answer.bias, answer.fraction_bits));
    page.table("llll", {tr("bits"), tr("class"), tr("value")}, transformed(answer.table, value_row));
    page.say(tr("With the sign bit set, each value is negative."));
}

}  // namespace cutaway::explain
