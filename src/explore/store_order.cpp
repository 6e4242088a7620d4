#include "explore/store_order.h"

#include "base/lists.h"

namespace cutaway::explore {

void note_store_order(std::vector<UnfencedStore>& unfenced, const Footprint& footprint, const Knowledge& knowledge,
                      const std::function<CodeOrigin(VirtAddr)>& origin_of, Knowledge& learned) {
    for (const WordAccess& load : footprint.accesses()) {
        if (!load.was_chosen || !load.reads || load.is_kernels) continue;
        for (const UnfencedStore& store : unfenced) {
            const bool is_forwarded = load.word == store.word && (load.bytes & ~store.bytes) == 0;
            if (!is_forwarded) learned.passed_stores[store.site] = origin_of(store.site);
        }
    }
    std::erase_if(unfenced, [&](const UnfencedStore& store) { return learned.passed_stores.contains(store.site); });

    for (const WordAccess& access : footprint.accesses()) {
        if (!access.was_chosen || !access.writes || access.is_kernels || access.is_librarys) continue;
        if (!knowledge.is_site(access.site)) continue;
        if (access.reads && !knowledge.unlocked_updates.contains(access.site))
            learned.unlocked_updates.insert(access.site);
        const UnfencedStore store = {access.site, access.word, access.bytes};
        if (!knowledge.passed_stores.contains(store.site) && !contains(unfenced, store)) unfenced.push_back(store);
    }
}

}  // namespace cutaway::explore
