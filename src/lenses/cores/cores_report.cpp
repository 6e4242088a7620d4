#include "lenses/cores/cores_report.h"

#include <nlohmann/json.hpp>

#include "base/bits.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway {
namespace {

Json threads_to_json(const std::set<Pid>& threads) {
    return transformed(threads, number_of);
}

Json use_to_json(const Sharing::Use& use) {
    return {{"name", use.name.empty() ? Json() : Json(use.name)},
            {"address", format_hex(use.address.value)},
            {"offset", use.offset},
            {"size", use.size},
            {"threads", threads_to_json(use.threads)},
            {"written", use.is_written}};
}

Json sharing_to_json(const Sharing& sharing, u64 line_size) {
    const auto name_of = [](const SharedData& data) { return data.is_named ? Json(data.name) : Json(); };
    Json object = {{"kind", sharing.is_false ? "false" : "true"},
                   {"variables", transformed(sharing.data, name_of)},
                   {"misses", sharing.misses},
                   {"stall_cycles", sharing.stall_cycles},
                   {"cache_lines", sharing.lines.size()},
                   {"threads", threads_to_json(sharing.threads)},
                   {"uses", transformed(sharing.uses, use_to_json)}};
    if (!sharing.is_false) return object;
    const Cure cure = find_cure(sharing, line_size);
    object["padding"] = cure.padding;
    object["cure"] = cure.text;
    return object;
}

Json wait_to_json(const LockWait& wait) {
    return {{"lock", wait.lock.empty() ? Json() : Json(wait.lock)},
            {"function", wait.function},
            {"file", wait.source.file},
            {"line", wait.source.line},
            {"waits", wait.waits},
            {"cycles", wait.cycles}};
}

// Padding suits an array with an element for each thread. One that the threads have dealt out among themselves like
// cards has many more lines than that.
Cure cure_for_array(const Sharing& sharing, u64 line_size) {
    const SharedData& data = sharing.data[0];
    const u64 size = sharing.element_size;
    const std::string array = printable(data.name.substr(0, data.name.find('[')));
    if (sharing.lines.size() > sharing.threads.size() && size < line_size) {
        return {0, tr("Give each thread a run of neighbouring elements of {}, which starts at a multiple of {} bytes.",
                      array, line_size)};
    }
    const u64 padded = align_up(size, line_size);
    if (padded == size) return {0, tr("Align {} to {} bytes.", array, line_size)};
    return {padded - size,
            tr("Add {} bytes of padding to each element of {}, to make it {}, and align the array to {} bytes.",
               padded - size, array, padded, line_size)};
}

std::string show(const std::string& name, VirtAddr address) {
    return name.empty() ? format_hex(address.value) : printable(name);
}

Cure cure_for_members(const Sharing& sharing, u64 line_size) {
    const Sharing::Use& later = sharing.uses[std::min<size_t>(1, sharing.uses.size() - 1)];
    const u64 padding = line_size - later.offset;
    return {padding, tr("{} bytes of padding before {} would move it to the next line. _Alignas({}) on that member, or "
                        "alignas in C++, does so wherever the struct lies.",
                        padding, show(later.name, later.address), line_size)};
}

Cure cure_for_objects(const Sharing& sharing, u64 line_size) {
    const Sharing::Use& later = sharing.uses.back();
    const u64 padding = line_size - later.object_start.value % line_size;
    return {padding,
            tr("{0} starts {1} bytes before the next line. Start each of them at a multiple of {2} bytes, with "
               "_Alignas({2}) or C++'s alignas on a variable or a type, and aligned_alloc for the heap.",
               show(later.object, later.object_start), padding, line_size)};
}

}  // namespace

u64 CoresReport::busy_cycles() const {
    return sum_of(cores, &CoreView::busy_cycles);
}

bool CoresReport::has_used_several() const {
    return std::ranges::count_if(cores, [](const CoreView& core) { return core.instructions > 0; }) > 1;
}

double CoresReport::speed_up() const {
    const u64 work = busy_cycles() - std::min(busy_cycles(), bus ? bus->stall_cycles : 0);
    return elapsed_cycles == 0 ? 1 : static_cast<double>(work) / static_cast<double>(elapsed_cycles);
}

CoresReport begin_cores_report(const Kernel& kernel) {
    const Hardware& hardware = hardware_of(kernel);
    return {.elapsed_cycles = elapsed_cycles(kernel),
            .cores = view_cores(kernel),
            .bus = hardware.bus.is_in_use() ? std::optional(hardware.bus.statistics()) : std::nullopt,
            .line_size = u64{1} << hardware.hierarchy.config().line_bits(L1d)};
}

Cure find_cure(const Sharing& sharing, u64 line_size) {
    switch (sharing.layout) {
    case Sharing::Layout::Elements: return cure_for_array(sharing, line_size);
    case Sharing::Layout::Members: return cure_for_members(sharing, line_size);
    case Sharing::Layout::Objects: break;
    }
    return cure_for_objects(sharing, line_size);
}

void add_to_json(Json& run, const CoresReport& report) {
    const auto core_to_json = [&](const CoreView& core) {
        return Json{{"instructions", core.instructions},
                    {"busy_cycles", core.busy_cycles},
                    {"idle_cycles", report.elapsed_cycles - core.busy_cycles}};
    };
    const BusStatistics bus = report.bus.value_or(BusStatistics{});
    run["speed_up"] = report.speed_up();
    run["cores"] = transformed(report.cores, core_to_json);
    run["coherence"] = {{"misses", bus.misses},
                        {"transfers", bus.transfers},
                        {"invalidations", bus.invalidations},
                        {"stall_cycles", bus.stall_cycles}};
    run["sharing"] =
        transformed(report.sharing, [&](const Sharing& one) { return sharing_to_json(one, report.line_size); });
    run["waits"] = transformed(report.waits, wait_to_json);
}

}  // namespace cutaway
