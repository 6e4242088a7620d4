// The dependency relation of the partial-order reduction: where a program's threads can affect one another. The search
// starts out knowing nothing, and so makes few choices. Whenever a run shows that a choice was missing, it learns that
// and starts again. A search that ends without learning anything has left out no choice that matters.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "kernel/step.h"

namespace cutaway::explore {

struct Knowledge {
    std::vector<VirtAddr> sites;           // instructions whose accesses have raced, in order
    std::map<Pid, os::SignalSet> signals;  // that a process may be sent at any time
    bool watches_processes = false;        // some call can tell just when another process starts or ends

    bool is_site(VirtAddr address) const { return std::ranges::binary_search(sites, address); }

    os::SignalSet signals_for(Pid process) const {
        const auto found = signals.find(process);
        return found != signals.end() ? found->second : 0;
    }

    os::Assumptions about(Pid process) const { return {signals_for(process), watches_processes}; }

    void add_site(VirtAddr address) {
        if (!is_site(address)) sites.insert(std::ranges::lower_bound(sites, address), address);
    }

    void add(const Knowledge& other) {
        for (const VirtAddr site : other.sites) {
            add_site(site);
        }
        for (const auto& [process, set] : other.signals) {
            signals[process] |= set;
        }
        watches_processes |= other.watches_processes;
    }

    bool operator==(const Knowledge&) const = default;
};

}  // namespace cutaway::explore
