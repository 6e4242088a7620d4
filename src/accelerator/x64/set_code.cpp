#include "accelerator/x64/set_code.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;

constexpr u32 ways_per_vector = 4;
constexpr unsigned vector_size = ways_per_vector * sizeof(u64);

// How many words a way is from the start of its set.
constexpr u32 words_to(u32 way) {
    return way / FastCache::group * FastCache::words_per_group + way % FastCache::group;
}

}  // namespace

SetCode::SetCode(CodeArea& a, const CodeShape& shape, TlbLevel level)
    : a_(a),
      storage_(offsetof(Context, first_tlbs) + level * sizeof(FastCache::Storage)),
      sets_(shape.copied_tlbs[level]->entries / shape.copied_tlbs[level]->ways),
      ways_(shape.copied_tlbs[level]->ways),
      is_lru_(shape.copied_tlbs[level]->replacement == Replacement::Lru),
      has_cores_(shape.has_cores()) {}

SetCode::SetCode(CodeArea& a, const CodeShape& shape, CacheLevel level)
    : a_(a),
      storage_(offsetof(Context, first_caches) + level * sizeof(FastCache::Storage)),
      sets_(shape.hierarchy.caches[level]->sets()),
      ways_(shape.hierarchy.caches[level]->ways),
      is_lru_(shape.hierarchy.caches[level]->replacement == Replacement::Lru),
      has_cores_(shape.has_cores()) {}

// A set's register has its offset in the storage.
Mem SetCode::in_set(const Gp& set, size_t field, u32 way, unsigned size) const {
    return in_way(set, field + words_to(way), size).cloneAdjusted(static_cast<i64>(storage_) - Context::bias);
}

// To the way that is rax words into the set.
void SetCode::go_to_word(const Gp& set) const {
    a_.lea(set.r32(), x86::ptr(set, rax, 3, static_cast<i32>(storage_) - Context::bias));
}

void SetCode::find_set(const Gp& block, const Gp& set, unsigned offset_bits) const {
    find_set_in_copy(block, set, offset_bits);
    if (has_cores_) a_.add(set, field(offsetof(Context, core.offset)));
}

void SetCode::find_set_in_copy(const Gp& block, const Gp& set, unsigned offset_bits) const {
    const u64 set_size = words_to(align_up(ways_, FastCache::group)) * sizeof(u64);
    if (std::has_single_bit(sets_)) {
        a_.rorx(set.r32(), block.r32(), (32 + offset_bits - std::countr_zero(set_size)) % 32);
        a_.and_(set.r32(), (sets_ - 1) * set_size);
        return;
    }

    // This is block % sets without a division: multiply by 2^64 / sets, which leaves the quotient's fraction, and
    // multiply that by sets. 48 bits of the fraction, rounded up, are exact while block * sets is below 2^47.
    a_.mov(set, ~u64{0} / sets_ + 1);
    a_.imul(set, block);
    a_.shr(set, 16);
    a_.inc(set);
    a_.imul(set, set, sets_);
    a_.shr(set, 48);
    a_.shl(set, std::countr_zero(set_size));
}

// It leaves a bit in rax for the word that matches.
void SetCode::search(const Gp& block, const Gp& set, const Label& hits) const {
    a_.vmovq(x86::xmm15, block);
    a_.vpbroadcastq(x86::ymm15, x86::xmm15);
    for (u32 first = 0; first < ways_; first += ways_per_vector) {
        a_.vpcmpeqq(x86::ymm14, x86::ymm15, in_set(set, FastCache::Way::block_field, first, vector_size));
        a_.vmovmskpd(first == 0 ? eax : scratch.r32(), x86::ymm14);
        if (first == 0) continue;
        a_.shl(scratch, words_to(first));
        a_.or_(rax, scratch);
    }
    if (ways_ <= ways_per_vector) a_.test(eax, eax);
    a_.jnz(hits);
}

void SetCode::go_to_found(const Gp& set) const {
    a_.tzcnt(rax, rax);
    go_to_word(set);
}

// A key is an age with the way's place in its low bits, so the least key names the victim. Even and odd ways keep
// separate minimums, so that the host can overlap them. Vectors would take fewer instructions, but longer.
void SetCode::go_to_victim(const Gp& set, const Gp& spare) const {
    const size_t age = is_lru_ ? FastCache::Way::timestamp_field : FastCache::Way::arrival_field;
    const unsigned way_bits = ways_ <= FastCache::group ? 3 : 6;
    const auto keep_least = [this](const Gp& least, const Gp& key) {
        a_.cmp(key, least);
        a_.cmovb(least, key);
    };
    for (u32 way = 0; way < ways_; way++) {
        const Gp least = way % 2 == 0 ? Gp(rax) : spare;
        const Gp key = way < 2 ? least : Gp(scratch);
        a_.mov(key, in_set(set, age, way, sizeof(u64)));
        if (way_bits > 3) a_.shl(key, way_bits - 3);
        a_.lea(key, x86::ptr(words_to(way), key, 3));
        if (way >= 2) keep_least(least, key);
    }
    if (ways_ > 1) keep_least(rax, spare);
    a_.and_(eax, low_mask(way_bits));
    go_to_word(set);
}

void SetCode::fill(const Gp& way, const Gp& block, const Gp& now) const {
    a_.mov(in_way(way, FastCache::Way::timestamp_field), now);
    a_.mov(in_way(way, FastCache::Way::block_field), block);
    if (!is_lru_) a_.mov(in_way(way, FastCache::Way::arrival_field), now);
}

void emit_request(Assembler& a, size_t end, const Gp& address, const Operand& costs) {
    a.mov(rax, field(end));
    a.mov(x86::qword_ptr(rax, offsetof(MissRequest, address)), address);
    a.emit(Inst::kIdMov, x86::qword_ptr(rax, offsetof(MissRequest, costs)), costs);
    a.add(field(end), sizeof(MissRequest));
}

}  // namespace cutaway::accelerator::x64
