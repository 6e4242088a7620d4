#include "view/program/picture.h"

#include <ranges>

#include "base/messages.h"
#include "inspect/addresses.h"
#include "inspect/typed_values.h"

namespace cutaway::view {
namespace {

using Role = Object::Role;
using Kind = DataType::Kind;

constexpr size_t most_inner_frames = 20;
constexpr size_t most_outer_frames = 3;
constexpr size_t most_globals = 48;
constexpr size_t most_blocks = 48;
constexpr size_t most_words = 24;
constexpr size_t words_beyond = 12;
constexpr size_t most_parts_searched = 4096;  // for pointers, in one object

// A block that is larger than such a class is likelier to hold a derived object than an array.
bool is_polymorphic(const DataType& type) {
    const DataType* base = &type;
    constexpr int deepest = 16;
    for (int depth = 0; depth < deepest && !base->members.empty(); depth++) {
        if (!base->members[0].name.empty()) return base->members[0].name.starts_with("_vptr");
        base = base->members[0].type;
    }
    return false;
}

class Painter {
public:
    Painter(Session& session, const Focus& focus)
        : session_(session), inspector_(session.inspector()), focus_(focus), cpu_(focus.thread.registers) {}

    Picture paint() {
        picture_.calls = find_calls(inspector_, focus_.thread);
        draw_frames();
        draw_globals();
        draw_blocks();
        return std::move(picture_);
    }

private:
    void draw_frames();
    FramePicture draw_frame(size_t index, std::vector<Object>& passed_on_stack);
    void add_variables(size_t index, FramePicture& frame);
    void add_bookkeeping(const Call& call, std::vector<Object>& slots) const;
    void fill_gaps(std::vector<Object>& slots, VirtAddr top, VirtAddr end, bool has_variables) const;
    void add_words(std::vector<Object>& slots, VirtAddr start, VirtAddr end) const;
    bool is_unset(const Variable& variable, const Call& call);
    std::string bytes_of(const Location& location, size_t index, u64 size) const;

    void draw_globals();
    void draw_blocks();
    void draw_block(const HeapBlock& block, const DataType* type, bool is_reached);
    void follow_pointers(const Object& object);
    void follow_parts(const DataType& type, VirtAddr start, bool is_row, size_t& budget);
    void follow(VirtAddr target, const DataType* pointee);

    std::optional<u64> word_at(VirtAddr address) const {
        return inspector_.read_word(focus_.process(), address, focus_.word_size());
    }

    Session& session_;
    Inspector& inspector_;
    const Focus& focus_;
    const CpuState& cpu_;
    Picture picture_;
    DataTypes* types_ = nullptr;  // any will do, for making arrays
    std::set<const HeapBlock*> seen_;
    std::deque<Object> unsearched_;
};

void Painter::draw_frames() {
    const std::vector<Call>& calls = picture_.calls;
    const Call& last = calls.back();
    const bool is_lost = !last.unwound || last.returns_astray;
    if (is_lost) {
        const VirtAddr start = last.unwound ? last.unwound->frame_address : last.top;
        const VirtAddr popped = start - focus_.word_size();
        if (last.place.binary == nullptr && word_at(popped) == cpu_.rip.value) {
            picture_.beyond.push_back(
                {Role::ReturnAddress, tr("return address"), popped, focus_.word_size(), nullptr, false, true});
        }
        add_words(picture_.beyond, start, start + words_beyond * focus_.word_size());
        std::ranges::reverse(picture_.beyond);
    }

    // What calls main is left out, and a library's calls are folded into the outermost of them.
    const auto outermost = std::find_if(calls.rbegin(), calls.rend(), [](const Call& call) { return call.is_users(); });
    const size_t count = outermost == calls.rend() || is_lost ? calls.size() : calls.rend() - outermost;
    // Before and after main there are only libraries' calls, which are of no interest to someone who has lines to read.
    const auto has_lines = [&](const LoadedCode& code) { return !session_.line_starts(*code.binary).empty(); };
    if (outermost == calls.rend() && !is_lost &&
        std::ranges::any_of(loaded_code(inspector_, focus_.process()), has_lines)) {
        picture_.frames.push_back({.call = 0});
        return;
    }
    std::vector<size_t> chosen;
    for (size_t index = 0; index < count; index++) {
        const bool is_folded = !calls[index].is_users() && index + 1 < count && !calls[index + 1].is_users();
        if (!is_folded || outermost == calls.rend()) chosen.push_back(index);
    }
    size_t left_out = 0;
    if (chosen.size() > most_inner_frames + most_outer_frames) {
        left_out = chosen.size() - most_inner_frames - most_outer_frames;
        chosen.erase(chosen.begin() + most_inner_frames, chosen.end() - most_outer_frames);
    }
    std::vector<Object> passed_on_stack;
    for (const size_t index : chosen) {
        picture_.frames.push_back(draw_frame(index, passed_on_stack));
    }
    if (left_out > 0) picture_.frames[most_inner_frames - 1].calls_left_out = left_out;
    std::ranges::reverse(picture_.frames);
}

// Arguments that are passed on the stack lie in the caller's frame, so they are handed on to it.
FramePicture Painter::draw_frame(size_t index, std::vector<Object>& passed_on_stack) {
    const Call& call = picture_.calls[index];
    FramePicture frame = {.call = index, .slots = std::exchange(passed_on_stack, {})};
    const bool has_users = picture_.calls[users_call(picture_.calls)].is_users();
    if (!call.unwound || call.unwound->is_signal || (has_users && !call.is_users() && !call.returns_astray)) {
        return {.call = index};
    }
    const VirtAddr end = call.unwound->frame_address;
    std::erase_if(frame.slots, [&](const Object& slot) { return slot.start < call.top; });
    const size_t inherited = frame.slots.size();
    add_variables(index, frame);
    const bool has_variables = frame.slots.size() > inherited || call.line().has_value();
    add_bookkeeping(call, frame.slots);

    const bool is_outermost = std::none_of(picture_.calls.begin() + index + 1, picture_.calls.end(),
                                           [](const Call& caller) { return caller.is_users(); });
    std::erase_if(frame.slots, [&](const Object& slot) {
        if (slot.start < end || is_outermost) return false;
        Object& argument = passed_on_stack.emplace_back(slot);
        argument.operand = name_operand(call, slot.start, cpu_.mode);
        argument.callee = name_call(inspector_, picture_.calls, index);
        return true;
    });
    std::ranges::stable_sort(frame.slots, {}, &Object::start);
    fill_gaps(frame.slots, call.top, end, has_variables);
    for (Object& slot : frame.slots) {
        if (slot.operand.empty()) slot.operand = name_operand(call, slot.start, cpu_.mode);
    }
    std::ranges::reverse(frame.slots);
    return frame;
}

// Judged by the line, so it is a good guess and no more.
bool Painter::is_unset(const Variable& variable, const Call& call) {
    const std::optional<SourceLine> line = call.line();
    if (variable.is_parameter) {
        const std::vector<Statement>& starts = session_.line_starts(*call.place.binary);
        const LinkAddr entry = call.place.function() != nullptr ? call.place.function()->start : LinkAddr();
        const auto body = std::ranges::lower_bound(starts, entry, {}, &Statement::address);
        return body != starts.end() && call.place.address < body->address && call.is_users() && line;
    }
    if (!line || line->line != variable.line) return line && line->line < variable.line;
    // The variable of a for loop is declared on a line that runs again and again.
    const std::optional<SourceLine> opening = call.place.binary->users_line_at(variable.scope[0].start);
    const bool is_loops = opening && opening->line == variable.line;
    return !is_loops || call.place.address == variable.scope[0].start;
}

std::string Painter::bytes_of(const Location& location, size_t index, u64 size) const {
    const auto bytes = [size](const auto& value) {
        return size <= sizeof value ? std::string(reinterpret_cast<const char*>(&value), size) : "";
    };
    if (location.kind == Location::Kind::Value) return bytes(location.value);
    if (location.kind != Location::Kind::Register) return "";
    const unsigned general_count = numbering_of(cpu_.mode).program_counter;
    const u64 vector = location.value - first_vector_register(cpu_.mode);
    const FrameRegisters& registers = picture_.calls[index].registers;
    if (location.value < general_count) return registers[location.value] ? bytes(*registers[location.value]) : "";
    return vector < cpu_.xmm.size() && index == 0 ? bytes(cpu_.xmm[vector]) : "";
}

void Painter::add_variables(size_t index, FramePicture& frame) {
    const Call& call = picture_.calls[index];
    if (call.place.binary == nullptr || call.place.binary->is_system_library()) return;
    Variables& variables = call.place.binary->variables();
    const FunctionScope* function = variables.function_at(call.place.address);
    if (function == nullptr) return;
    types_ = &variables.types();
    const FrameState state = {call.place.address, call.unwound->frame_address, bias_of(call), call.registers,
                              [this](VirtAddr address) { return word_at(address); }};
    constexpr u64 red_zone = 128;  // a function that calls no other may use this much below its stack pointer
    for (const Variable& variable : function->locals) {
        if (!variable.is_in_scope(call.place.address)) continue;
        const Location location = variables.locate(variable, *function, state);
        if (location.kind != Location::Kind::Memory) {
            frame.loose.push_back({&variable, location, bytes_of(location, index, variable.type->size)});
            continue;
        }
        const VirtAddr start(location.value);
        const bool is_waiting = is_unset(variable, call);
        const bool is_in_frame = start + red_zone >= call.top && start < call.unwound->frame_address + page_size;
        if (!is_in_frame || (is_waiting && !variable.frame_offset)) continue;
        const DataType& type = variables.sized_type(*variable.type, *function, state);
        frame.slots.push_back({.role = variable.is_parameter ? Role::Argument : Role::Local,
                               .name = std::string(variable.name),
                               .start = start,
                               .size = type.size,
                               .type = &type,
                               .is_unset = is_waiting && start < call.unwound->frame_address});
    }
}

void Painter::add_bookkeeping(const Call& call, std::vector<Object>& slots) const {
    const unsigned word = focus_.word_size();
    const unsigned program_counter = numbering_of(cpu_.mode).program_counter;
    for (unsigned number = 0; number <= program_counter; number++) {
        const VirtAddr place = call.unwound->saved_at[number];
        if (!place || place < call.top || place >= call.unwound->frame_address) continue;
        if (number == program_counter) {
            slots.push_back(
                {Role::ReturnAddress, tr("return address"), place, word, nullptr, false, call.returns_astray});
        } else {
            slots.push_back({Role::SavedRegister, tr("saved {}", name_register(number, cpu_.mode)), place, word});
        }
    }
    const std::optional<VirtAddr> canary = find_canary(call, cpu_.mode);
    if (canary && *canary >= call.top && *canary < call.unwound->frame_address) {
        const VirtAddr secret(cpu_.mode == CpuMode::Bits32 ? cpu_.gs_base + 0x14 : cpu_.fs_base + 0x28);
        slots.push_back(
            {Role::Canary, tr("canary"), *canary, word, nullptr, false, word_at(*canary) != word_at(secret)});
    }
}

// A long stretch keeps the words at both of its ends.
void Painter::add_words(std::vector<Object>& slots, VirtAddr start, VirtAddr end) const {
    const u64 word = focus_.word_size();
    const u64 kept = most_words / 2 * word;
    for (VirtAddr next = start; next < end && word_at(next); next += slots.back().size) {
        if (next - start == kept && end - next > kept + word) {
            slots.push_back({.role = Role::Padding, .start = next, .size = end - next - kept});
        } else {
            slots.push_back({.role = Role::Word, .start = next, .size = std::min(word, end - next)});
        }
    }
}

void Painter::fill_gaps(std::vector<Object>& slots, VirtAddr top, VirtAddr end, bool has_variables) const {
    std::vector<Object> filled;
    VirtAddr next = slots.empty() ? top : std::min(top, slots[0].start);
    const auto fill_up_to = [&](VirtAddr stop) {
        if (next >= stop) return;
        if (!has_variables) return add_words(filled, next, stop);
        filled.push_back({.role = Role::Padding, .start = next, .size = stop - next});
    };
    for (Object& slot : slots) {
        fill_up_to(std::min(slot.start, end));
        next = std::max(next, slot.start + slot.size);
        filled.push_back(std::move(slot));
    }
    fill_up_to(end);
    slots = std::move(filled);
}

void Painter::draw_globals() {
    const auto add = [&](const Object& global) {
        if (picture_.globals.size() < most_globals) return picture_.globals.push_back(global);
        picture_.globals_left_out++;
    };
    for (const LoadedCode& code : loaded_code(inspector_, focus_.process())) {
        if (is_system_path(code.binary->path())) continue;
        Variables& variables = code.binary->variables();
        types_ = &variables.types();
        for (const Variable& global : variables.globals()) {
            if (global.file.empty() || is_system_path(global.file)) continue;
            add({Role::Global, std::string(global.name), code.place(*global.address), global.type->size, global.type});
        }
        if (code.binary->debug_info().handle() != nullptr) continue;
        for (const Symbol& symbol : code.binary->symbols().variables()) {
            const std::string name = symbol.name();
            const bool is_libraries = name.starts_with('_') || name.find_first_of("@.") != name.npos;
            if (!is_libraries) add({Role::Global, name, code.place(symbol.start), symbol.size});
        }
    }
}

// Blocks that pointers lead to come first, nearest first. Then come the user's other blocks.
void Painter::draw_blocks() {
    picture_.live_blocks = session_.heap().live_blocks(focus_.process(), focus_.moment);
    for (const FramePicture& frame : picture_.frames | std::views::reverse) {
        for (const LooseVariable& loose : frame.loose) {
            if (loose.variable->type->kind != Kind::Pointer || loose.bytes.empty()) continue;
            follow(VirtAddr(as_number(loose.bytes)), loose.variable->type->target);
        }
        std::ranges::for_each(frame.slots, [&](const Object& slot) { follow_pointers(slot); });
    }
    std::ranges::for_each(picture_.globals, [&](const Object& global) { follow_pointers(global); });
    for (; !unsearched_.empty(); unsearched_.pop_front()) {
        follow_pointers(unsearched_.front());
    }

    // When the picture is full, a block that it does not reach may well be in use.
    const bool is_complete = picture_.blocks.size() < most_blocks;
    for (const HeapBlock* block : picture_.live_blocks | std::views::reverse) {
        if (block->site.file != 0 && !seen_.contains(block)) draw_block(*block, nullptr, !is_complete);
    }
    std::ranges::sort(picture_.blocks, {}, [](const BlockPicture& block) { return block.object.start; });
}

void Painter::draw_block(const HeapBlock& block, const DataType* type, bool is_reached) {
    const bool is_freed = block.freed <= focus_.moment;
    if (picture_.blocks.size() == most_blocks) {
        picture_.blocks_left_out++;
        return;
    }
    if (block.site.file != 0) {
        const DataType*& remembered = session_.types_by_site[block.site];
        type = remembered = type != nullptr ? type : remembered;
    }
    if (type != nullptr && types_ != nullptr) {
        const bool is_open_ended = !type->members.empty() && type->members.back().type->size == 0;
        if (block.size >= 2 * type->size && !is_open_ended && !is_polymorphic(*type)) {
            type = &types_->array_of(*type, block.size / type->size);
        }
    }
    const Object object = {.role = Role::Block, .start = block.start, .size = block.size, .type = type};
    picture_.blocks.push_back({object, &block, is_freed, is_reached});
    if (is_reached && !is_freed) unsearched_.push_back(object);
}

void Painter::follow_pointers(const Object& object) {
    size_t budget = most_parts_searched;
    if (object.is_unset || object.role == Role::Padding) return;
    if (object.type != nullptr) return follow_parts(*object.type, object.start, false, budget);
    for (u64 offset = 0; offset < std::min<u64>(object.size, most_words * focus_.word_size());
         offset += focus_.word_size()) {
        const VirtAddr word(word_at(object.start + offset).value_or(0));
        if (picture_.live_block_at(word) != nullptr) follow(word, nullptr);
    }
}

void Painter::follow_parts(const DataType& type, VirtAddr start, bool is_row, size_t& budget) {
    if (budget == 0 || is_private(type)) return;
    budget--;
    if (type.kind == Kind::Pointer) follow(VirtAddr(word_at(start).value_or(0)), type.target);
    for (u64 index = 0; type.kind == Kind::Array && index < elements_drawn(type, is_row); index++) {
        follow_parts(*type.target, start + index * type.target->size, true, budget);
    }
    for (const DataType::Member& member : type.members) {
        follow_parts(*member.type, start + member.offset, false, budget);
    }
}

void Painter::follow(VirtAddr target, const DataType* pointee) {
    if (!target) return;
    const HeapBlock* block = picture_.live_block_at(target);
    if (block == nullptr && picture_.blocks.size() < most_blocks && picture_.object_at(target) == nullptr) {
        block = session_.heap().freed_block_at(focus_.process(), focus_.moment, target);
    }
    if (block == nullptr) return;
    // A pointer into the middle of a block says what it holds only if the block could be an array of that.
    const bool fits = pointee != nullptr && pointee->kind != Kind::Opaque && pointee->size > 0 &&
                      (target == block->start || (block->size % pointee->size == 0 && pointee->members.empty()));
    if (seen_.insert(block).second) draw_block(*block, fits ? pointee : nullptr, true);
}

}  // namespace

std::vector<const Object*> Picture::objects() const {
    std::vector<const Object*> all;
    for (const FramePicture& frame : frames | std::views::reverse) {
        std::ranges::for_each(frame.slots, [&](const Object& slot) { all.push_back(&slot); });
    }
    std::ranges::for_each(beyond, [&](const Object& word) { all.push_back(&word); });
    std::ranges::for_each(globals, [&](const Object& global) { all.push_back(&global); });
    std::ranges::for_each(blocks, [&](const BlockPicture& block) { all.push_back(&block.object); });
    return all;
}

const Object* Picture::object_at(VirtAddr address) const {
    const std::vector<const Object*> all = objects();
    const auto found = std::ranges::find_if(all, [&](const Object* object) { return object->holds(address); });
    return found != all.end() ? *found : nullptr;
}

const HeapBlock* Picture::live_block_at(VirtAddr address) const {
    const auto after = std::ranges::upper_bound(live_blocks, address, {}, &HeapBlock::start);
    return after != live_blocks.begin() && (*std::prev(after))->holds(address) ? *std::prev(after) : nullptr;
}

Picture draw_picture(Session& session, const Focus& focus) {
    return Painter(session, focus).paint();
}

std::string name_part(const Object& object, VirtAddr address) {
    const u64 offset = address - object.start;
    const std::string name = object.role == Role::Block ? tr("block {}", format_hex(object.start.value)) : object.name;
    if (object.type != nullptr) return name + part_at(*object.type, offset);
    return offset == 0 || name.empty() ? name : fmt::format("{}+{}", name, offset);
}

std::string name_place(Session& session, const Focus& focus, const Picture& picture, VirtAddr address) {
    const Object* object = picture.object_at(address);
    std::string name = object != nullptr ? name_part(*object, address) : "";
    if (!name.empty()) return name;
    const AddressPlace place = place_address(session.inspector(), focus.process(), address);
    if (!place.variable.empty()) return place.variable;
    return place.relation == AddressPlace::Relation::Inside ? name_region(place) : "";
}

bool is_private(const DataType& type) {
    const auto is_reserved = [](const DataType::Member& member) { return member.name.starts_with("__"); };
    const auto is_of_stream = [](const DataType::Member& member) { return member.name == "_IO_read_ptr"; };
    return !type.members.empty() &&
           (std::ranges::all_of(type.members, is_reserved) || std::ranges::any_of(type.members, is_of_stream));
}

u64 elements_drawn(const DataType& array, bool is_row) {
    const bool is_simple = array.target->kind != Kind::Array && array.target->members.empty();
    const u64 most = array.target->is_character() ? 48 : (is_simple && !is_row ? 32 : 8);
    return std::min(array.count, most);
}

}  // namespace cutaway::view
