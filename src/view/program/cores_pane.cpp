// What each core is doing, and what waits in the store buffers. The way of an access over the bus comes with the
// caches' answer.
#include <cstring>

#include "base/bits.h"
#include "base/lists.h"
#include "base/text.h"
#include "inspect/variable_names.h"
#include "view/program/panes.h"
#include "view/program/stack.h"

namespace cutaway::view {
namespace {

// "count, counter.c:12"
std::string describe_whereabouts(Inspector& inspector, Pid thread) {
    constexpr size_t deepest = 32;
    const std::vector<Call> calls = find_calls(inspector, view_thread(inspector.kernel(), thread), deepest);
    const size_t own = users_call(calls);
    const std::string function = name_call(inspector, calls, own);
    const std::optional<SourceLine> line = calls[own].line();
    return line ? fmt::format("{}, {}", function, inspector.show(*line).file_and_line()) : function;
}

// The store's type is not known, so its bits are shown.
std::string show_bits(std::span<const u8> bytes) {
    if (bytes.size() > sizeof(u64)) return format_bytes(bytes, " ");
    u64 bits = 0;
    std::memcpy(&bits, bytes.data(), bytes.size());
    return format_hex(bits);
}

answers::WaitingStore show_store(Session& session, const ThreadView& thread, const BufferedStore& store) {
    Inspector& inspector = session.inspector();
    const std::string in_memory = inspector.read_bytes(thread.process, store.address, store.size);
    const CodePlace code = inspector.locate(thread.process, store.site);
    const auto line = code.binary != nullptr ? code.binary->users_line_at(code.address) : std::nullopt;
    return {.address = store.address,
            .name = name_variable(inspector, thread, store.address).name,
            .value = show_bits(std::span(store.bytes).first(store.size)),
            .in_memory = show_bits(byte_span(in_memory)),
            .place = line ? inspector.show(*line).file_and_line() : code.function_name()};
}

std::vector<answers::StoreBuffer> show_buffers(Session& session) {
    constexpr size_t most_shown = 8;
    std::vector<answers::StoreBuffer> buffers;
    for (const Pid id : thread_ids(session.kernel())) {
        const std::span<const BufferedStore> stores = buffered_stores(session.kernel(), id);
        if (stores.empty()) continue;
        const ThreadView thread = view_thread(session.kernel(), id);
        const std::span<const BufferedStore> oldest = stores.first(std::min(stores.size(), most_shown));
        const auto show = [&](const BufferedStore& store) { return show_store(session, thread, store); };
        buffers.push_back({id, transformed(oldest, show), stores.size() - oldest.size()});
    }
    return buffers;
}

}  // namespace

answers::Cores show_cores(Session& session, const Focus& /*focus*/) {
    const Kernel& kernel = session.kernel();
    const Hardware& hardware = hardware_of(kernel);
    answers::Cores shown = {.elapsed_cycles = elapsed_cycles(kernel),
                            .coherence_misses = hardware.totals().coherence_misses,
                            .buffers = show_buffers(session)};
    for (const CoreView& core : view_cores(kernel)) {
        answers::Core& card = shown.cores.emplace_back(answers::Core{.busy_cycles = core.busy_cycles});
        if (!os::exists(core.thread)) continue;
        card.thread = core.thread;
        card.place = describe_whereabouts(session.inspector(), core.thread);
        card.has_turn = core.thread == session.history().next_step().thread;
    }
    return shown;
}

}  // namespace cutaway::view
