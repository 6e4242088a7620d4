#include "lenses/logs/binding_lens.h"

#include <elf.h>

#include "base/messages.h"
#include "base/text.h"
#include "inspect/arguments.h"
#include "inspect/backtrace.h"

namespace cutaway {
namespace {

enum class SlotKind : u8 { Address, Function, Copy, ThreadLocal, Unknown };

// IA32 gives the first four the same numbers. A thread-local variable may have a second slot, which is passed over.
SlotKind kind_of(u32 type, unsigned word_size) {
    switch (type) {
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT: return SlotKind::Address;
    case R_X86_64_JUMP_SLOT: return SlotKind::Function;
    case R_X86_64_COPY: return SlotKind::Copy;
    default: break;
    }
    const bool is_thread_local = word_size == 8 ? type == R_X86_64_DTPMOD64 || type == R_X86_64_TPOFF64
                                                : type == R_386_TLS_DTPMOD32 || type == R_386_TLS_TPOFF;
    return is_thread_local ? SlotKind::ThreadLocal : SlotKind::Unknown;
}

// The compiler's start-up code brings these into every file.
bool is_start_up_name(std::string_view name) {
    return name.starts_with("_ITM_") || name == "__gmon_start__" || name == "__cxa_finalize" ||
           name == "__libc_start_main" || name == "_IO_stdin_used";
}

}  // namespace

std::string render(const Binding& binding, const Style& style) {
    constexpr std::array moments = {tr_later("bound at load:"), tr_later("bound in dlopen:"),
                                    tr_later("bound at first call:"), tr_later("bound by dlsym:")};
    std::string text = fmt::format("{} ", tr(moments[static_cast<size_t>(binding.moment)]));
    text += tr("{} in {} -> {}", style.bold(printable(binding.symbol)), printable(binding.user),
               binding.provider.empty() ? tr("nothing") : style.note(printable(binding.provider)));
    std::vector<std::string> details;
    if (binding.is_copy) {
        details.push_back(
            tr("copied from {} to {}", format_hex(binding.address.value), format_hex(binding.slot.value)));
    } else if (binding.before) {
        details.push_back(tr("slot {} was {}, is {}", format_hex(binding.slot.value), format_hex(binding.before.value),
                             format_hex(binding.address.value)));
    } else if (binding.address) {
        details.push_back(format_hex(binding.address.value));
    }
    if (binding.caller.line != 0) details.push_back(tr("from {}", printable(binding.caller.file_and_line())));
    if (!details.empty()) text += style.faint(fmt::format(" ({})", fmt::join(details, "; ")));
    if (!binding.hidden.empty()) {
        text += style.warning(tr(", not {}", printable(join(binding.hidden, ", "))));
    }
    return binding.process == first_pid ? text + '\n'
                                        : fmt::format("[pid {:>3}] {}\n", number_of(binding.process), text);
}

bool BindingLens::wants_logged(const LoggedInstruction& instruction) {
    const Binary* binary = inspector_.binary(instruction.origin.file);
    is_loaders_.resize(std::max<size_t>(is_loaders_.size(), instruction.number + 1));
    return is_loaders_[instruction.number] = binary != nullptr && binary->is_loader();
}

void BindingLens::forget_layout() {
    loaded_.reset();
    callees_.clear();
}

const BindingLens::File& BindingLens::read_file(u64 id, Binary& binary) {
    const auto [found, is_new] = files_.try_emplace(id, File{&binary});
    File& file = found->second;
    if (!is_new) return file;
    for (const ElfFile::Relocation& relocation : binary.elf().relocations()) {
        if (!relocation.symbol.empty()) file.relocations[relocation.slot] = relocation;
    }
    std::ranges::copy(binary.elf().exported_names(), std::inserter(file.exports, file.exports.end()));
    return file;
}

const std::vector<BindingLens::Loaded>& BindingLens::loaded() {
    if (loaded_) return *loaded_;
    loaded_.emplace();
    for (const RegionView& region : view_regions(inspector_.kernel(), process_)) {
        Binary* binary = region.offset == 0 ? inspector_.binary(region.code_file) : nullptr;
        const ElfFile::Segment* first = binary != nullptr ? binary->elf().find_segment(PT_LOAD) : nullptr;
        if (first == nullptr || (!loaded_->empty() && region.start < loaded_->back().end)) continue;
        Loaded object = {&read_file(region.code_file, *binary), region.start.value - first->start.page_start().value,
                         region.start};
        for (const ElfFile::Segment& segment : binary->elf().segments()) {
            if (segment.type == PT_LOAD) object.end = VirtAddr(object.bias + segment.start.value + segment.memory_size);
        }
        loaded_->push_back(object);
    }
    return *loaded_;
}

const BindingLens::Loaded* BindingLens::loaded_at(VirtAddr address) {
    const auto after = std::ranges::upper_bound(loaded(), address, {}, &Loaded::start);
    return after != loaded().begin() && address < after[-1].end ? &after[-1] : nullptr;
}

SourcePlace BindingLens::find_caller() {
    constexpr size_t deepest = 4;  // the loader's own frames, and then the caller's
    if (!has_registers_) return {};
    const ThreadView thread = view_thread(inspector_.kernel(), thread_);
    for (const StackFrame& frame : name_frames(inspector_, unwind_stack(inspector_, thread, deepest)).frames) {
        if (!is_dynamic_loader(frame.binary)) return frame.is_users ? frame.source : SourcePlace{};
    }
    return {};
}

void BindingLens::announce(Binding binding, std::string_view name, const Loaded* user, const Loaded* provider) {
    const auto is_systems = [](const Loaded* some) {
        return some == nullptr || some->file->binary->is_system_library();
    };
    binding.process = process_;
    binding.symbol = demangle(name);
    binding.user = user != nullptr ? user->file->binary->file_name() : "?";
    binding.provider = provider != nullptr ? provider->file->binary->file_name() : "";
    binding.is_internal = (is_systems(user) && is_systems(provider)) || is_start_up_name(name);
    for (const Loaded& other : loaded()) {
        const bool is_rival = provider != nullptr && &other != provider && !(binding.is_copy && &other == user);
        if (is_rival && other.file->exports.contains(name)) binding.hidden.push_back(other.file->binary->file_name());
    }
    tell_(binding);
}

void BindingLens::note_store(VirtAddr slot, VirtAddr last_read) {
    const Loaded* user = loaded_at(slot);
    if (user == nullptr) return;
    const auto found = user->file->relocations.find(LinkAddr(slot.value - user->bias));
    if (found == user->file->relocations.end()) return;
    const ElfFile::Relocation& relocation = found->second;
    const ElfFile& elf = user->file->binary->elf();
    const bool is_in_dlopen =
        std::ranges::count(loader_calls_[thread_].frames(), Callee::Dlopen, &LoaderCall::callee) > 0;
    Binding binding = {.moment = is_in_dlopen ? Binding::Moment::Dlopen : Binding::Moment::Load,
                       .address = VirtAddr(inspector_.read_word(process_, slot, elf.word_size()).value_or(0)),
                       .slot = slot};

    switch (kind_of(relocation.type, elf.word_size())) {
    case SlotKind::Unknown: return;
    case SlotKind::Address: binding.address -= relocation.addend; break;
    case SlotKind::Copy:
        binding.is_copy = true;
        binding.address = last_read;
        break;
    case SlotKind::ThreadLocal: {
        binding.address = {};
        const auto has_it = [&](const Loaded& some) { return some.file->exports.contains(relocation.symbol); };
        const auto provider = std::ranges::find_if(loaded(), has_it);
        return announce(binding, relocation.symbol, user, provider != loaded().end() ? &*provider : nullptr);
    }
    case SlotKind::Function:
        // For lazy binding, the slot first points back into the PLT, from where the first call goes to the loader.
        const ElfFile::Section* section = elf.section_at(LinkAddr(binding.address.value - user->bias));
        if (section != nullptr && section->name == ".plt") {
            lazy_slots_[process_][slot] = binding.address;
            return;
        }
        if (const auto lazy = lazy_slots_[process_].extract(slot)) {
            binding.moment = Binding::Moment::FirstCall;
            binding.before = lazy.mapped();
            binding.caller = find_caller();
        }
    }
    announce(binding, relocation.symbol, user, loaded_at(binding.address));
}

void BindingLens::on_log(std::span<const LogEntry> entries) {
    bool is_loaders = false;
    VirtAddr last_store;
    for (const LogEntry& entry : entries) {
        if (entry.kind() == LogEntry::Kind::Instruction) {
            is_loaders = is_loaders_[entry.number()];
        } else if (is_loaders && !entry.writes()) {
            last_read_ = entry.address();
        } else if (is_loaders && std::exchange(last_store, entry.address()) != entry.address()) {
            note_store(entry.address(), last_read_);
        }
    }
}

BindingLens::Callee BindingLens::identify(VirtAddr target) {
    const auto [found, is_new] = callees_.try_emplace(target.value, Callee::Other);
    if (const Symbol* function = is_new ? inspector_.locate(process_, target).function() : nullptr) {
        if (function->linker_name == "dlopen") found->second = Callee::Dlopen;
        if (function->linker_name == "dlsym" || function->linker_name == "dlvsym") found->second = Callee::Dlsym;
    }
    return found->second;
}

void BindingLens::on_call(VirtAddr site, VirtAddr target, VirtAddr stack) {
    constexpr size_t longest_name = 4096;
    const Callee callee = identify(target);
    if (callee == Callee::Other) return;
    log_.flush();
    const VirtAddr second_argument(read_argument(inspector_, view_thread(inspector_.kernel(), thread_), 1));
    const std::string name =
        callee == Callee::Dlsym ? inspector_.read_text(process_, second_argument, longest_name) : "";
    loader_calls_[thread_].push({{stack}, callee, site, name});
}

void BindingLens::on_return(VirtAddr /*target*/, VirtAddr stack) {
    has_registers_ = true;
    log_.flush();
    has_registers_ = false;
    loader_calls_[thread_].end_calls_below(stack + 1, [&](const LoaderCall& call) {
        if (call.callee != Callee::Dlsym || call.return_slot() != stack) return;
        const VirtAddr address(view_thread(inspector_.kernel(), thread_).registers[Rax]);
        const CodePlace site = inspector_.locate(process_, call.site);
        const std::optional<SourceLine> line =
            site.binary != nullptr ? site.binary->users_line_at(site.address) : std::nullopt;
        announce({.moment = Binding::Moment::Dlsym,
                  .address = address,
                  .caller = line ? inspector_.show(*line) : SourcePlace{}},
                 call.symbol, loaded_at(call.site), loaded_at(address));
    });
}

void BindingLens::on_switch(Pid process, Pid thread) {
    if (process != process_) forget_layout();
    process_ = process;
    thread_ = thread;
}

void BindingLens::on_fork(const ForkEvent& fork) {
    if (fork.child != fork.parent) lazy_slots_[fork.child] = lazy_slots_[fork.parent];
}

void BindingLens::on_exit(Pid process, ExitStatus /*status*/) {
    lazy_slots_.erase(process);
    loader_calls_.erase(process);
    forget_layout();
}

}  // namespace cutaway
