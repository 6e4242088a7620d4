#include "inspect/variable_names.h"

#include <fmt/format.h>

#include "inspect/addresses.h"
#include "inspect/backtrace.h"
#include "inspect/containers.h"

namespace cutaway {
namespace {

struct Placed {
    const Variable* variable = nullptr;
    VirtAddr address;
};

std::string name_with_qualifiers(const DataType& type) {
    return fmt::format("{}{}{}", type.is_atomic ? "_Atomic " : "", type.is_volatile ? "volatile " : "", type.name);
}

std::string types_at(const DataType& type, u64 offset, unsigned depth = 0) {
    constexpr unsigned deepest = 32;
    if (depth == deepest) return type.name;
    if (type.kind == DataType::Kind::Array && type.target->size > 0) {
        return types_at(*type.target, offset % type.target->size, depth + 1);
    }
    for (const DataType::Member& member : type.members) {
        if (offset - member.offset >= member.type->size) continue;
        return name_with_qualifiers(type) + ' ' + types_at(*member.type, offset - member.offset, depth + 1);
    }
    return name_with_qualifiers(type);
}

// Another thread may still use a local whose block has ended. That is added if it alone has its place at `wanted`.
void add_locals(Inspector& inspector, const ThreadView& thread, VirtAddr wanted, std::vector<Placed>& found) {
    constexpr size_t deepest = 200;
    for (const Activation& call : unwind_stack(inspector, thread, deepest)) {
        const CodePlace place = inspector.locate(call.origin);
        if (place.binary == nullptr || place.binary->is_system_library() || !call.frame_address) continue;
        const FunctionScope* function = place.binary->variables().function_at(place.address);
        if (function == nullptr) continue;
        std::vector<Placed> holders;
        for (const Variable& local : function->locals) {
            if (!local.frame_offset) continue;
            const Placed placed = {&local, call.frame_address + *local.frame_offset};
            if (local.is_in_scope(place.address)) found.push_back(placed);
            if (wanted - placed.address < local.type->size) holders.push_back(placed);
        }
        if (holders.size() == 1 && !holders[0].variable->is_in_scope(place.address)) found.push_back(holders[0]);
    }
}

void add_globals(Inspector& inspector, Pid process, std::vector<Placed>& found) {
    for (const LoadedCode& code : loaded_code(inspector, process)) {
        for (const Variable& global : code.binary->variables().globals()) {
            if (global.address) found.push_back({&global, code.place(*global.address)});
        }
    }
}

Enclosure find_enclosure(std::string name, VirtAddr start, const DataType& type, u64 offset) {
    constexpr unsigned deepest = 32;
    const DataType* part = &type;
    u64 part_offset = 0;
    for (unsigned depth = 0; depth < deepest && part->kind != DataType::Kind::Array; depth++) {
        const auto holds_it = [&](const DataType::Member& one) {
            return offset - part_offset - one.offset < one.size();
        };
        const auto member = std::ranges::find_if(part->members, holds_it);
        if (member == part->members.end()) break;
        part_offset += member->offset;
        part = member->type;
    }
    if (part->kind != DataType::Kind::Array) return {std::move(name), start};
    return {std::move(name), start, false, start + part_offset, part->size, part->target->size};
}

// Of the byte at this distance into an object that only a pointer leads to.
NamedVariable name_in_target(const std::string& pointer, TypedPlace target, u64 distance) {
    const std::string part = part_at(*target.type, distance);
    const std::string name = part.starts_with('.') ? fmt::format("{}->{}", pointer, part.substr(1))
                             : part.empty()        ? fmt::format("*{}", pointer)
                                                   : fmt::format("{}[0]{}", pointer, part);
    return {name, types_at(*target.type, distance), !part.empty(),
            find_enclosure(fmt::format("*{}", pointer), target.address, *target.type, distance)};
}

// Likewise, in a run of elements.
NamedVariable name_in_elements(const std::string& array, TypedPlace first, u64 count, u64 distance) {
    const u64 size = first.type->size;
    const std::string part = part_at(*first.type, distance % size);
    return {fmt::format("{}[{}]{}", array, distance / size, part),
            types_at(*first.type, distance % size),
            !part.empty(),
            {array, first.address, false, first.address, count * size, size}};
}

// glibc's malloc keeps a block's size in the word before it, and the lowest bit of the next block's says that this one
// is in use (CS:APP 9.9.6). Nothing if the words there do not look so.
std::optional<u64> guess_block_size(const TypedMemory& memory, VirtAddr start) {
    constexpr u64 alignment = 16;
    constexpr u64 flags = 7;
    const unsigned word = memory.word_size();
    const u64 size = memory.number_at(start - word, word) & ~flags;
    if (start.value % alignment != 0 || size % alignment != 0 || size == 0) return std::nullopt;
    const bool is_in_use = (memory.number_at(start - word + size, word) & 1) != 0;
    return is_in_use ? std::optional(size - word) : std::nullopt;
}

// The nearest pointer at or below the address wins, but only a pointer to numbers is taken for an array.
NamedVariable name_by_pointer(const TypedMemory& memory, const std::vector<Placed>& variables, VirtAddr address) {
    u64 nearest = 1 << 16;
    NamedVariable named;
    for (const auto& [variable, place] : variables) {
        const DataType& type = *variable->type;
        if (type.kind != DataType::Kind::Pointer || type.target == nullptr || type.target->size == 0) continue;
        const TypedPlace target = {memory.pointer_at(place), type.target};
        const u64 size = target.type->size;
        const u64 distance = address - target.address;
        if (distance >= nearest || (distance >= size && !target.type->members.empty())) continue;
        if (distance >= size && distance >= guess_block_size(memory, target.address).value_or(nearest)) continue;
        nearest = distance;
        const std::string pointer(variable->name);
        named = distance < size ? name_in_target(pointer, target, distance)
                                : name_in_elements(pointer, target, distance / size + 1, distance);
        named.around = find_enclosure(fmt::format("*{}", pointer), target.address, *target.type, distance);
        if (!target.type->members.empty() || target.type->kind == DataType::Kind::Array) continue;
        named.around.array_start = target.address;
        named.around.array_size = (distance / size + 1) * size;
        named.around.element_size = size;
    }
    return named;
}

// Looks for the vector or the smart pointer that owns an address, first among the variables and then inside them.
class OwnerSearch {
public:
    OwnerSearch(TypedMemory& memory, VirtAddr address) : memory_(memory), address_(address) {}

    std::optional<NamedVariable> search(const std::vector<Placed>& variables) {
        for (const auto& [variable, place] : variables) {
            add(std::string(variable->name), {place, variable->type});
        }
        for (size_t next = 0; next < candidates_.size() && !found_; next++) {
            look_into(Candidate(candidates_[next]));
        }
        return found_;
    }

private:
    static constexpr size_t most_candidates = 1024;

    struct Candidate {
        std::string name;
        TypedPlace place;
    };

    // Names that start with an underscore are the library's, or those of a lambda's captures.
    void add(std::string name, TypedPlace place) {
        const bool may_own = place.type->kind == DataType::Kind::Struct && !name.starts_with('_');
        if (may_own && candidates_.size() < most_candidates) candidates_.push_back({std::move(name), place});
    }

    void add_members(const std::string& start_of_name, TypedPlace object) {
        if (object.type->kind != DataType::Kind::Struct || is_standard_class(*object.type)) return;
        for (const DataType::Member& member : memory_.members_of(object)) {
            if (member.name.starts_with('_')) continue;
            add(start_of_name + std::string(member.name), {object.address + member.offset, member.type});
        }
    }

    void look_into(const Candidate& candidate) {
        add_members(candidate.name + '.', candidate.place);
        const std::optional<Contents> contents = read_contents(memory_, candidate.place, 0);
        if (!contents || !contents->is_sound || contents->first.type == nullptr || !contents->first.address) return;
        const TypedPlace first = contents->first;
        const u64 distance = address_ - first.address;
        if (contents->form == Contents::Form::Pointer && contents->points_to_one) {
            if (distance < first.type->size) found_ = name_in_target(candidate.name, first, distance);
            add_members(candidate.name + "->", first);
        } else if (contents->form == Contents::Form::Sequence) {
            if (distance < contents->count * first.type->size) {
                found_ = name_in_elements(candidate.name, first, contents->count, distance);
            }
            add_elements(candidate.name, *contents);
        }
    }

    void add_elements(const std::string& array, const Contents& contents) {
        constexpr u64 most_elements = 256;
        if (contents.first.type->kind != DataType::Kind::Struct) return;
        for (u64 index = 0; index < std::min(contents.count, most_elements); index++) {
            add(fmt::format("{}[{}]", array, index), contents.element(index));
        }
    }

    TypedMemory& memory_;
    VirtAddr address_;
    std::vector<Candidate> candidates_;
    std::optional<NamedVariable> found_;
};

}  // namespace

NamedVariable name_variable(Inspector& inspector, const ThreadView& thread, VirtAddr address) {
    std::vector<Placed> variables;
    add_locals(inspector, thread, address, variables);
    add_globals(inspector, thread.process, variables);
    const size_t own_count = variables.size();
    for (const Pid other : view_process(inspector.kernel(), thread.process).threads) {
        if (other != thread.id) add_locals(inspector, view_thread(inspector.kernel(), other), address, variables);
    }
    for (const auto& [variable, place] : variables) {
        const u64 offset = address - place;
        if (offset >= variable->type->size) continue;
        const std::string part = part_at(*variable->type, offset);
        Enclosure around = find_enclosure(std::string(variable->name), place, *variable->type, offset);
        around.is_static = variable->address.has_value();
        return {std::string(variable->name) + part, types_at(*variable->type, offset), !part.empty(), around};
    }
    const AddressPlace place = place_address(inspector, thread.process, address);
    if (!place.variable.empty())
        return {.name = place.variable,
                .is_part = place.offset != 0,
                .around = {place.variable, address - place.offset, true}};
    TypedMemory memory(inspector, thread.process, word_size_of(thread.registers.mode));
    if (std::optional<NamedVariable> owned = OwnerSearch(memory, address).search(variables)) return *owned;
    variables.resize(own_count);
    return name_by_pointer(memory, variables, address);
}

std::string without_library_members(std::string name) {
    for (const char* inner : {".__", "->__", "._M_", "->_M_"}) {
        name.resize(std::min(name.size(), name.find(inner)));
    }
    return name;
}

}  // namespace cutaway
