// The dependency relation of the partial-order reduction: where a program's threads can affect one another. The search
// starts out knowing nothing, and so makes few choices. Whenever a run shows that a choice was missing, it learns that
// and starts again. A search that ends without learning anything has left out no choice that matters.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "explore/thread_library.h"
#include "kernel/streams.h"

namespace cutaway::explore {

enum class MemoryModel : u8 { TotalStoreOrder, SequentialConsistency };

// Calls on pipes and sockets are told apart by this much. The stream itself may differ from run to run.
struct StreamCall {
    os::StreamUse::Kind kind = os::StreamUse::Kind::Other;
    Pid process{};
    i32 descriptor = 0;

    static StreamCall of(const os::StreamUse& use) { return {use.kind, use.process, use.descriptor}; }
    auto operator<=>(const StreamCall&) const = default;
};

// An access of a thread that has joined some of the twins that run a function, and not yet all; see twins.h.
struct Touch {
    VirtAddr function;
    Pid thread{};
    u64 word = 0;  // these two as in WordAccess
    u8 bytes = 0;
    bool writes = false;

    auto operator<=>(const Touch&) const = default;
};

struct Knowledge {
    // These five are given, and never learned.
    bool logs_accesses = true;         // a run without the log is quicker, but shows no races
    bool clock_waits = false;          // time passes only while every thread is blocked or spinning
    bool watches_descriptors = false;  // it may matter which numbers threads get for them
    MemoryModel memory_model = MemoryModel::SequentialConsistency;
    ThreadLibrary library;

    std::vector<VirtAddr> sites;           // instructions whose accesses have raced, in order
    std::map<Pid, os::SignalSet> signals;  // that a process may be sent at any time
    bool watches_processes = false;        // some call can tell just when another process starts or ends
    bool watches_threads = false;

    // The sites whose stores are worth holding in a buffer; see store_order.h.
    std::map<VirtAddr, CodeOrigin> passed_stores;
    std::set<VirtAddr> unlocked_updates;

    // The calls that cannot be made early, since some thread can tell when they are made; see early_calls.h.
    std::set<LibraryCall> watched_calls;
    std::set<StreamCall> watched_stream_calls;
    bool watches_all_calls = false;
    bool watches_all_streams = false;

    std::set<VirtAddr> unlike_functions;  // the program can tell apart the threads that run these
    std::set<Touch> touches_between_joins;

    bool is_site(VirtAddr address) const { return std::ranges::binary_search(sites, address); }
    bool has_stores_to_hold() const { return !passed_stores.empty() || !unlocked_updates.empty(); }

    os::SignalSet signals_for(Pid process) const {
        const auto found = signals.find(process);
        return found != signals.end() ? found->second : 0;
    }

    os::Assumptions about(Pid process) const { return {signals_for(process), watches_processes, clock_waits}; }

    // Whether it knows of some step that needs a choice.
    bool has_choice_points() const { return !sites.empty() || !watched_calls.empty() || !watched_stream_calls.empty(); }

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
        watches_threads |= other.watches_threads;
        passed_stores.insert(other.passed_stores.begin(), other.passed_stores.end());
        unlocked_updates.insert(other.unlocked_updates.begin(), other.unlocked_updates.end());
        watched_calls.insert(other.watched_calls.begin(), other.watched_calls.end());
        watched_stream_calls.insert(other.watched_stream_calls.begin(), other.watched_stream_calls.end());
        watches_all_calls |= other.watches_all_calls;
        watches_all_streams |= other.watches_all_streams;
        unlike_functions.insert(other.unlike_functions.begin(), other.unlike_functions.end());
        touches_between_joins.insert(other.touches_between_joins.begin(), other.touches_between_joins.end());
    }

    bool operator==(const Knowledge&) const = default;
};

}  // namespace cutaway::explore
