#include "explore/state.h"

#include <utility>

#include "base/lists.h"

namespace cutaway::explore {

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

u64 fingerprint(State& state, const State& before, Move move) {
    state.digest = digest_kernel(state.kernel(), {before.kernel(), before.digest, move.thread}, state.retired_stacks);
    Digest digest;
    digest.add(state.digest.value, state.printed.digest());
    for (const auto& [thread, notes] : state.notes) {
        digest.add(thread, notes.is_at_choice, notes.footprint.digest());
        for (const RunningHandler& handler : notes.handlers) {
            digest.add(handler.interrupted.digest());
        }
    }
    return digest.value();
}

// The youngest comes first, so that a child which only exits is gone before the next is made.
std::optional<Move> local_move(const State& state) {
    std::optional<Move> move;
    for (const Pid thread : ready_threads(state.kernel())) {
        const auto notes = state.notes.find(thread);
        const bool is_at_choice = notes != state.notes.end() && notes->second.is_at_choice;
        if (!is_at_choice && (!move || thread > move->thread)) move = {thread};
    }
    return move;
}

std::vector<Move> moves_of_threads(const State& state, Host& host) {
    const Kernel& kernel = state.kernel();
    std::vector<Pid> ready = ready_threads(kernel);
    std::ranges::sort(ready);
    std::vector<Move> moves;
    for (const Pid id : ready) {
        const std::vector<Pid> children = os::children_to_choose_from(kernel, host, id);
        if (children.empty()) moves.push_back({id});
        for (const Pid child : children) {
            moves.push_back({id, child});
        }
    }
    return moves;
}

}  // namespace cutaway::explore
