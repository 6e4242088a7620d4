#include "inspect/variable_names.h"

#include <fmt/format.h>

#include "inspect/addresses.h"
#include "inspect/backtrace.h"

namespace cutaway {
namespace {

struct Placed {
    const Variable* variable = nullptr;
    VirtAddr address;
};

std::string types_at(const DataType& type, u64 offset, unsigned depth = 0) {
    constexpr unsigned deepest = 32;
    if (depth == deepest) return type.name;
    if (type.kind == DataType::Kind::Array && type.target->size > 0) {
        return types_at(*type.target, offset % type.target->size, depth + 1);
    }
    for (const DataType::Member& member : type.members) {
        if (offset - member.offset >= member.type->size) continue;
        return type.name + ' ' + types_at(*member.type, offset - member.offset, depth + 1);
    }
    return type.name;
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

// The nearest pointer at or below the address wins, but only a pointer to numbers is taken for an array.
NamedVariable name_by_pointer(Inspector& inspector, Pid process, const std::vector<Placed>& variables,
                              VirtAddr address) {
    u64 nearest = 1 << 16;
    NamedVariable named;
    for (const auto& [variable, place] : variables) {
        const DataType& type = *variable->type;
        if (type.kind != DataType::Kind::Pointer || type.target == nullptr || type.target->size == 0) continue;
        const DataType& target = *type.target;
        const u64 distance = address.value - inspector.read_word(process, place, type.size).value_or(0);
        if (distance >= nearest || (distance >= target.size && !target.members.empty())) continue;
        nearest = distance;
        const std::string part = part_at(target, distance % target.size);
        const std::string name = part.starts_with('.') ? fmt::format("{}->{}", variable->name, part.substr(1))
                                 : distance < target.size && part.empty()
                                     ? fmt::format("*{}", variable->name)
                                     : fmt::format("{}[{}]{}", variable->name, distance / target.size, part);
        named = {name, types_at(target, distance % target.size), !part.empty()};
        named.around = find_enclosure(fmt::format("*{}", variable->name), address - distance, target, distance);
        if (!target.members.empty() || target.kind == DataType::Kind::Array) continue;
        named.around.array_start = address - distance;
        named.around.array_size = (distance / target.size + 1) * target.size;
        named.around.element_size = target.size;
    }
    return named;
}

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
    variables.resize(own_count);
    return name_by_pointer(inspector, thread.process, variables, address);
}

std::string without_library_members(std::string name) {
    for (const char* inner : {".__", "->__", "._M_", "->_M_"}) {
        name.resize(std::min(name.size(), name.find(inner)));
    }
    return name;
}

}  // namespace cutaway
