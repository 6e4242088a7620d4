// What each pane of the page shows of the focus.
#pragma once

#include "view/program/answers/caches.h"
#include "view/program/answers/code.h"
#include "view/program/answers/cores.h"
#include "view/program/answers/kernel.h"
#include "view/program/answers/linking.h"
#include "view/program/answers/memory.h"
#include "view/program/answers/outcomes.h"
#include "view/program/answers/paging.h"
#include "view/program/look_ahead.h"
#include "view/program/session.h"

namespace cutaway::view {

answers::Place show_place(Session& session, const Focus& focus);
answers::Source show_source(Session& session, const std::string& path);
answers::Listing show_instructions(Session& session, const Focus& focus, size_t frame);
answers::Registers show_registers(Session& session, const Focus& focus);
answers::Output show_output(Session& session, const Focus& focus);
answers::Cores show_cores(Session& session, const Focus& focus);

answers::Memory show_memory(Session& session, const Focus& focus, const std::vector<std::string>& opened);

// These look at other moments, and leave the history at one of them.
answers::Linking show_linking(Session& session, const Focus& focus);
answers::Caches show_caches(Session& session, const Focus& focus);
answers::Paging show_paging(Session& session, const Focus& focus, std::optional<VirtAddr> chosen);
answers::Dump show_dump(Session& session, const Focus& focus, std::optional<VirtAddr> chosen);

// The hits and misses on each element of an array, kept from one question to the next as it only needs adding to.
struct ArrayTally {
    struct Shape {
        Pid process{};
        VirtAddr start;
        u64 size = 0;
        u64 element_size = 0;
        u64 row_length = 0;

        bool operator==(const Shape&) const = default;
    };
    struct Cell {
        u64 accesses = 0;
        u64 misses = 0;
    };

    Shape shape;
    Moment reached = 0;
    std::vector<Cell> cells;
    Cell total;
};

// The array that holds `datum`, or else the largest in sight.
std::optional<answers::ArrayMap> show_array(Session& session, const Focus& focus, std::optional<VirtAddr> datum,
                                            ArrayTally& tally);

answers::Kernel show_kernel(Session& session, const Focus& focus);

// Of the whole run, so it needs no focus.
answers::Graph show_process_graph(Session& session);

}  // namespace cutaway::view
