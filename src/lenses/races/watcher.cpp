#include "lenses/races/watcher.h"

#include "inspect/arguments.h"

namespace cutaway::races {

void Watcher::select_thread(Pid id) {
    if (thread_ != nullptr) {
        thread_->context = bench.context;
        thread_->calls.attach(nullptr);
    }
    const auto found = state.threads.find(id);
    thread_ = found != state.threads.end() ? &found->second : nullptr;
    if (thread_ == nullptr) return;
    process_ = &state.processes.at(thread_->process);
    thread_->calls.attach(&bench.calls);
    bench.context = thread_->context;
    bench.layers = detector().history().cache_of(thread_->index).entries();
    update_epoch();
}

MemoryReader Watcher::reader(VirtAddr address) {
    translations_.forget();
    return {inspector, translations_, thread_->process, address};
}

u64 Watcher::argument(unsigned index) {
    const ArgumentPlace place = place_of_argument(*registers, index);
    if (place.in_register) return (*registers)[*place.in_register];
    return reader(place.on_stack).read(word_size_of(thread_->mode)).value_or(0);
}

}  // namespace cutaway::races
