#include "accelerator/x64/quick_miss.h"

#include <ranges>

#include "accelerator/miss_queue.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;
using x86::qword_ptr;

constexpr i32 usual_line_size = 1 << usual_line_bits;
constexpr u32 most_quick_ways = 2 * FastCache::group;

// What the code keeps in registers. rax, rsi and rdi are for the moment.
constexpr auto address = rcx;
constexpr auto costs = rdx;
constexpr auto tlb_way = x86::r8;
constexpr auto cache_way = x86::r9;
constexpr auto physical = x86::r10;
constexpr auto host_line = x86::r11;
constexpr std::array borrowed = {x86::rsi, x86::rdi, tlb_way, cache_way, physical, host_line};

struct Geometry {
    size_t storage;  // its offset in the Context
    u64 sets;
    u32 ways;
    Replacement replacement;

    bool is_quick() const { return ways <= most_quick_ways && replacement != Replacement::Random; }
};

Geometry dtlb_of(const CodeShape& shape) {
    const TlbConfig& tlb = *shape.copied_tlbs[Dtlb];
    return {offsetof(Context, first_tlbs) + Dtlb * sizeof(FastCache::Storage), tlb.entries / tlb.ways, tlb.ways,
            tlb.replacement};
}

Geometry l1d_of(const CodeShape& shape) {
    const CacheConfig& cache = *shape.hierarchy.caches[L1d];
    return {offsetof(Context, first_caches) + L1d * sizeof(FastCache::Storage), cache.sets(), cache.ways,
            cache.replacement};
}

// How many words a way is from the start of its set.
constexpr u32 words_to(u32 way) {
    return way / FastCache::group * FastCache::words_per_group + way % FastCache::group;
}

Mem in_way(const Gp& way, size_t field, u32 words_on = 0) {
    return qword_ptr(way, static_cast<i32>((field + words_on) * sizeof(u64)));
}

class QuickMiss {
public:
    QuickMiss(CodeArea& a, const CodeShape& shape, ir::AccessKind kind, const SlowPaths& paths)
        : a_(a),
          shape_(shape),
          kind_(kind),
          writes_(kind != ir::AccessKind::Read),
          classifies_(shape.hierarchy.classify_misses),
          paths_(paths),
          starts_again_(a.newLabel()) {}

    void emit() {
        const Label gives_up = a_.newLabel();
        const Label is_first_store = a_.newLabel();
        const Label hits_tlb = a_.newLabel();
        for (const Gp& saved : borrowed) {
            a_.push(saved);
        }
        find_page(gives_up, is_first_store);
        search(dtlb_of(shape_), tlb_way, hits_tlb);
        miss_tlb();
        look_up_line(false);

        a_.bind(hits_tlb);
        hit(tlb_way);
        a_.prefetcht0(x86::ptr(host_line, 4 * host_line_size));
        look_up_line(true);

        a_.bind(is_first_store);
        if (writes_) first_store();
        if (classifies_) start_again();
        a_.bind(gives_up);
        give_back_registers();
        a_.jump(paths_.access[static_cast<size_t>(kind_)]);
    }

private:
    using Way = FastCache::Way;

    // Leaves the page's number in rsi.
    void find_page(const Label& gives_up, const Label& is_first_store) {
        const auto walked = [](size_t member, unsigned size = sizeof(u64)) {
            Mem operand = field(offsetof(Context, walked_pages) + member, size);
            operand.setIndex(x86::rdi);
            return operand;
        };
        a_.mov(eax, address.r32());
        a_.and_(eax, usual_line_size - 1);
        a_.add(x86::ax, access_size());
        a_.cmp(eax, usual_line_size);
        a_.ja(gives_up);
        a_.mov(x86::rsi, address);
        a_.shr(x86::rsi, page_bits);
        a_.rorx(x86::edi, address.r32(), page_bits - std::countr_zero(sizeof(WalkedPage)));
        a_.and_(x86::edi, (walked_page_count - 1) * sizeof(WalkedPage));
        a_.cmp(x86::rsi, walked(offsetof(WalkedPage, number)));
        a_.jne(gives_up);
        if (writes_) {
            a_.cmp(walked(offsetof(WalkedPage, is_writable), 1), 0);
            a_.je(gives_up);
            entry_ = emit_entry_index(a_, address, shape_);
            line_start_to(tlb_way);
            a_.cmp(tlb_way, start_in(entry_, ir::AccessKind::Read));
            a_.je(is_first_store);
        }

        a_.mov(host_line.r32(), address.r32());
        a_.and_(host_line.r32(), page_size - usual_line_size);
        a_.add(host_line, walked(offsetof(WalkedPage, host)));
        a_.prefetcht0(x86::ptr(host_line));
        a_.mov(physical.r32(), address.r32());
        a_.and_(physical.r32(), page_size - 1);
        a_.add(physical, walked(offsetof(WalkedPage, physical)));
        if (classifies_) a_.mov(field(offsetof(Context, quick.safepoint)), rdx);
        a_.mov(costs, qword_ptr(rdx, offsetof(Safepoint, costs)));
        a_.inc(data_clock_register);
    }

    void find_set(const Geometry& cache, const Gp& way) {
        const u64 set_size =
            align_up(cache.ways, FastCache::group) / FastCache::group * FastCache::words_per_group * sizeof(u64);
        if (std::has_single_bit(cache.sets)) {
            a_.rorx(way.r32(), x86::esi, 32 - std::countr_zero(set_size));
            a_.and_(way.r32(), (cache.sets - 1) * set_size);
        } else {
            // This is block % sets without a division: multiply by 2^64 / sets, which leaves the quotient's fraction,
            // and multiply that by sets. 48 bits of the fraction, rounded up, are exact while block * sets is below
            // 2^47.
            a_.mov(way, ~u64{0} / cache.sets + 1);
            a_.imul(way, x86::rsi);
            a_.shr(way, 16);
            a_.inc(way);
            a_.imul(way, way, cache.sets);
            a_.shr(way, 48);
            a_.shl(way, std::countr_zero(set_size));
        }
        Mem set = field(cache.storage);
        set.setIndex(way);
        a_.lea(way, set);
    }

    // For the block in rsi. It points `way` at the set, and if that has the block, jumps with a bit for its way in rax.
    void search(const Geometry& cache, const Gp& way, const Label& hits) {
        constexpr u32 ways_per_vector = 4;
        a_.vmovq(x86::xmm15, x86::rsi);
        a_.vpbroadcastq(x86::ymm15, x86::xmm15);
        find_set(cache, way);
        for (u32 first = 0; first < cache.ways; first += ways_per_vector) {
            Mem blocks = in_way(way, Way::block_field, words_to(first));
            blocks.setSize(ways_per_vector * sizeof(u64));
            a_.vpcmpeqq(x86::ymm14, x86::ymm15, blocks);
            a_.vmovmskpd(first == 0 ? eax : x86::edi, x86::ymm14);
            if (first == 0) continue;
            a_.shl(x86::rdi, words_to(first));
            a_.or_(rax, x86::rdi);
        }
        if (cache.ways <= ways_per_vector) a_.test(eax, eax);
        a_.jnz(hits);
    }

    void hit(const Gp& way) {
        a_.tzcnt(rax, rax);
        a_.lea(way, x86::ptr(way, rax, 3));
        a_.mov(in_way(way, Way::timestamp_field), data_clock_register);
    }

    // Moves `way` from the set to its oldest line. A key is an age with the way's offset in its low bits, so the least
    // key names the victim. Even and odd ways keep separate minimums, so that the host can overlap them. It uses rax,
    // rdi and `odd`.
    void choose_victim(const Geometry& cache, const Gp& way, const Gp& odd) {
        const size_t age = cache.replacement == Replacement::Lru ? Way::timestamp_field : Way::arrival_field;
        const unsigned way_bits = cache.ways <= FastCache::group ? 3 : 6;
        const auto keep_least = [this](const Gp& least, const Gp& key) {
            a_.cmp(key, least);
            a_.cmovb(least, key);
        };
        for (u32 number = 0; number < cache.ways; number++) {
            const Gp least = number % 2 == 0 ? Gp(rax) : odd;
            const Gp key = number < 2 ? least : Gp(x86::rdi);
            a_.mov(key, in_way(way, age, words_to(number)));
            if (way_bits > 3) a_.shl(key, way_bits - 3);
            a_.lea(key, x86::ptr(words_to(number), key, 3));
            if (number >= 2) keep_least(least, key);
        }
        if (cache.ways > 1) keep_least(rax, odd);
        a_.and_(eax, (1 << way_bits) - 1);
        a_.lea(way, x86::ptr(way, rax, 3));
    }

    void fill(const Geometry& cache, const Gp& way, const Gp& block) {
        a_.mov(in_way(way, Way::timestamp_field), data_clock_register);
        a_.mov(in_way(way, Way::block_field), block);
        if (cache.replacement != Replacement::Lru) a_.mov(in_way(way, Way::arrival_field), data_clock_register);
    }

    // Adds to one of the MissQueue's lists, whose end is at this offset in the Context.
    void enqueue(size_t end, const Gp& place, const Operand& whose) {
        a_.mov(x86::rdi, field(end));
        a_.mov(qword_ptr(x86::rdi, offsetof(MissRequest, address)), place);
        a_.emit(Inst::kIdMov, qword_ptr(x86::rdi, offsetof(MissRequest, costs)), whose);
        a_.add(x86::rdi, sizeof(MissRequest));
        a_.mov(field(end), x86::rdi);
    }

    // As SoftTlb::clear_entry(), for the entry whose index is the negation of rdi.
    void clear_entry(const Gp& start) {
        Mem entry = field(0);
        entry.setIndex(x86::rdi);
        a_.lea(start, x86::ptr(x86::rdi, -1));
        a_.shl(start, usual_line_bits);
        a_.shl(x86::rdi, std::countr_zero(sizeof(SoftTlbEntry)));
        a_.mov(start_in(entry, ir::AccessKind::Read), start);
        a_.mov(start_in(entry, ir::AccessKind::Write), start);
    }

    // It uses rax and rdi.
    void clear_entry_of_line() {
        const Label has_none = a_.newLabel();
        a_.mov(x86::edi, x86::dword_ptr(cache_way, Way::state_field * sizeof(u64)));
        a_.neg(x86::rdi);
        a_.jz(has_none);
        clear_entry(rax);
        a_.bind(has_none);
    }

    void miss_tlb() {
        const Label is_clear = a_.newLabel();
        const Label next_line = a_.newLabel();
        choose_victim(dtlb_of(shape_), tlb_way, cache_way);
        if (shape_.hierarchy.tlbs[Dtlb]) {
            a_.add(qword_ptr(costs, offsetof(Costs, tlb_misses) + Dtlb * sizeof(u64)), 1);
            a_.add(field(offsetof(Context, quick.tlb_misses)), 1);
            enqueue(offsetof(Context, miss_queue.next_page), address, costs);
        }

        // The victim's state has a bit for each of its lines that may have an entry.
        a_.mov(rax, in_way(tlb_way, Way::state_field));
        a_.test(rax, rax);
        a_.jz(is_clear);
        a_.mov(in_way(tlb_way, Way::state_field), 0);
        a_.bind(next_line);
        a_.imul(cache_way, in_way(tlb_way, Way::block_field), page_size / usual_line_size);
        a_.tzcnt(x86::rdi, rax);
        a_.or_(x86::rdi, cache_way);
        a_.or_(x86::rdi, -static_cast<i32>(soft_tlb_lines));  // the line's number becomes its entry's negated index
        clear_entry(cache_way);
        a_.blsr(rax, rax);
        a_.jnz(next_line);
        a_.bind(is_clear);
        fill(dtlb_of(shape_), tlb_way, x86::rsi);
    }

    static Mem in_classifier(size_t member) {
        return field(offsetof(Context, first_classifiers) + L1d * sizeof(ClassifierState) + member);
    }

    // As LazyClassifier::observe(), for the block in rsi, where that has nothing to settle.
    void classify_miss() {
        const Label is_not_held = a_.newLabel();
        const Label is_classified = a_.newLabel();
        const Mem arrival_count = in_classifier(offsetof(ClassifierState, arrival_count));
        const Mem last_use = qword_ptr(x86::rdi, x86::rsi, 3);
        a_.mov(x86::rdi, in_classifier(offsetof(ClassifierState, last_uses)));
        a_.mov(rax, last_use);
        a_.cmp(rax, in_classifier(offsetof(ClassifierState, oldest_use)));
        a_.jb(is_not_held);
        a_.cmp(arrival_count, 0);
        a_.jne(starts_again_);
        a_.add(field(offsetof(Context, quick.conflict_misses)), 1);
        a_.jmp(is_classified);

        a_.bind(is_not_held);
        a_.test(rax, rax);
        a_.jz(starts_again_);
        a_.mov(rax, arrival_count);
        a_.cmp(eax, ClassifierState::most_arrivals);
        a_.je(starts_again_);
        a_.add(arrival_count, 1);
        a_.shl(eax, std::countr_zero(sizeof(TimingWheel::Entry)));
        Mem arrival = in_classifier(offsetof(ClassifierState, arrivals));
        arrival.setIndex(rax);
        a_.mov(arrival.cloneAdjusted(offsetof(TimingWheel::Entry, time)), data_clock_register);
        a_.mov(arrival.cloneAdjusted(offsetof(TimingWheel::Entry, block)), x86::rsi);
        a_.bind(is_classified);
        a_.mov(last_use, data_clock_register);
    }

    // A hit is news to the classifier only if it has dropped the block.
    void classify_hit() {
        a_.mov(x86::rdi, in_classifier(offsetof(ClassifierState, last_uses)));
        a_.mov(x86::rdi, qword_ptr(x86::rdi, x86::rsi, 3));
        a_.cmp(x86::rdi, in_classifier(offsetof(ClassifierState, oldest_use)));
        a_.jb(starts_again_);
    }

    // As LazyClassifier::note_eviction().
    void note_eviction() {
        const Label is_untimed = a_.newLabel();
        a_.mov(rax, in_way(cache_way, Way::timestamp_field));
        a_.cmp(rax, FastCache::first_time);
        a_.jb(is_untimed);
        a_.mov(x86::rdi, in_classifier(offsetof(ClassifierState, last_uses)));
        a_.mov(x86::rsi, in_way(cache_way, Way::block_field));
        a_.mov(qword_ptr(x86::rdi, x86::rsi, 3), rax);
        a_.bind(is_untimed);
    }

    // The page is in the dTLB by now. The slow path finds it there, and gives it the same timestamp again.
    void start_again() {
        a_.bind(starts_again_);
        a_.dec(data_clock_register);
        a_.mov(rdx, field(offsetof(Context, quick.safepoint)));
        a_.vzeroupper();
    }

    void miss_line() {
        const Label is_clean = a_.newLabel();
        const Label has_no_state = a_.newLabel();
        if (classifies_) classify_miss();
        choose_victim(l1d_of(shape_), cache_way, x86::rsi);
        if (classifies_) note_eviction();
        a_.add(qword_ptr(costs, offsetof(Costs, cache_misses) + L1d * sizeof(u64)), 1);
        a_.add(field(offsetof(Context, quick.line_misses)), 1);
        enqueue(offsetof(Context, miss_queue.next_line), physical, costs);

        // The dirty bit is the state's sign, so one comparison tells a dirty line, a clean one, and one with no entry.
        a_.cmp(in_way(cache_way, Way::state_field), 0);
        a_.je(has_no_state);
        a_.jns(is_clean);
        a_.imul(rax, in_way(cache_way, Way::block_field), usual_line_size);
        enqueue(offsetof(Context, miss_queue.next_line), rax, Imm(0));
        a_.bind(is_clean);
        clear_entry_of_line();
        a_.mov(in_way(cache_way, Way::state_field), 0);
        a_.bind(has_no_state);
        a_.shr(physical, usual_line_bits);
        fill(l1d_of(shape_), cache_way, physical);
    }

    // Whether the line gets an entry is as SoftTlb::is_worth_an_entry() has it.
    void look_up_line(bool has_hit_tlb) {
        const Mem without_entry = field(offsetof(Context, quick.line_without_entry));
        const Mem entries_left = field(offsetof(Context, quick.entries_after_misses));
        const Label hits = a_.newLabel();
        const Label is_in_cache = a_.newLabel();
        a_.mov(x86::rsi, physical);
        a_.shr(x86::rsi, usual_line_bits);
        search(l1d_of(shape_), cache_way, hits);
        miss_line();

        a_.bind(is_in_cache);
        if (writes_) mark_dirty(in_way(cache_way, Way::state_field));
        if (!has_hit_tlb) {
            const Label gets_entry = a_.newLabel();
            a_.cmp(entries_left, 0);
            a_.jne(gets_entry);
            a_.mov(without_entry, cache_way);
            finish();
            a_.bind(gets_entry);
            a_.dec(entries_left);
        }
        fill_entry();
        finish();

        a_.bind(hits);
        if (classifies_) classify_hit();
        hit(cache_way);
        clear_entry_of_line();
        if (has_hit_tlb) {
            a_.cmp(cache_way, without_entry);
            a_.jne(is_in_cache);
            a_.mov(entries_left, SoftTlb::entries_after_reuse);
        }
        a_.jmp(is_in_cache);
    }

    void mark_dirty(Mem state) {
        state.addOffset(sizeof(u32));
        state.setSize(sizeof(u32));
        a_.mov(state, static_cast<u32>(Way::dirty >> 32));
    }

    void line_start_to(const Gp& start) {
        a_.mov(start, address);
        a_.and_(start, -usual_line_size);
    }

    // After a load, the entry is for reading only.
    void fill_entry() {
        const Mem entry = emit_entry_index(a_, address, shape_);
        const auto set_timestamp = [&](size_t member, const Gp& way) {
            Mem offset = entry.cloneAdjusted(static_cast<i64>(member));
            offset.setSize(sizeof(u32));
            a_.sub(way, context_register);
            a_.mov(offset, way.r32());
        };
        line_start_to(x86::rsi);
        a_.mov(start_in(entry, ir::AccessKind::Read), x86::rsi);
        if (!writes_) a_.xor_(x86::rsi, page_size);
        a_.mov(start_in(entry, ir::AccessKind::Write), x86::rsi);
        a_.mov(entry.cloneAdjusted(offsetof(SoftTlbEntry, host)), host_line);

        // Each way notes the entry, whose index is recovered from what emit_entry_index() left in rax.
        a_.mov(x86::rdi, rax);
        a_.sar(x86::rdi, 3);
        a_.neg(x86::edi);
        a_.mov(x86::dword_ptr(cache_way, Way::state_field * sizeof(u64)), x86::edi);
        a_.rorx(x86::edi, address.r32(), usual_line_bits);
        a_.mov(x86::rsi, in_way(tlb_way, Way::state_field));
        a_.bts(x86::rsi, x86::rdi);
        a_.mov(in_way(tlb_way, Way::state_field), x86::rsi);
        set_timestamp(offsetof(SoftTlbEntry, line_timestamp), cache_way);
        set_timestamp(offsetof(SoftTlbEntry, page_timestamp), tlb_way);
    }

    // The line has an entry for reading, which rax locates, and r8 holds its start.
    void first_store() {
        a_.mov(start_in(entry_, ir::AccessKind::Write), tlb_way);
        a_.mov(edx, address.r32());
        a_.and_(edx, usual_line_size - 1);
        a_.inc(data_clock_register);
        emit_timestamps(a_, entry_);
        mark_dirty(qword_ptr(rcx, context_register, 0, Way::state_field * sizeof(u64)));
        a_.mov(rcx, entry_.cloneAdjusted(offsetof(SoftTlbEntry, host)));
        give_back_registers();
        a_.ret();
    }

    void finish() {
        a_.mov(edx, address.r32());
        a_.and_(edx, usual_line_size - 1);
        a_.mov(rcx, host_line);
        a_.vzeroupper();
        give_back_registers();
        a_.sub(field(offsetof(Context, miss_queue.room)), 1);
        a_.jump_if(CondCode::kSignedLE, paths_.serve_misses);
        a_.ret();
    }

    void give_back_registers() {
        for (const Gp& saved : std::views::reverse(borrowed)) {
            a_.pop(saved);
        }
    }

    CodeArea& a_;
    const CodeShape& shape_;
    ir::AccessKind kind_;
    bool writes_;
    bool classifies_;
    const SlowPaths& paths_;
    Label starts_again_;
    Mem entry_;
};

}  // namespace

bool has_quick_misses(const CodeShape& shape, ir::AccessKind kind) {
    const HierarchyConfig& config = shape.hierarchy;
    if (!host_has_vectors() || !shape.copied_tlbs[Dtlb] || kind == ir::AccessKind::WriteBack) return false;
    const CacheConfig& cache = *config.caches[L1d];
    return dtlb_of(shape).is_quick() && l1d_of(shape).is_quick() && cache.line == usual_line_size &&
           !shape.has_watchpoints && (kind == ir::AccessKind::Read || (cache.write_back && cache.write_allocate));
}

void emit_quick_miss(CodeArea& a, const CodeShape& shape, ir::AccessKind kind, const SlowPaths& paths) {
    QuickMiss(a, shape, kind, paths).emit();
}

}  // namespace cutaway::accelerator::x64
