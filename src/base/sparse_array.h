// A huge array of pages, most of them absent. A copy shares the pages until one side changes them.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "base/types.h"

namespace cutaway {

template <typename Page>
class SparseArray {
public:
    using Pointer = std::shared_ptr<Page>;

    const Page* find(u64 number) const {
        const auto directory = directories_.find(number / directory_size);
        return directory != directories_.end() ? (*directory->second)[number % directory_size].get() : nullptr;
    }

    Page& edit(u64 number) { return own(slot(number)); }

    // To share, replace or remove a whole page.
    Pointer& slot(u64 number) { return own(directories_[number / directory_size])[number % directory_size]; }

    // Visits the number of each page that is present, from `first` up to `end`.
    template <typename Visit>
    void for_each(u64 first, u64 end, Visit visit) const {
        auto directory = directories_.lower_bound(first / directory_size);
        for (; directory != directories_.end() && directory->first * directory_size < end; ++directory) {
            const u64 base = directory->first * directory_size;
            for (u64 number = std::max(first, base); number < std::min(end, base + directory_size); number++) {
                if ((*directory->second)[number - base]) visit(number);
            }
        }
    }

private:
    static constexpr u64 directory_size = 256;
    using Directory = std::array<Pointer, directory_size>;

    template <typename Shared>
    static Shared& own(std::shared_ptr<Shared>& shared) {
        if (!shared) shared = std::make_shared<Shared>();
        if (shared.use_count() > 1) shared = std::make_shared<Shared>(*shared);
        return *shared;
    }

    std::map<u64, std::shared_ptr<Directory>> directories_;
};

}  // namespace cutaway
