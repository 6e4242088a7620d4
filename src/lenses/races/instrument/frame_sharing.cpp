#include "lenses/races/instrument/frame_sharing.h"

namespace cutaway::races {

FrameSharing::FrameSharing(const Binary& binary, const Symbol& function) : lowest_shared_(nothing) {
    // Optimised code may use %rbp as it does any register. It is a frame pointer if it is set just after it is saved.
    bool has_just_saved_rbp = false;
    scan_function(binary, function, 0, [&](const ScannedInstruction& instruction) {
        if (has_just_saved_rbp && instruction.is_move(Rsp, Rbp)) {
            has_frame_pointer_ = true;
        } else {
            note_address_taken(instruction);
        }
        if (instruction.is(ZYDIS_MNEMONIC_PUSH) || instruction.target == Rsp) {
            has_just_saved_rbp = instruction.source == Rbp;
        }
        return true;
    });
}

void FrameSharing::note_address_taken(const ScannedInstruction& instruction) {
    if (instruction.target == Rsp) return;
    if (instruction.is_lea() && is_frame_register(instruction.base)) {
        lowest_shared_ = std::min(lowest_shared_, instruction.base == Rbp ? instruction.displacement : everything);
    } else if (is_frame_register(instruction.source)) {
        lowest_shared_ = everything;
    }
}

bool FrameSharing::is_private(const ScannedInstruction& instruction) const {
    if (!instruction.has_memory || !is_frame_register(instruction.base)) return false;
    if (lowest_shared_ == everything || lowest_shared_ == nothing) return lowest_shared_ == nothing;
    return instruction.base == Rsp || (!instruction.index && instruction.displacement < lowest_shared_);
}

}  // namespace cutaway::races
