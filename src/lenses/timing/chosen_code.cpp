#include "lenses/timing/chosen_code.h"

#include "inspect/machine_code.h"

namespace cutaway::timing {
namespace {

// The optimiser makes copies with names such as "sum.constprop.0", and C++ adds parameters.
bool is_called(const Symbol& function, const std::string& name) {
    if (function.is_stub) return false;
    const std::string_view stem = function.linker_name.substr(0, function.linker_name.find('.'));
    if (function.linker_name == name || stem == name) return true;
    if (!stem.starts_with("_Z")) return false;
    const std::string whole = demangle(stem);
    const std::string brief = abbreviate_function_name(whole);
    return whole == name || brief == name || brief == name + "<…>" || brief.ends_with("::" + name);
}

}  // namespace

ChosenCode::Roles ChosenCode::find_roles(Binary& binary) {
    Roles roles;
    std::vector<const Symbol*> pending;
    for (const Symbol& function : binary.symbols().functions()) {
        for (const std::string& name : names_) {
            if (!is_called(function, name)) continue;
            found_.insert(name);
            roles[function.start] = Role::Chosen;
            pending.push_back(&function);
        }
    }
    while (!pending.empty()) {
        const Symbol& caller = *pending.back();
        pending.pop_back();
        scan_function(binary, caller, 0, [&](const ScannedInstruction& instruction) {
            const VirtAddr target = instruction.calls ? instruction.calls : instruction.jumps_to;
            const Symbol* callee = target ? binary.symbols().function_at(LinkAddr(target.value)) : nullptr;
            if (callee == nullptr || callee->is_stub) return true;
            if (roles.try_emplace(callee->start, Role::Callee).second) pending.push_back(callee);
            return true;
        });
    }
    return roles;
}

ChosenCode::Role ChosenCode::role_of(Inspector& inspector, CodeOrigin origin) {
    if (is_everything()) return Role::Chosen;
    const CodePlace place = inspector.locate(origin);
    if (place.function() == nullptr) return Role::Untimed;
    const auto [file, is_new] = files_.try_emplace(origin.file);
    if (is_new) file->second = find_roles(*place.binary);
    const auto found = file->second.find(place.function()->start);
    return found != file->second.end() ? found->second : Role::Untimed;
}

std::vector<std::string> ChosenCode::unknown_names() const {
    std::vector<std::string> unknown = names_;
    std::erase_if(unknown, [&](const std::string& name) { return found_.contains(name); });
    return unknown;
}

}  // namespace cutaway::timing
