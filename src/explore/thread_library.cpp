#include "explore/thread_library.h"

#include "base/bits.h"
#include "base/lists.h"
#include "inspect/arguments.h"
#include "inspect/segments.h"
#include "kernel/step.h"

namespace cutaway::explore {
namespace {

std::optional<LibraryCall::Kind> kind_of_function(std::string_view name) {
    using enum LibraryCall::Kind;
    if (name == "pthread_mutex_lock") return Lock;
    if (name == "pthread_mutex_unlock") return Unlock;
    if (name == "sem_wait") return Wait;
    if (name == "sem_post") return Post;
    if (name == "pthread_create") return Create;
    if (name == "pthread_join") return Join;
    if (name == "pthread_cancel") return Cancel;

    if (name == "pthread_mutex_init" || name == "sem_init") return Initialise;

    // glibc calls the second first of all when a thread's function has returned. exit() calls it too, but only in the
    // midst of a call that has begun as a choice of its own.
    if (name == "pthread_exit" || name == "__call_tls_dtors") return End;
    if (name == "exit") return Other;

    // These look without waiting. A thread that waits touches nothing, so no conflict would show their need of a
    // choice.
    constexpr std::array looks = {
        "pthread_mutex_trylock", "pthread_mutex_timedlock", "pthread_mutex_clocklock", "pthread_mutex_destroy",
        "sem_trywait",           "sem_timedwait",           "sem_clockwait",           "sem_getvalue",
        "pthread_tryjoin_np",    "pthread_timedjoin_np",    "pthread_clockjoin_np"};
    if (contains(looks, name)) return Other;
    return std::nullopt;
}

template <typename Value>
Value peek_value(const Kernel& kernel, Host& host, Pid thread, VirtAddr address) {
    Value value{};
    peek(kernel, host, process_of(kernel, thread), address, {reinterpret_cast<u8*>(&value), sizeof value});
    return value;
}

// A mutex that is robust or lends priority keeps its owner's id in its first word, and is left to run as it will.
bool is_held_by_another(const Kernel& kernel, Host& host, Pid thread, VirtAddr mutex) {
    constexpr size_t owner = 2;
    constexpr u32 robust_or_with_priority = 0x70;
    const size_t kind = registers_of(kernel, thread).mode == CpuMode::Bits32 ? 3 : 4;
    const auto words = peek_value<std::array<u32, 5>>(kernel, host, thread, mutex);
    return words[0] != 0 && static_cast<Pid>(words[owner]) != thread && !os::has(words[kind], robust_or_with_priority);
}

// glibc describes its record of a thread to debuggers. Each field has three numbers: its size, its count and its
// offset.
u32 find_start_offset(const Kernel& kernel, Host& host, const LoadedCode& library) {
    const std::vector<Symbol>& variables = library.binary->symbols().variables();
    const auto field = std::ranges::find(variables, "_thread_db_pthread_start_routine", &Symbol::linker_name);
    if (field == variables.end()) return 0;
    const Pid thread = threads_of(kernel, first_pid).front();
    return peek_value<std::array<u32, 3>>(kernel, host, thread, library.place(field->start))[2];
}

}  // namespace

ThreadLibrary::ThreadLibrary(Inspector& inspector, Host& host) {
    if (threads_of(inspector.kernel(), first_pid).empty()) return;
    for (const LoadedCode& code : loaded_code(inspector, first_pid, true)) {
        const Symbols& symbols = code.binary->symbols();
        if (!code.binary->is_system_library() || symbols.function_named("__call_tls_dtors") == nullptr) continue;
        start_offset_ = find_start_offset(inspector.kernel(), host, code);
        for (const Symbol& function : symbols.functions()) {
            if (function.is_stub) continue;
            const VirtAddr entry = code.place(function.start);
            for (const std::string_view name : symbols.names_at(function.start)) {
                if (name == "pthread_self") pthread_self_ = entry;
                if (name == "pthread_detach") {
                    pthread_detach_ = entry;
                    detach_size_ = function.size;
                }
                if (const std::optional<LibraryCall::Kind> kind = kind_of_function(name))
                    functions_[entry] = {*kind, code_origin(inspector.kernel(), first_pid, entry)};
            }
        }
    }
}

std::vector<VirtAddr> ThreadLibrary::entry_points() const {
    std::vector<VirtAddr> entries = transformed(functions_, [](const auto& row) { return row.first; });
    if (!entries.empty()) extend(entries, {pthread_self_, pthread_detach_});
    return entries;
}

bool ThreadLibrary::has_entry_point(const Kernel& kernel, Pid process, VirtAddr address) const {
    const auto found = functions_.find(address);
    return found != functions_.end() && found->second.origin == code_origin(kernel, process, address);
}

std::optional<LibraryCall> ThreadLibrary::coming_call(const Kernel& kernel, Host& host, Pid thread) const {
    const CpuState& cpu = registers_of(kernel, thread);
    if (!has_entry_point(kernel, process_of(kernel, thread), cpu.rip)) return std::nullopt;
    if (os::next_step_of(kernel, thread).kind != NextStep::Kind::Instruction) return std::nullopt;

    const LibraryCall::Kind kind = functions_.at(cpu.rip).kind;
    if (kind == LibraryCall::Kind::End) return {{kind, thread_pointer(cpu)}};
    const auto argument = [&](unsigned index) -> u64 {
        const ArgumentPlace place = place_of_argument(cpu, index);
        return place.in_register ? cpu[*place.in_register] : peek_value<u32>(kernel, host, thread, place.on_stack);
    };
    return {{kind, VirtAddr(argument(0)), kind == LibraryCall::Kind::Join && argument(1) != 0}};
}

std::optional<ThreadStart> ThreadLibrary::start_of(const Kernel& kernel, Host& host, Pid thread) const {
    const Pid process = process_of(kernel, thread);
    if (start_offset_ == 0 || !has_entry_point(kernel, process, functions_.begin()->first)) return std::nullopt;
    const CpuState& cpu = registers_of(kernel, thread);
    const u64 word_size = word_size_of(cpu.mode);
    const auto word_at = [&](VirtAddr address) {
        return peek_value<u64>(kernel, host, thread, address) & low_mask(8 * word_size);
    };
    const VirtAddr record = thread_pointer(cpu);
    const auto shares_record = [&](Pid other) {
        return other != thread && thread_pointer(registers_of(kernel, other)) == record;
    };
    const VirtAddr function(word_at(record + start_offset_));
    if (!function || std::ranges::any_of(threads_of(kernel, process), shares_record)) return std::nullopt;
    return {{function, word_at(record + start_offset_ + word_size)}};
}

bool would_wait(const Kernel& kernel, Host& host, Pid thread, const LibraryCall& call) {
    const auto is_joined = [&](Pid other) {
        return other != thread && thread_pointer(registers_of(kernel, other)) == call.object;
    };
    switch (call.kind) {
    case LibraryCall::Kind::Lock: return is_held_by_another(kernel, host, thread, call.object);
    case LibraryCall::Kind::Wait: {
        std::array<u8, sizeof(u32)> count{};
        const size_t mapped = peek(kernel, host, process_of(kernel, thread), call.object, count);
        return mapped == count.size() && count == decltype(count){};
    }
    case LibraryCall::Kind::Join: return std::ranges::any_of(threads_of(kernel, process_of(kernel, thread)), is_joined);
    default: return false;
    }
}

}  // namespace cutaway::explore
