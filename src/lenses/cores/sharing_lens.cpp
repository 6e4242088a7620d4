#include "lenses/cores/sharing_lens.h"

#include "base/lists.h"
#include "inspect/addresses.h"

namespace cutaway {
namespace {

constexpr u64 free_namings = 400;
constexpr u64 misses_per_naming = 256;
constexpr u64 misses_until_names_expire = 1 << 14;
constexpr size_t most_uses = 8;

struct ByteRun {
    u64 offset = 0;
    u64 size = 0;
};

ByteRun first_run_of(const ByteSet& bytes) {
    const ByteSet first_word(~u64{0});
    ByteRun run;
    while ((bytes >> run.offset & first_word).none()) {
        run.offset += 64;
    }
    run.offset += std::countr_zero((bytes >> run.offset & first_word).to_ullong());
    run.size = std::countr_one((bytes >> run.offset & first_word).to_ullong());
    return run;
}

// Few lines are longer than a set's first word, and to shift a whole set is slow.
u64 first_offset_of(const ByteSet& bytes) {
    const u64 first_word = (bytes & ByteSet(~u64{0})).to_ullong();
    return first_word != 0 ? std::countr_zero(first_word) : first_run_of(bytes).offset;
}

// Any mixture will do that keeps neighbouring lines and cores apart.
u64 place_among_recent(const SharingMiss& miss) {
    return miss.line.value / 64 * 17 + u64{miss.core} * 4 + miss.writer;
}

// "jobs[2].state" becomes "jobs[].state".
std::string without_indexes(std::string_view name) {
    std::string general;
    bool is_in_index = false;
    for (const char letter : name) {
        is_in_index &= letter != ']';
        if (!is_in_index) general += letter;
        is_in_index |= letter == '[';
    }
    return general;
}

}  // namespace

void SharingLens::on_context_switch(Pid /*process*/, Pid thread) {
    threads_[inspector_.hardware().running_core()] = thread;
}

// The stack and the heap are used again for other things.
void SharingLens::forget_passing_names() {
    std::erase_if(known_, [](const auto& row) { return !row.second.around.is_static; });
    version_of_names_++;
}

void SharingLens::on_exec(Pid /*process*/) {
    known_.clear();
    version_of_names_++;
}

NamedVariable SharingLens::name(Pid thread, VirtAddr address) {
    if (namings_ >= free_namings + misses_ / misses_per_naming) return {};
    namings_++;
    NamedVariable named = name_variable(inspector_, view_thread(inspector_.kernel(), thread), address);
    named.name = without_library_members(named.name);
    return named;
}

SharingLens::Place SharingLens::place_of(Pid thread, VirtAddr address) {
    const Pid process = process_of(inspector_.kernel(), thread);
    const auto offset_in = [&](const Enclosure& around) {
        return around.element_size != 0 ? (address - around.array_start) % around.element_size : 0;
    };
    if (const auto after = known_.upper_bound({process, address}); after != known_.begin()) {
        const auto& [key, known] = *std::prev(after);
        const auto part = known.parts.find(offset_in(known.around));
        const bool holds_it = key.first == process && address - key.second < std::max<u64>(known.around.array_size, 1);
        if (holds_it && part != known.parts.end()) return {address, known.around, part->second};
    }

    NamedVariable named = name(thread, address);
    SharedData part = {without_indexes(named.name), true};
    if (named.name.empty()) {
        part = {name_region(place_address(inspector_, process, address))};
        named.around = {.object_start = address};
    }
    Known& known = known_[{process, named.around.element_size != 0 ? named.around.array_start : address}];
    if (known.around.element_size != named.around.element_size) known.parts.clear();
    version_of_names_++;
    known.around = named.around;
    known.parts[offset_in(named.around)] = part;
    return {address, named.around, part};
}

// Between elements or objects it does not matter which members clash, so all of those count together.
Sharing& SharingLens::sharing_between(const Place& first, const Place& second, bool is_false) {
    using Layout = Sharing::Layout;
    const Enclosure& around = first.around;
    const auto index_of = [&](const Place& place) {
        return (place.address - around.array_start) / around.element_size;
    };
    const bool are_in_one_array = around.element_size != 0 && around.array_start == second.around.array_start;
    Layout layout = around.object_start == second.around.object_start ? Layout::Members : Layout::Objects;
    if (are_in_one_array && index_of(first) != index_of(second)) layout = Layout::Elements;

    const auto data_of = [&](const Place& place) -> SharedData {
        if (!place.part.is_named || layout == Layout::Members) return place.part;
        if (layout == Layout::Objects) return {place.around.object, true};
        const std::string& name = place.part.name;
        return {(name.starts_with('*') ? name.substr(1) : name.substr(0, name.find('['))) + "[]", true};
    };
    std::array data = {data_of(first), data_of(second)};
    std::ranges::sort(data);
    const auto [row, is_new] = found_.try_emplace({is_false, layout, data});
    if (is_new) row->second = {is_false, layout, data, around.element_size};
    return row->second;
}

void SharingLens::add_use(Sharing& sharing, Pid thread, VirtAddr line, const ByteSet& bytes, bool is_written) {
    if (!sharing.uses.empty() && sharing.uses[0].address - sharing.uses[0].offset != line) return;
    const ByteRun run = first_run_of(bytes);
    auto use = std::ranges::lower_bound(sharing.uses, run.offset, {}, &Sharing::Use::offset);
    if (use == sharing.uses.end() || use->offset != run.offset) {
        if (sharing.uses.size() == most_uses) return;
        const VirtAddr address = line + run.offset;
        const NamedVariable named = name(thread, address);
        const VirtAddr object_start = named.name.empty() ? address : named.around.object_start;
        use = sharing.uses.insert(use, {named.name, address, run.offset, run.size, named.around.object, object_start});
    }
    use->threads.insert(thread);
    use->is_written |= is_written;
}

// Two processes may have the line at different addresses, and then only the user's are known.
Sharing& SharingLens::add_clash(const Clash& clash, const ByteSet& used, const ByteSet& written, bool are_siblings) {
    const Place of_user = place_of(clash.user, clash.line + clash.used_offset);
    const Pid naming_thread = are_siblings ? clash.writer : clash.user;
    const Place of_writer = clash.is_false ? place_of(naming_thread, clash.line + *clash.written_offset) : of_user;
    Sharing& sharing = sharing_between(of_user, of_writer, clash.is_false);
    sharing.lines.insert(clash.line);
    sharing.threads.insert({clash.user, clash.writer});
    add_use(sharing, clash.user, clash.line, used, false);
    if (written.any()) add_use(sharing, clash.writer, clash.line, written, true);
    return sharing;
}

// A thread that has moved to another core finds its own data there, which is no sharing.
void SharingLens::on_sharing(const SharingMiss& miss) {
    const Kernel& kernel = inspector_.kernel();
    const Pid user = threads_[miss.core];
    const Pid writer = threads_[miss.writer];
    if (user == writer || !has_thread(kernel, user) || !has_thread(kernel, writer)) return;
    const ByteSet used = miss.is_false ? miss.used : miss.used & miss.written;
    const ByteSet written = miss.is_false ? miss.by_writer : used & miss.by_writer;

    // Two processes may only have had the line's frame one after the other.
    const Pid process = process_of(kernel, user);
    const bool are_siblings = process == process_of(kernel, writer);
    if (!are_siblings && !shared_address(kernel, process, miss.line, process_of(kernel, writer))) return;
    if (++misses_ % misses_until_names_expire == 0) forget_passing_names();

    Clash clash = {miss.is_false, user, writer, miss.line, first_offset_of(used)};
    if (written.any()) clash.written_offset = first_offset_of(written);
    Recent& recent = recent_[place_among_recent(miss) % recent_.size()];
    if (recent.clash != clash || recent.version != version_of_names_) {
        Sharing& found = add_clash(clash, used, written, are_siblings);
        recent = {clash, &found, version_of_names_};
    }
    recent.sharing->misses += miss.misses;
    recent.sharing->stall_cycles += miss.stall_cycles;
}

std::vector<Sharing> SharingLens::finish() const {
    std::vector<Sharing> all = transformed(found_, [](const auto& row) { return row.second; });
    std::ranges::stable_sort(all, std::greater(), &Sharing::stall_cycles);
    return all;
}

}  // namespace cutaway
