#include "accelerator/x64/code_area.h"

#include "base/error.h"

namespace cutaway::accelerator::x64 {
void CodeArea::start(std::span<u8> memory) {
    holder_.reset();
    holder_.init(asmjit::Environment::host(), reinterpret_cast<u64>(memory.data()));
    holder_.textSection()->buffer() = {memory.data(), 0, memory.size(),
                                       asmjit::CodeBufferFlags::kIsExternal | asmjit::CodeBufferFlags::kIsFixed};
    holder_.setErrorHandler(this);
    holder_.attach(this);
}

void CodeArea::handleError(asmjit::Error /*error*/, const char* message, asmjit::BaseEmitter* /*origin*/) {
    bug(message);
}

void CodeArea::overflow() {
    bug("a trace has more code than there is room for");
}

}  // namespace cutaway::accelerator::x64
