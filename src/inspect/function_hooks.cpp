#include "inspect/function_hooks.h"

#include "inspect/inspector.h"

namespace cutaway {

void FunctionHooks::search(Pid process) {
    for (const LoadedCode& code : loaded_code(*inspector_, process, true)) {
        if (!searched_.emplace(code.binary, code.bias).second) continue;
        for (const Symbol& function : code.binary->symbols().functions()) {
            if (function.is_stub || !is_wanted_(function.linker_name)) continue;
            const VirtAddr entry = code.place(function.start);
            functions_.insert({entry, {code_origin(inspector_->kernel(), process, entry), &function}});
            add_address(entry);
        }
    }
}

const Symbol* FunctionHooks::function_entered_by(const ThreadView& thread) const {
    const VirtAddr address = thread.registers.rip;
    for (auto [hook, end] = functions_.equal_range(address); hook != end; ++hook) {
        const auto& [origin, function] = hook->second;
        if (origin == code_origin(inspector_->kernel(), thread.process, address)) return function;
    }
    return nullptr;
}

}  // namespace cutaway
