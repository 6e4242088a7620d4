#include "lenses/check/instrument/code_map.h"

#include "inspect/machine_code.h"
#include "lenses/check/instrument/analyses.h"

namespace cutaway::check {

VirtAddr Function::anchor(VirtAddr return_slot) const {
    if (frame.realignment == 0) return return_slot - binary->elf().word_size();
    return VirtAddr(align_down(return_slot.value - frame.above_gap, frame.realignment)) - frame.below_gap;
}

void Function::scan(const std::function<bool(const ScannedInstruction&)>& visit) const {
    scan_function(*binary, *symbol, load_bias, visit);
}

const Function& CodeMap::function_at(VirtAddr address, CodeOrigin origin) {
    const CodePlace place = inspector_.locate(origin);
    if (place.binary == nullptr) return functions_[{}];
    const auto [file, is_new_file] = files_.try_emplace(place.binary);
    if (is_new_file) file->second = examine_file(*place.binary);

    const u64 bias = address.value - place.address.value;
    const Symbol* symbol = file->second.is_loader ? nullptr : place.function();
    const auto [found, is_new] = functions_.try_emplace({place.binary, bias, symbol});
    Function& function = found->second;
    if (!is_new) return function;

    function = {.binary = place.binary, .file = &file->second, .load_bias = bias, .symbol = symbol};
    if (symbol != nullptr) function.start = VirtAddr(symbol->start.value + bias);
    classify(*this, function);
    return function;
}

std::vector<const Function*> CodeMap::functions() const {
    std::vector<const Function*> all;
    for (const auto& [key, function] : functions_) {
        if (function.binary != nullptr) all.push_back(&function);
    }
    return all;
}

LocationId CodeMap::location_at(VirtAddr address, CodeOrigin origin, const Function& function) {
    const auto [found, is_new] =
        location_ids_.try_emplace({address, origin}, static_cast<LocationId>(locations_.size()));
    if (!is_new) return found->second;
    CodeLocation& location = locations_.emplace_back(address, origin, &function);
    if (!is_program_code(function.level)) return found->second;
    location.users_line = function.binary->users_line_at(function.link_address(address));
    location.is_users =
        location.users_line || (function.scope == nullptr && function.binary->is_users(*function.symbol));
    return found->second;
}

size_t CodeMap::Hash::operator()(const StackTrace& trace) const {
    constexpr size_t odd_factor = 1'000'003;
    size_t hash = 0;
    for (const LocationId location : trace) {
        hash = hash * odd_factor + static_cast<u32>(location);
    }
    return hash;
}

StackTraceId CodeMap::intern(const StackTrace& trace) {
    const auto [found, is_new] = trace_ids_.try_emplace(trace, static_cast<StackTraceId>(traces_.size()));
    if (is_new) traces_.push_back(trace);
    return found->second;
}

const CodeLocation* CodeMap::users_location(StackTraceId id) const {
    const auto* found = std::ranges::find_if(trace(id), [this](LocationId call) { return location(call).is_users; });
    return found != trace(id).end() ? &location(*found) : nullptr;
}

const GlobalVariable* CodeMap::global(u32 number) const {
    return number != 0 && number < globals_.size() ? &globals_[number] : nullptr;
}

u32 CodeMap::add_local(const LocalVariable& local) {
    locals_.push_back(local);
    return locals_.size() - 1;
}

u32 CodeMap::add_global(const GlobalVariable& global) {
    const auto [found, is_new] =
        global_numbers_.try_emplace({global.variable, global.start, global.object.begin()}, globals_.size());
    if (is_new) globals_.emplace_back(global).object.birth = found->second;
    return found->second;
}

}  // namespace cutaway::check
