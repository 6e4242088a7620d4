#include "cpu/interpreter/bytecode.h"

#include <cstring>
#include <utility>

#include "base/error.h"

namespace cutaway::interpreter {
namespace {

using ir::Opcode;
using ir::Value;

constexpr Word word_of(ir::Slot slot) {
    return slot / sizeof(u64);
}

Word last_word_of(const ir::Op& get_or_put) {
    return word_of(get_or_put.slot()) + (ir::is_vector(get_or_put.type) ? 1 : 0);
}

// The Address of a load or store, if it only adds a constant, which the access can do itself.
const ir::Op* displaced_address(const ir::Region& region, const ir::Op& op) {
    if (op.code != Opcode::Load && op.code != Opcode::Store) return nullptr;
    const ir::Op& address = region[ir::index(op.a)];
    return address.code == Opcode::Address && address.b == Value::None ? &address : nullptr;
}

}  // namespace

[[gnu::flatten]] Bytecode BytecodeWriter::write(const ir::Region& region, const FetchRule& rule, Arena& arena) {
    find_uses(region);
    steps_.clear();
    constants_.clear();
    next_value_ = frame::values;
    instruction_ = 0;

    std::optional<VirtAddr> last_byte;
    for (size_t position = 1; position < region.size(); position++) {
        const ir::Op& op = region[position];
        if (op.code != Opcode::Instruction) {
            if (notes_[position].last_use != 0) add_step(region, position);
            continue;
        }
        const VirtAddr address(op.constant);
        if (last_byte) instruction_++;
        if (rule.is_modelled && (!last_byte || rule.must_fetch(*last_byte, address, address + (op.detail - 1)))) {
            steps_.push_back({.code = Opcode::Instruction, .instruction = instruction_});
        }
        last_byte = address + (op.detail - 1);
    }
    invariant(next_value_ <= frame::size && frame::constants + constants_.size() <= frame::values,
              "a block has too many values");
    return {arena.keep_all(steps_).data(), arena.keep_all(constants_)};
}

// Goes backwards, so each operation knows by its turn whether anything reads it, and when its slot next changes.
void BytecodeWriter::find_uses(const ir::Region& region) {
    notes_.assign(region.size(), {});
    std::array<u16, ir::slot::count + 1> changed_at;
    std::memset(changed_at.data(), 0xff, sizeof changed_at);
    const auto next_change = [&](const ir::Op& op) {
        return std::min(changed_at[word_of(op.slot())], changed_at[last_word_of(op)]);
    };
    const auto use = [this](Value value, u16 position) {
        note(value).last_use = std::max(note(value).last_use, position);
    };

    for (size_t position = region.size(); position-- > 1;) {
        const ir::Op& op = region[position];
        Note& own = notes_[position];
        if (op.code == Opcode::Get) {
            own.is_slot_kept = own.last_use <= next_change(op);
        } else if (op.code == Opcode::Put) {
            use(op.a, position);
            own = {.last_use = 1, .is_slot_kept = note(op.a).last_use <= next_change(op)};
            changed_at[word_of(op.slot())] = changed_at[last_word_of(op)] = position;
        } else if (op.code > Opcode::Forget && (own.last_use != 0 || ir::has_effect(op))) {
            const ir::Op* address = displaced_address(region, op);
            own.last_use = std::max<u16>(own.last_use, 1);
            use(address != nullptr ? address->a : op.a, position);
            use(op.b, position);
            use(op.c, position);
            if ((op.code == Opcode::Call || op.code == Opcode::CallIf) && op.helper().writes) {
                std::fill(&changed_at[word_of(op.helper().first)], &changed_at[word_of(op.helper().end)], position);
            }
        }
    }
}

inline void BytecodeWriter::add_step(const ir::Region& region, size_t position) {
    const ir::Op& op = region[position];
    Note& own = notes_[position];
    if (op.code == Opcode::Constant) {
        own.word = constant(op.constant);
    } else if (op.code == Opcode::Put) {
        put(op, own.is_slot_kept);
    } else if (op.code == Opcode::Get) {
        own.word = own.is_slot_kept ? word_of(op.slot()) : new_value(op.type);
        if (!own.is_slot_kept) copy(word_of(op.slot()), own.word, op.type);
    } else {
        const ir::Op* address = displaced_address(region, op);
        const ir::Op& source = address != nullptr ? *address : op;
        own.word = new_value(op.type);
        steps_.push_back({op.code, op.type, op.detail, instruction_, own.word, note(source.a).word, note(op.b).word,
                          note(op.c).word, constant(source.constant)});
    }
}

// If the value has only just been made, its step can write the slot itself.
inline void BytecodeWriter::put(const ir::Op& op, bool is_slot_kept) {
    Word& word = note(op.a).word;
    Step* const last = steps_.empty() ? nullptr : &steps_.back();
    if (is_slot_kept && word >= frame::values && last->code != Opcode::Put && last->result == word &&
        last->instruction == instruction_ && ir::is_vector(last->type) == ir::is_vector(op.type)) {
        word = last->result = word_of(op.slot());
    } else {
        copy(word, word_of(op.slot()), op.type);
    }
}

inline void BytecodeWriter::copy(Word from, Word to, ir::Type type) {
    if (ir::is_vector(type)) copy(from++, to++, ir::Type::I64);
    Step* const last = steps_.empty() ? nullptr : &steps_.back();
    if (last == nullptr || last->code != Opcode::Put || last->instruction != instruction_ ||
        copies_in_last_step_ == 3) {
        steps_.push_back({.code = Opcode::Put, .instruction = instruction_, .result = to, .a = from});
        copies_in_last_step_ = 1;
    } else if (++copies_in_last_step_ == 2) {
        last->b = from;
        last->c = to;
    } else {
        last->d = from;
        last->e = to;
    }
}

inline Word BytecodeWriter::constant(u64 number) {
    if (number == 0) return frame::zero;
    constants_.push_back(number);
    return frame::constants + constants_.size() - 1;
}

inline Word BytecodeWriter::new_value(ir::Type type) {
    return std::exchange(next_value_, next_value_ + (ir::is_vector(type) ? 2 : 1));
}

}  // namespace cutaway::interpreter
