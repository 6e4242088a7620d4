// Sees each symbol as the dynamic loader binds it. To bind a symbol is to fill the slot that a relocation names, so
// this watches the loader's stores. The guest is not asked anything, and runs just as it would unwatched.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "base/terminal.h"
#include "inspect/call_stack.h"
#include "lenses/logs/instruction_log.h"

namespace cutaway {

struct Binding {
    enum class Moment : u8 { Load, Dlopen, FirstCall, Dlsym };

    Pid process{};
    Moment moment = Moment::Load;
    std::string symbol;
    std::string user;                 // the file that refers to it
    std::string provider;             // empty if no file has it
    std::vector<std::string> hidden;  // other files that define it too
    bool is_copy = false;             // a library's variable was copied into the program
    bool is_internal = false;         // among the system's libraries
    VirtAddr address;                 // none for a thread-local variable
    VirtAddr slot;                    // none for dlsym
    VirtAddr before;                  // what the slot held until a first call
    SourcePlace caller;
};

std::string render(const Binding& binding, const Style& style);

class BindingLens : public Observer, public LogReader {
public:
    using Listener = std::function<void(const Binding&)>;

    BindingLens(Inspector& inspector, InstructionLog& log, Listener tell)
        : inspector_(inspector), log_(log), tell_(std::move(tell)) {}

    bool wants_logged(const LoggedInstruction& instruction) override;
    void on_log(std::span<const LogEntry> entries) override;

    CpuInterests interests() const override { return {.calls = true}; }
    void on_call(VirtAddr site, VirtAddr target, VirtAddr stack) override;
    void on_return(VirtAddr target, VirtAddr stack) override;

    void on_switch(Pid process, Pid thread) override;
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override { on_exit(process, {}); }
    void on_exit(Pid process, ExitStatus status) override;
    void on_map(const MappingEvent& /*mapping*/) override { forget_layout(); }
    void on_unmap(const MappingEvent& /*mapping*/) override { forget_layout(); }

private:
    struct File {
        Binary* binary = nullptr;
        std::map<LinkAddr, ElfFile::Relocation> relocations;  // those with a symbol, by slot
        std::set<std::string_view> exports;
    };

    struct Loaded {
        const File* file;
        u64 bias;  // added to its link addresses
        VirtAddr start;
        VirtAddr end;
    };

    enum class Callee : u8 { Other, Dlopen, Dlsym };

    struct LoaderCall : ShadowFrame {
        Callee callee = Callee::Other;
        VirtAddr site;
        std::string symbol;
    };

    void forget_layout();
    const File& read_file(u64 id, Binary& binary);
    const std::vector<Loaded>& loaded();
    const Loaded* loaded_at(VirtAddr address);
    Callee identify(VirtAddr target);
    SourcePlace find_caller();
    void note_store(VirtAddr slot, VirtAddr last_read);
    void announce(Binding binding, std::string_view name, const Loaded* user, const Loaded* provider);

    Inspector& inspector_;
    InstructionLog& log_;
    Listener tell_;
    Pid process_ = first_pid;
    Pid thread_ = first_pid;
    bool has_registers_ = false;    // they are up to date only in an event of the CPU
    std::vector<bool> is_loaders_;  // by instruction number
    VirtAddr last_read_;

    std::map<u64, File> files_;
    std::optional<std::vector<Loaded>> loaded_;  // in the running process, as are the callees
    std::unordered_map<u64, Callee> callees_;
    std::map<Pid, std::map<VirtAddr, VirtAddr>> lazy_slots_;   // by process: what each holds until it is bound
    std::map<Pid, ShadowCallStack<LoaderCall>> loader_calls_;  // by thread
};

}  // namespace cutaway
