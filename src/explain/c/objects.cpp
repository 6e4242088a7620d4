#include "explain/c/objects.h"

#include "base/bits.h"
#include "base/messages.h"

namespace cutaway::explain {

u64 Objects::create(const std::string& name, const Shape& shape, Content content) {
    constexpr u64 spacing = 0x1000;  // so that one past an object is never in the next
    const u64 end = objects_.empty() ? 0 : objects_.back().address + objects_.back().shape.size;
    objects_.push_back({name, align_up(end + 1, spacing), shape, content});
    return objects_.back().address;
}

const Objects::Object* Objects::find(u64 address) const {
    for (const Object& object : objects_) {
        if (address - object.address <= object.shape.size) return &object;
    }
    return nullptr;
}

const Objects::Object& Objects::reach(u64 address, const Shape& shape) const {
    const Object* object = find(address);
    if (address == 0) throw Undefined{tr("a null pointer is followed")};
    if (object == nullptr) throw Undefined{tr("no object lies at {:#x}", address)};
    if (address + shape.size > object->address + object->shape.size) {
        throw Undefined{tr("this lies beyond the end of {}", object->name)};
    }
    const Shape held = object->shape.innermost();
    if (address % shape.align != 0 && !held.is(Shape::Kind::Record)) {
        throw Undefined{tr("{} needs an address that is a multiple of {}", shape.name(), shape.align)};
    }
    if (held.is_scalar() && shape.size > 1 && (held.kind != shape.kind || held.size != shape.size)) {
        throw Undefined{tr("{} holds {}, but is used as {}, against the aliasing rule; a union or memcpy may do that",
                           object->name, held.name(), shape.name())};
    }
    return *object;
}

Known Objects::read(u64 address, const Shape& shape) {
    const Object& object = reach(address, shape);
    log_.push_back({address, shape.size});
    Integer bits;
    for (u64 i = shape.size; i-- > 0;) {
        const auto written = bytes_.find(address + i);
        if (written == bytes_.end() && object.content == Content::Uninitialised) {
            throw Undefined{tr("{} is read before it is given a value", object.name)};
        }
        if (written == bytes_.end() ? object.content == Content::Unknown : !written->second) return std::nullopt;
        bits = bits * 256 + (written == bytes_.end() ? 0 : *written->second);
    }
    return from_bits(bits, shape);
}

void Objects::write(u64 address, const Shape& shape, const Known& value) {
    const Object& object = reach(address, shape);
    if (object.is_read_only) throw Undefined{tr("{} is constant, and must not be changed", object.name)};
    log_.push_back({address, shape.size, true});
    const Integer bits = value ? to_bits(*value, shape) : Integer(0);
    for (u64 i = 0; i < shape.size; i++) {
        bytes_[address + i] = value ? std::optional<u8>(low_bits(bits >> (8 * i), 8).get_ui()) : std::nullopt;
    }
}

u64 Objects::move_pointer(u64 address, const Integer& bytes) const {
    const Integer moved = bytes + address;
    const Object* object = find(address);
    if (object != nullptr && (moved < object->address || moved > object->address + object->shape.size)) {
        throw Undefined{tr("a pointer may move only within {}, or to one past its end", object->name)};
    }
    return low_bits(moved, 64).get_ui();
}

void Objects::require_same_object(u64 first, u64 second) const {
    if (find(first) != find(second)) throw Undefined{tr("the two pointers do not point into the same object")};
}

std::string Objects::describe(u64 address) const {
    const Object* object = find(address);
    if (object == nullptr) return "";
    if (address == object->address) return tr("the start of {}", object->name);
    const u64 offset = address - object->address;
    return tr_plural("{} byte into {}", "{} bytes into {}", offset, offset, object->name);
}

void Objects::complete_since(size_t start) {
    for (size_t i = start; i < log_.size(); i++) {
        log_[i].is_complete = true;
    }
}

void Objects::refuse_order(u64 address, bool is_written_twice) const {
    const std::string& name = find(address)->name;
    throw Undefined{is_written_twice ? tr("{} is changed twice, and nothing orders the two changes", name)
                                     : tr("{} is both changed and read, and nothing orders the two", name)};
}

void Objects::require_independent(size_t first, size_t second) const {
    for (size_t i = first; i < second; i++) {
        for (size_t j = second; j < log_.size(); j++) {
            if (log_[i].is_write && log_[j].is_write && log_[i].overlaps(log_[j])) refuse_order(log_[i].address, true);
        }
    }
    for (size_t i = first; i < second; i++) {
        for (size_t j = second; j < log_.size(); j++) {
            if (log_[i].is_write != log_[j].is_write && log_[i].overlaps(log_[j])) refuse_order(log_[i].address, false);
        }
    }
}

void Objects::require_no_pending_write(size_t start, u64 address, u64 size) const {
    for (size_t i = start; i < log_.size(); i++) {
        if (log_[i].is_write && !log_[i].is_complete && log_[i].overlaps({address, size})) refuse_order(address, true);
    }
}

}  // namespace cutaway::explain
