#include "explore/state.h"

#include <utility>

#include "base/lists.h"

namespace cutaway::explore {
namespace {

u64 digest_unfenced(const UnfencedStore& store) {
    return digest_of(store.site, store.word, store.bytes);
}

u64 digest_call(const EarlyCall& early) {
    if (early.call) return digest_of(early.call->kind, early.call->object);
    return digest_of(early.use.kind, early.use.process, early.use.descriptor, early.use.is_last);
}

u64 digest_kept(const KeptFootprint& kept) {
    return digest_of(kept.thread, kept.footprint.digest(), sum_of(kept.followers, digest_of<Pid>),
                     sum_of(kept.calls, digest_call));
}

u64 digest_twins(const Twins& twins) {
    const auto digest_twin = [](const Twin& twin) { return digest_of(twin.thread, twin.is_fresh, twin.is_joined); };
    return digest_of(twins.function, twins.argument, sum_of(twins.members, digest_twin));
}

}  // namespace

void Printed::append(std::string_view bytes) {
    constexpr size_t chunk_size = 2048;
    for (const char byte : bytes) {
        digest_ = digest_of(digest_ + static_cast<u8>(byte));
    }
    size_ += bytes.size();
    end_ += bytes;
    if (end_.size() >= chunk_size) chunks_.push_back(std::make_shared<std::string>(std::exchange(end_, {})));
}

std::string Printed::text() const {
    return concatenated(chunks_, [](const auto& chunk) { return *chunk; }) + end_;
}

// The lists that are summed are sets, whose order says only how the state was reached.
u64 fingerprint(State& state, const State& before, Move move, const Knowledge& knowledge) {
    const Pid moved = os::exists(move.drains) ? move.drains : move.thread;
    state.digest =
        digest_kernel(state.kernel(), {before.kernel(), before.digest, moved}, {state.retired_stacks, knowledge.sites});
    Digest digest;
    digest.add(state.digest.value, state.printed.digest(), sum_of(state.kept, digest_kept),
               sum_of(state.twins, digest_twins));
    for (const auto& [thread, notes] : state.notes) {
        digest.add(thread, notes.is_at_choice, notes.footprint.digest(), sum_of(notes.unfenced, digest_unfenced));
        for (const RunningHandler& handler : notes.handlers) {
            digest.add(handler.interrupted.digest());
        }
    }
    return digest.value();
}

}  // namespace cutaway::explore
