// libstdc++'s headers have races of their own, which do no harm on x86 and which no program can avoid. std::ctype fills
// its tables for narrow() and widen() when they are first used, as by std::regex or std::endl, and without a lock. And
// the load of an atomic<shared_ptr> gives up its lock with a relaxed order.
#include "inspect/addresses.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

bool is_in_racing_header(Watcher& watcher, SiteId site) {
    const CodePlace place = watcher.inspector.locate(watcher.code[site].origin);
    if (place.binary == nullptr) return false;
    const std::optional<SourceLine> line = place.binary->debug_info().line_at(place.address);
    return line && (line->file.ends_with("bits/locale_facets.h") || line->file.ends_with("bits/shared_ptr_atomic.h"));
}

bool is_in_programs_file(const Watcher& watcher, SiteId site) {
    const FileTraits* file = watcher.code[site].function->file;
    return file != nullptr && file->owner == Owner::Program;
}

}  // namespace

// Without lines, a header's code is known by its use of the library's own variables.
bool is_race_of_library(Watcher& watcher, const Race& race, SiteId earlier, SiteId later) {
    if (is_in_racing_header(watcher, earlier) || is_in_racing_header(watcher, later)) return true;
    if (!is_in_programs_file(watcher, earlier) && !is_in_programs_file(watcher, later)) return false;
    const fs::path file = place_address(watcher.inspector, race.process, race.address).region.path;
    return file.filename().string().starts_with("libstdc++");
}

}  // namespace cutaway::races
