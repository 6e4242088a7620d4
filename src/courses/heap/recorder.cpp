#include "courses/heap/recorder.h"

namespace cutaway::heap {

// It keeps to what the classic driver can replay: no null pointers, and no blocks of 0 bytes.
void Recorder::on_allocation(const Allocation& allocation) {
    const auto old = ids_.extract(allocation.old_block.value);
    if (!allocation.new_block) {
        if (old) requests_.push_back({Request::Kind::Free, old.mapped()});
        return;
    }
    const i64 id = old ? old.mapped() : next_id_++;
    requests_.push_back({old ? Request::Kind::Resize : Request::Kind::Allocate, id, std::max<u64>(allocation.size, 1)});
    ids_[allocation.new_block.value] = id;
}

}  // namespace cutaway::heap
