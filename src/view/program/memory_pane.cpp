

#include "base/bits.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "inspect/addresses.h"
#include "inspect/typed_values.h"
#include "view/program/panes.h"
#include "view/program/picture.h"

namespace cutaway::view {
namespace {

using answers::Value;
using Kind = DataType::Kind;
using Role = Object::Role;

constexpr size_t most_bytes_shown = 64;
constexpr size_t most_bytes_read = 64 << 10;
constexpr size_t most_parts = 400;  // of one object
constexpr size_t most_dumped_words = 8;

// A short std::string keeps its characters inside itself, and a long one on the heap.
bool is_string(const DataType& type) {
    return type.members.size() > 1 && type.members[0].name == "_M_dataplus" &&
           type.name.find("wchar") == type.name.npos;
}

// Turns the bytes of one object into a tree of values.
class ValueWriter {
public:
    ValueWriter(Session& session, const Focus& focus, const Picture& picture)
        : session_(session), inspector_(session.inspector()), focus_(focus), picture_(picture) {}

    Value write(const Object& object) {
        begin(object.start,
              inspector_.read_bytes(focus_.process(), object.start, std::min(object.size, most_bytes_read)));
        follows_pointers_ = !object.is_unset;
        Value value = object.type != nullptr ? typed(*object.type, 0, false) : untyped(object);
        if (object.role == Role::Block) set_extent(value, 0, object.size);
        if (object.type != nullptr && value.members && object.size > object.type->size) {
            value.more = object.size - object.type->size;
        }
        value.name = object.name;
        value.role = object.role;
        if (!object.operand.empty()) value.operand = object.operand;
        if (!object.callee.empty()) value.callee = object.callee;
        if (object.is_unset) value.unset = true;
        if (object.is_damaged) value.damaged = true;
        return value;
    }

    Value write(const LooseVariable& loose) {
        begin({}, loose.bytes);
        Value value = typed(*loose.variable->type, 0, false);
        if (loose.bytes.empty()) value = common(0, 0);
        if (loose.bytes.empty()) value.text = tr("optimised out");
        value.name = loose.variable->name;
        value.role = loose.variable->is_parameter ? Role::Argument : Role::Local;
        const bool is_in_register = loose.location.kind == Location::Kind::Register;
        value.in_register = is_in_register ? name_register(loose.location.value, focus_.thread.registers.mode) : "";
        return value;
    }

private:
    void begin(VirtAddr start, std::string bytes) {
        start_ = start;
        bytes_ = std::move(bytes);
        budget_ = most_parts;
        follows_pointers_ = true;
    }

    // An object may be larger than what was read of it.
    std::string bytes_at(u64 offset, u64 size) const {
        size = std::min(size, most_bytes_shown);
        if (offset <= bytes_.size() && size <= bytes_.size() - offset) return bytes_.substr(offset, size);
        return start_ ? inspector_.read_bytes(focus_.process(), start_ + offset, size) : "";
    }

    void set_extent(Value& value, u64 offset, u64 size) const {
        const std::string bytes = bytes_at(offset, size);
        value.size = size;
        value.bytes = format_bytes(byte_span(bytes));
        if (!start_) return;
        value.address = start_ + offset;
        const std::string validity = session_.validity(focus_.process(), start_ + offset, bytes.size());
        if (validity.find_first_not_of('.') != validity.npos) value.validity = validity;
    }

    Value common(u64 offset, u64 size) const {
        Value value;
        set_extent(value, offset, size);
        return value;
    }

    Value typed(const DataType& type, u64 offset, bool is_row) {
        budget_ -= std::min<size_t>(budget_, 1);
        Value value = common(offset, type.size);
        value.type = type.name;
        const std::string bytes = bytes_at(offset, type.size);
        if (type.kind == Kind::Array) {
            add_elements(value, type, offset, is_row);
        } else if (is_private(type)) {
            value.text = type.name + " {…}";
        } else if (is_string(type)) {
            const VirtAddr characters(as_number(bytes_at(offset, focus_.word_size())));
            if (characters - (start_ + offset) >= type.size) add_target(value, characters, nullptr);
            if (!value.pointer) {
                value.text = show_string(inspector_.read_text(focus_.process(), characters, longest_quoted_text + 1));
            }
        } else if (type.kind == Kind::Struct || type.kind == Kind::Union) {
            add_members(value.members.emplace(), type, offset);
        } else if (bytes.empty() || bytes.size() < std::min(type.size, most_bytes_shown)) {
            value.text = "?";
        } else if (type.kind == Kind::Pointer) {
            add_target(value, VirtAddr(as_number(bytes)), type.target);
        } else if (type.kind == Kind::Float) {
            value.text = show_float(bytes, type.name);
        } else if (type.kind != Kind::Opaque && type.size <= sizeof(u64)) {
            value.text = show_integer(type, as_number(bytes), 8 * type.size);
        }
        return value;
    }

    void add_elements(Value& value, const DataType& array, u64 offset, bool is_row) {
        std::vector<Value>& elements = value.elements.emplace();
        for (u64 index = 0; index < elements_drawn(array, is_row) && budget_ > 0; index++) {
            Value element = typed(*array.target, offset + index * array.target->size, true);
            if (array.target->is_character()) {
                const std::string shown = show_character(static_cast<char>(as_number(bytes_at(offset + index, 1))));
                element.text = shown.starts_with("\\x") ? shown.substr(2) : shown;
            }
            elements.push_back(std::move(element));
        }
        value.more = array.count - elements.size();
    }

    // The members of a base class, an anonymous struct or a container's inner part are shown as the object's own.
    void add_members(std::vector<Value>& members, const DataType& type, u64 offset) {
        u64 end = 0;
        const auto pad_up_to = [&](u64 next) {
            if (next <= end || type.kind == Kind::Union || type.members.empty()) return;
            members.push_back(common(offset + end, next - end));
            members.back().role = Role::Padding;
        };
        for (const DataType::Member& member : type.members) {
            if (budget_ == 0) return;
            pad_up_to(member.offset);
            const u64 size = member.bits > 0 ? (member.first_bit + member.bits + 7) / 8 : member.type->size;
            end = std::max(end, member.offset + size);
            if (member.name.empty() || member.name == "_M_impl") {
                budget_--;
                add_members(members, *member.type, offset + member.offset);
                continue;
            }
            Value value =
                member.bits > 0 ? bit_field(member, offset, size) : typed(*member.type, offset + member.offset, false);
            value.name = member.name;
            members.push_back(std::move(value));
        }
        pad_up_to(type.size);
    }

    Value bit_field(const DataType::Member& member, u64 offset, u64 size) const {
        Value value = common(offset + member.offset, size);
        const u64 raw = as_number(bytes_at(offset + member.offset, size)) >> member.first_bit & low_mask(member.bits);
        value.type = fmt::format("{} : {}", member.type->name, member.bits);
        value.text = show_integer(*member.type, raw, member.bits);
        return value;
    }

    Value untyped(const Object& object) {
        const unsigned word = focus_.word_size();
        if (object.role == Role::Padding) return common(0, object.size);
        if (object.size <= word) return plain_word(0, object.size, object.role != Role::SavedRegister);
        Value value = common(0, object.size);
        std::vector<Value>& members = value.members.emplace();
        for (u64 offset = 0; offset < object.size && members.size() < most_dumped_words; offset += word) {
            members.push_back(plain_word(offset, std::min<u64>(word, object.size - offset), true));
            members.back().name = fmt::format("+{}", offset);
        }
        value.more = object.size - std::min<u64>(object.size, most_dumped_words * word);
        return value;
    }

    // A word of no known type is taken for a pointer if it leads somewhere that has a name.
    Value plain_word(u64 offset, u64 size, bool may_lead_to_data) {
        Value value = common(offset, size);
        const VirtAddr target(as_number(bytes_at(offset, size)));
        value.text = format_hex(target.value);
        if (size < focus_.word_size()) return value;
        if (const std::string name = name_address(inspector_, focus_.process(), target); !name.empty()) {
            value.note = name;
        } else if (may_lead_to_data && picture_.live_block_at(target) != nullptr) {
            add_target(value, target, nullptr);
        }
        return value;
    }

    void add_target(Value& value, VirtAddr target, const DataType* pointee) const {
        value.text = target ? format_hex(target.value) : "NULL";
        if (!target || !follows_pointers_) return;
        answers::Pointer& pointer = value.pointer.emplace(answers::Pointer{target, pointee ? pointee->size : 0});
        const Pid process = focus_.process();
        const Object* object = picture_.object_at(target);
        const auto is_freed = [&](const BlockPicture& block) { return &block.object == object && block.is_freed; };
        if (std::ranges::any_of(picture_.blocks, is_freed)) {
            pointer.fault = tr("freed");
        } else if (inspector_.read_bytes(process, target, 1).empty()) {
            pointer.fault = tr("not mapped");
        } else if (object == nullptr && focus_.thread.registers[Rsp] - target.value - 1 < (1 << 20) &&
                   place_address(inspector_, process, target).region.kind == RegionView::Kind::Stack) {
            pointer.fault = tr("below the stack");
        }

        if (object != nullptr) {
            value.note = name_part(*object, target);
            const bool is_whole = target == object->start && object->type != nullptr && pointee != nullptr &&
                                  pointee->size == object->type->size;
            if (is_whole) value.note = name_part({.role = object->role, .name = object->name, .start = target}, target);
        } else if (!pointer.fault.empty()) {
            return;
        } else if (pointee != nullptr && pointee->is_character()) {
            value.text = show_string(inspector_.read_text(process, target, longest_quoted_text + 1));
        } else if (const std::string name = name_address(inspector_, process, target); !name.empty()) {
            value.note = name;
        }
    }

    Session& session_;
    Inspector& inspector_;
    const Focus& focus_;
    const Picture& picture_;
    VirtAddr start_;  // 0 for a value that is not in memory
    std::string bytes_;
    size_t budget_ = 0;
    bool follows_pointers_ = true;
};

template <typename Things>
std::vector<Value> write_all(ValueWriter& writer, const Things& things) {
    return transformed(things, [&](const auto& thing) { return writer.write(thing); });
}

answers::Block show_block(Session& session, ValueWriter& writer, const BlockPicture& block) {
    Object shown = block.object;
    shown.is_unset = block.is_freed;
    const std::optional<SourceLine> line = users_line(session.inspector().locate(block.block->site));
    const std::string site = line ? SourcePlace{std::string(line->file), line->line}.file_and_line() : "";
    return {writer.write(shown), block.is_freed, block.is_reached, block.block->born, site};
}

// Only 32-bit code has a choice of who removes the arguments.
std::string describe_convention(const Call& call, CpuMode mode) {
    if (mode != CpuMode::Bits32 || !call.is_users()) return "";
    const u64 popped = bytes_popped_by(call);
    // Even under cdecl, a function removes the hidden pointer to the struct that it returns.
    const FunctionScope* function = call.place.binary->variables().function_at(call.place.address);
    const bool returns_struct =
        function != nullptr && function->result != nullptr && !function->result->members.empty();
    if (popped == 0 || (returns_struct && popped == 4)) return tr("cdecl: the caller removes the arguments");
    return tr("stdcall: ret ${} removes the arguments", popped);
}

}  // namespace

answers::Memory show_memory(Session& session, const Focus& focus) {
    const Picture picture = draw_picture(session, focus);
    ValueWriter writer(session, focus, picture);
    answers::Memory memory = {.stack_pointer = VirtAddr(focus.thread.registers[Rsp]),
                              .word_size = focus.word_size(),
                              .is_deeper = picture.calls.size() == deepest_stack,
                              .is_heap_known = focus.moment < session.heap().full_since(),
                              .globals_left_out = picture.globals_left_out,
                              .blocks_left_out = picture.blocks_left_out,
                              .beyond = write_all(writer, picture.beyond),
                              .globals = write_all(writer, picture.globals)};
    for (const FramePicture& frame : picture.frames) {
        const Call& call = picture.calls[frame.call];
        memory.frames.push_back({frame.call, name_call(session.inspector(), picture.calls, frame.call),
                                 !call.is_users(), describe_convention(call, focus.thread.registers.mode),
                                 frame.calls_left_out, write_all(writer, frame.slots), write_all(writer, frame.loose)});
    }
    for (const BlockPicture& block : picture.blocks) {
        memory.blocks.push_back(show_block(session, writer, block));
    }
    return memory;
}

// The rows move in jumps, so that most steps leave them where they are.
answers::Dump show_dump(Session& session, const Focus& focus, std::optional<VirtAddr> chosen) {
    constexpr u64 row_size = 16;
    constexpr u64 jump = 8 * row_size;
    const CpuObserver::DataAccess marked =
        chosen ? CpuObserver::DataAccess{.address = *chosen, .size = 1} : next_access(session, focus);
    const std::string name = name_place(session, focus, draw_picture(session, focus), marked.address);
    answers::Dump dump = {marked.address, marked.size, chosen.has_value(), name};
    const VirtAddr first((std::max(marked.address.value / jump, u64{1}) - 1) * jump);
    for (VirtAddr start = first; start - first < 3 * jump; start += row_size) {
        const std::string bytes = session.inspector().read_bytes(focus.process(), start, row_size);
        dump.rows.push_back(
            {start, format_bytes(byte_span(bytes)), session.validity(focus.process(), start, row_size)});
    }
    return dump;
}

}  // namespace cutaway::view
