#include "inspect/function_hooks.h"

#include "inspect/loaded_code.h"

namespace cutaway {

void FunctionHooks::search(Pid process) {
    for (const LoadedCode& code : loaded_code(*inspector_, process, true)) {
        if (!searched_.emplace(code.binary, code.bias).second) continue;
        for (const Symbol& function : code.binary->symbols().functions()) {
            if (function.is_stub || !is_wanted_(function.linker_name)) continue;
            functions_[{code.binary, function.start}] = &function;
            add_address(code.place(function.start));
        }
    }
}

const Symbol* FunctionHooks::function_entered_by(const ThreadView& thread) const {
    const CodePlace place = inspector_->locate(thread.process, thread.registers.rip);
    const auto found = functions_.find({place.binary, place.address});
    return found != functions_.end() ? found->second : nullptr;
}

}  // namespace cutaway
