#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/bits.h"
#include "base/messages.h"
#include "base/text.h"
#include "inspect/addresses.h"
#include "inspect/typed_values.h"
#include "view/program/panes.h"
#include "view/program/picture.h"

namespace cutaway::view {
namespace {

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

    Json write(const Object& object) {
        begin(object.start,
              inspector_.read_bytes(focus_.process(), object.start, std::min(object.size, most_bytes_read)));
        follows_pointers_ = !object.is_unset;
        Json value = object.type != nullptr ? typed(*object.type, 0, false) : untyped(object);
        if (object.role == Role::Block) value.update(common(0, object.size));
        if (object.type != nullptr && value.contains("members") && object.size > object.type->size) {
            value["more"] = object.size - object.type->size;
        }
        constexpr std::array roles = {"argument", "local",  "global",  "block", "return",
                                      "saved",    "canary", "padding", "word"};
        value["name"] = object.name;
        value["role"] = roles[static_cast<size_t>(object.role)];
        if (!object.operand.empty()) value["operand"] = object.operand;
        if (!object.callee.empty()) value["callee"] = object.callee;
        if (object.is_unset) value["unset"] = true;
        if (object.is_damaged) value["damaged"] = true;
        return value;
    }

    Json write(const LooseVariable& loose) {
        begin({}, loose.bytes);
        Json value = typed(*loose.variable->type, 0, false);
        if (loose.bytes.empty()) value = common(0, 0);
        if (loose.bytes.empty()) value["text"] = tr("optimised out");
        value["name"] = loose.variable->name;
        value["role"] = loose.variable->is_parameter ? "argument" : "local";
        const bool is_in_register = loose.location.kind == Location::Kind::Register;
        value["register"] = is_in_register ? name_register(loose.location.value, focus_.thread.registers.mode) : "";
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

    Json common(u64 offset, u64 size) const {
        const std::string bytes = bytes_at(offset, size);
        Json value = {{"address", start_ ? format_hex((start_ + offset).value) : ""},
                      {"size", size},
                      {"bytes", to_hex_digits(bytes)}};
        const std::string validity = start_ ? session_.validity(focus_.process(), start_ + offset, bytes.size()) : "";
        if (validity.find_first_not_of('.') != validity.npos) value["validity"] = validity;
        return value;
    }

    Json typed(const DataType& type, u64 offset, bool is_row) {
        budget_ -= std::min<size_t>(budget_, 1);
        Json value = common(offset, type.size);
        value["type"] = type.name;
        const std::string bytes = bytes_at(offset, type.size);
        if (type.kind == Kind::Array) {
            add_elements(value, type, offset, is_row);
        } else if (is_private(type)) {
            value["text"] = type.name + " {…}";
        } else if (is_string(type)) {
            const VirtAddr characters(as_number(bytes_at(offset, focus_.word_size())));
            if (characters - (start_ + offset) >= type.size) add_target(value, characters, nullptr);
            if (!value.contains("pointer")) {
                value["text"] =
                    show_string(inspector_.read_text(focus_.process(), characters, longest_quoted_text + 1));
            }
        } else if (type.kind == Kind::Struct || type.kind == Kind::Union) {
            add_members(value["members"] = Json::array(), type, offset);
        } else if (bytes.empty() || bytes.size() < std::min(type.size, most_bytes_shown)) {
            value["text"] = "?";
        } else if (type.kind == Kind::Pointer) {
            add_target(value, VirtAddr(as_number(bytes)), type.target);
        } else if (type.kind == Kind::Float) {
            value["text"] = show_float(bytes, type.name);
        } else if (type.kind != Kind::Opaque && type.size <= sizeof(u64)) {
            value["text"] = show_integer(type, as_number(bytes), 8 * type.size);
        }
        return value;
    }

    void add_elements(Json& value, const DataType& array, u64 offset, bool is_row) {
        Json& elements = value["elements"] = Json::array();
        for (u64 index = 0; index < elements_drawn(array, is_row) && budget_ > 0; index++) {
            Json element = typed(*array.target, offset + index * array.target->size, true);
            if (array.target->is_character()) {
                const std::string shown = show_character(static_cast<char>(as_number(bytes_at(offset + index, 1))));
                element["text"] = shown.starts_with("\\x") ? shown.substr(2) : shown;
            }
            elements.push_back(std::move(element));
        }
        value["more"] = array.count - elements.size();
    }

    // The members of a base class, an anonymous struct or a container's inner part are shown as the object's own.
    void add_members(Json& members, const DataType& type, u64 offset) {
        u64 end = 0;
        const auto pad_up_to = [&](u64 next) {
            if (next <= end || type.kind == Kind::Union || type.members.empty()) return;
            members.push_back(common(offset + end, next - end));
            members.back()["role"] = "padding";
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
            Json value =
                member.bits > 0 ? bit_field(member, offset, size) : typed(*member.type, offset + member.offset, false);
            value["name"] = member.name;
            members.push_back(std::move(value));
        }
        pad_up_to(type.size);
    }

    Json bit_field(const DataType::Member& member, u64 offset, u64 size) const {
        Json value = common(offset + member.offset, size);
        const u64 raw = as_number(bytes_at(offset + member.offset, size)) >> member.first_bit & low_mask(member.bits);
        value["type"] = fmt::format("{} : {}", member.type->name, member.bits);
        value["text"] = show_integer(*member.type, raw, member.bits);
        return value;
    }

    Json untyped(const Object& object) {
        const unsigned word = focus_.word_size();
        if (object.role == Role::Padding) return common(0, object.size);
        if (object.size <= word) return plain_word(0, object.size, object.role != Role::SavedRegister);
        Json value = common(0, object.size);
        Json& members = value["members"] = Json::array();
        for (u64 offset = 0; offset < object.size && members.size() < most_dumped_words; offset += word) {
            members.push_back(plain_word(offset, std::min<u64>(word, object.size - offset), true));
            members.back()["name"] = fmt::format("+{}", offset);
        }
        value["more"] = object.size - std::min<u64>(object.size, most_dumped_words * word);
        return value;
    }

    // A word of no known type is taken for a pointer if it leads somewhere that has a name.
    Json plain_word(u64 offset, u64 size, bool may_lead_to_data) {
        Json value = common(offset, size);
        const VirtAddr target(as_number(bytes_at(offset, size)));
        value["text"] = format_hex(target.value);
        if (size < focus_.word_size()) return value;
        if (const std::string name = name_address(inspector_, focus_.process(), target); !name.empty()) {
            value["note"] = name;
        } else if (may_lead_to_data && picture_.live_block_at(target) != nullptr) {
            add_target(value, target, nullptr);
        }
        return value;
    }

    void add_target(Json& value, VirtAddr target, const DataType* pointee) const {
        value["text"] = target ? format_hex(target.value) : "NULL";
        if (!target || !follows_pointers_) return;
        Json& pointer = value["pointer"] = {{"to", format_hex(target.value)}, {"size", pointee ? pointee->size : 0}};
        const Pid process = focus_.process();
        const Object* object = picture_.object_at(target);
        const auto is_freed = [&](const BlockPicture& block) { return &block.object == object && block.is_freed; };
        if (std::ranges::any_of(picture_.blocks, is_freed)) {
            pointer["fault"] = tr("freed");
        } else if (inspector_.read_bytes(process, target, 1).empty()) {
            pointer["fault"] = tr("not mapped");
        } else if (object == nullptr && focus_.thread.registers[Rsp] - target.value - 1 < (1 << 20) &&
                   place_address(inspector_, process, target).region.kind == RegionView::Kind::Stack) {
            pointer["fault"] = tr("below the stack");
        }

        if (object != nullptr) {
            value["note"] = name_part(*object, target);
            const bool is_whole = target == object->start && object->type != nullptr && pointee != nullptr &&
                                  pointee->size == object->type->size;
            if (is_whole)
                value["note"] = name_part({.role = object->role, .name = object->name, .start = target}, target);
        } else if (pointer.contains("fault")) {
            return;
        } else if (pointee != nullptr && pointee->is_character()) {
            value["text"] = show_string(inspector_.read_text(process, target, longest_quoted_text + 1));
        } else if (const std::string name = name_address(inspector_, process, target); !name.empty()) {
            value["note"] = name;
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
Json write_all(ValueWriter& writer, const Things& things) {
    Json values = Json::array();
    for (const auto& thing : things) {
        values.push_back(writer.write(thing));
    }
    return values;
}

Json show_block(Session& session, ValueWriter& writer, const BlockPicture& block) {
    Object shown = block.object;
    shown.is_unset = block.is_freed;
    const CodePlace site = session.inspector().locate(block.block->site);
    const std::optional<SourceLine> line =
        site.binary != nullptr ? site.binary->users_line_at(site.address) : std::nullopt;
    return {{"value", writer.write(shown)},
            {"freed", block.is_freed},
            {"reached", block.is_reached},
            {"born", block.block->born},
            {"site", line ? SourcePlace{std::string(line->file), line->line}.file_and_line() : ""}};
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

std::string to_hex_digits(std::string_view bytes) {
    const std::span codes(reinterpret_cast<const u8*>(bytes.data()), bytes.size());
    return fmt::format("{:02x}", fmt::join(codes, ""));
}

Json show_memory(Session& session, const Focus& focus) {
    const Picture picture = draw_picture(session, focus);
    ValueWriter writer(session, focus, picture);
    Json frames = Json::array();
    for (const FramePicture& frame : picture.frames) {
        frames.push_back({{"call", frame.call},
                          {"function", name_call(session.inspector(), picture.calls, frame.call)},
                          {"library", !picture.calls[frame.call].is_users()},
                          {"convention", describe_convention(picture.calls[frame.call], focus.thread.registers.mode)},
                          {"calls_left_out", frame.calls_left_out},
                          {"slots", write_all(writer, frame.slots)},
                          {"loose", write_all(writer, frame.loose)}});
    }
    Json blocks = Json::array();
    for (const BlockPicture& block : picture.blocks) {
        blocks.push_back(show_block(session, writer, block));
    }
    return {{"stack_pointer", format_hex(focus.thread.registers[Rsp])},
            {"word_size", focus.word_size()},
            {"is_deeper", picture.calls.size() == deepest_stack},
            {"beyond", write_all(writer, picture.beyond)},
            {"frames", frames},
            {"globals", write_all(writer, picture.globals)},
            {"globals_left_out", picture.globals_left_out},
            {"blocks", blocks},
            {"blocks_left_out", picture.blocks_left_out},
            {"is_heap_known", focus.moment < session.heap().full_since()}};
}

}  // namespace cutaway::view
