// Function hooks notice when a guest enters certain functions, without changing a byte of it. The functions are found
// by name in the symbol tables of the loaded files, and their addresses become breakpoints of the engine. To see a
// function return as well, hook the return address that is on the stack when it is entered.
//
// This class only keeps the addresses. Its owner hands them to whatever runs the machine, an Engine or a History.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "inspect/inspector.h"

namespace cutaway {

class FunctionHooks {
public:
    using Filter = bool (*)(std::string_view linker_name);

    FunctionHooks(Inspector& inspector, Filter is_wanted) : inspector_(&inspector), is_wanted_(is_wanted) {}

    // Hooks the wanted functions in whatever code the process has loaded since the last search.
    void search(Pid process);
    void add_address(VirtAddr address) { has_changed_ |= addresses_.insert(address).second; }

    const std::set<VirtAddr>& addresses() const { return addresses_; }
    bool take_change() { return std::exchange(has_changed_, false); }  // whether the addresses have changed
    bool has_found_function() const { return !functions_.empty(); }

    // The hooked function whose first instruction the thread is about to run, or null. A breakpoint stops every
    // process, and another process may have other code at that address.
    const Symbol* function_entered_by(const ThreadView& thread) const;

private:
    Inspector* inspector_;
    Filter is_wanted_;
    std::set<std::pair<const Binary*, u64>> searched_;  // files, with the bias at which they were loaded
    std::multimap<VirtAddr, std::pair<CodeOrigin, const Symbol*>> functions_;
    std::set<VirtAddr> addresses_;
    bool has_changed_ = false;
};

}  // namespace cutaway
