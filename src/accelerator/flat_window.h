// A place in the host's memory where guest pages lie in the order of their virtual addresses.
//
// Each frame of RAM is wherever the host put it, so a load must first load its page's place from the soft TLB. That
// doubles the time that a chain of pointers takes to follow. But a page in the window is at the window's start plus the
// low 32 bits of its address. Compiled code can go there at once, while it checks the soft TLB on the side.
//
// A frame is moved here when it is first used. That does not always pay: processes that take turns want the same
// places, and a frame that is shared with a copy of the machine must stay where it is. So the window keeps count of the
// time that it wastes, and is given up when that is more than it can have saved.
#pragma once

#include <bitset>
#include <functional>

#include "accelerator/host_pages.h"
#include "hardware/ram.h"

namespace cutaway::accelerator {

class FlatWindow {
public:
    // Returns false if the host has no room for it.
    bool open();

    u8* start() const { return start_; }
    u64 size() const { return written_places_ * page_size; }  // in the host's memory
    u8* place_of(VirtAddr page) const { return start_ + static_cast<u32>(page.value); }

    // Moves the frame to the page's place if it can, and any frame that is there out of it. `is_pointed_at` tells which
    // frames must not move.
    void take_in(Ram& ram, Frame frame, VirtAddr page, bool writes, const std::function<bool(Frame)>& is_pointed_at);

    // For each access to a page that is not in its place.
    void note_stray_access() { waste_ += waste_of_stray; }

    bool pays_after(u64 instructions) const { return waste_ < instructions + waste_allowed; }

private:
    // Waste is counted in instructions: the window saves about that much time while so many of them run.
    static constexpr u64 waste_of_stray = 2000;
    static constexpr u64 waste_of_eviction = 10'000;
    static constexpr u64 waste_allowed = 20'000'000;

    static constexpr size_t places_per_region = huge_page_size / page_size;

    struct Occupant {
        std::weak_ptr<Ram::Page> bytes;
        Frame frame{};
    };

    // The places that one huge page of the host would hold.
    struct Region {
        std::array<Occupant, places_per_region> occupants;
        std::bitset<places_per_region> used;     // the others hold zeros
        std::bitset<places_per_region> written;  // the others take none of the host's memory, unless the page is huge
        bool is_huge = false;
    };

    void note_written(size_t region_number, size_t index);
    void give_back_free_places();

    std::shared_ptr<HostPages> pages_;  // each frame in it keeps it, since a machine can outlive its CPU
    u8* start_ = nullptr;
    std::vector<std::unique_ptr<Region>> regions_;
    size_t written_places_ = 0;
    size_t next_clean_up_ = 0;  // at so many written places
    u64 waste_ = 0;
};

}  // namespace cutaway::accelerator
