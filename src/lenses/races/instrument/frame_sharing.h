// Another thread can reach a local variable only if its function has taken its address. Most functions take none, and
// then none of their accesses to their own frames need be watched.
#pragma once

#include <limits>

#include "inspect/machine_code.h"

namespace cutaway::races {

class FrameSharing {
public:
    // For code that cannot be read ahead, where anything may be shared.
    FrameSharing() = default;
    FrameSharing(const Binary& binary, const Symbol& function);

    // Whether the instruction's operand in memory is a part of the frame that no other thread can reach.
    bool is_private(const ScannedInstruction& instruction) const;

private:
    static constexpr i64 everything = std::numeric_limits<i64>::min();
    static constexpr i64 nothing = std::numeric_limits<i64>::max();

    bool is_frame_register(std::optional<Register> name) const {
        return name == Rsp || (name == Rbp && has_frame_pointer_);
    }
    void note_address_taken(const ScannedInstruction& instruction);

    bool has_frame_pointer_ = false;
    i64 lowest_shared_ = everything;  // counted from the frame pointer; a variable reaches upwards from its address
};

}  // namespace cutaway::races
