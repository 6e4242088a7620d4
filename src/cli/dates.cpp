// The guest's starting date, as --date takes it: ISO 8601.

#include <fmt/chrono.h>

#include <ctime>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/program_options.h"
#include "kernel/options.h"

namespace cutaway::cli {
namespace {

// Takes the fields if the text begins with this format, and otherwise leaves both alone.
bool take(const char*& text, const char* format, std::tm& fields) {
    std::tm tried = fields;
    const char* rest = strptime(text, format, &tried);
    if (rest == nullptr) return false;
    text = rest;
    fields = tried;
    return true;
}

Nanoseconds take_fraction(const char*& text) {
    if (*text != '.' && *text != ',') return 0;
    Nanoseconds fraction = 0;
    Nanoseconds unit = one_second;
    for (text++; *text >= '0' && *text <= '9'; text++) {
        unit /= 10;
        fraction += (*text - '0') * unit;
    }
    return fraction;
}

}  // namespace

Nanoseconds parse_date(const std::string& text) {
    const char* rest = text.c_str();
    std::tm fields{};
    Nanoseconds fraction = 0;
    const bool has_day = take(rest, "%Y-%m-%d", fields);
    if (take(rest, "T%H:%M", fields) || take(rest, " %H:%M", fields)) {
        if (take(rest, ":%S", fields)) fraction = take_fraction(rest);
        take(rest, "%z", fields);
    }
    // timegm() turns 30 February into a day of March, and clears the zone.
    const std::tm written = fields;
    const i64 seconds = timegm(&fields) - written.tm_gmtoff;
    if (!has_day || *rest != '\0' || fields.tm_mday != written.tm_mday) {
        throw Error(tr("'{}' is not a date such as 2030-01-31 or 2030-01-31T08:30:00+08:00", printable(text)));
    }
    if (seconds < 0 || seconds >= latest_date / one_second) throw Error(tr("the year must be from 1970 to 2099"));
    return seconds * one_second + fraction;
}

std::string format_date(Nanoseconds date) {
    std::string fraction = fmt::format(".{:09}", date % one_second);
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}{}Z", fmt::gmtime(date / one_second), fraction == "." ? "" : fraction);
}

}  // namespace cutaway::cli
