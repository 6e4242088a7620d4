#include "accelerator/x64/quick_miss.h"

#include <ranges>

#include "accelerator/x64/set_code.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;
using x86::qword_ptr;
using Way = FastCache::Way;

constexpr i32 usual_line_size = 1 << usual_line_bits;

// What the code keeps in registers. rax and `scratch` are for the moment.
constexpr auto address = rcx;
constexpr auto costs = rdx;
constexpr auto block = x86::r10;  // the number of the page, and later that of the line
constexpr auto tlb_way = x86::r12;
constexpr auto cache_way = x86::r9;
constexpr auto walked = x86::r13;  // the offset of the WalkedPage
constexpr std::array borrowed = {cache_way, block, scratch, tlb_way, walked};

Mem in_walked_page(const Gp& offset, size_t member, unsigned size = sizeof(u64)) {
    Mem operand = field(offsetof(Context, walked_pages) + member, size);
    operand.setIndex(offset);
    return operand;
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
          dtlb_(a, shape, Dtlb),
          l1d_(a, shape, L1d),
          starts_again_(a.newLabel()) {}

    u8* emit() {
        const Label spans_lines = a_.newLabel();
        const Label is_first_store = a_.newLabel();
        const Label gives_up = a_.newLabel();
        const Label misses_tlb = a_.newLabel();
        a_.align(asmjit::AlignMode::kCode, host_line_size);
        u8* const start = a_.here();
        check_size(spans_lines);
        const u8* const within_line = a_.here();
        if (has_first_stores()) check_for_entry(is_first_store);
        for (const Gp& saved : borrowed) {
            if (must_save(saved)) a_.push(saved);
        }
        find_page(gives_up);
        find_tlb_way(misses_tlb);
        a_.mov(in_way(tlb_way, Way::timestamp_field), data_clock_register);
        look_up_line(true);

        a_.bind(misses_tlb);
        miss_tlb();
        look_up_line(false);

        a_.bind(is_first_store);
        if (has_first_stores()) first_store();
        a_.bind(spans_lines);
        access_two_lines(within_line);
        if (classifies_) start_again();
        a_.bind(gives_up);
        give_back_registers();
        a_.jump(general_path());
        return start;
    }

private:
    bool must_save(const Gp& borrowed) const { return (paths_.kept.integers >> borrowed.id() & 1) != 0; }
    u8* general_path() const { return paths_.access[static_cast<size_t>(kind_)]; }

    // With several cores, a clean line may be Shared, so its entry does not show that a store is allowed.
    bool has_first_stores() const { return writes_ && !shape_.has_cores(); }

    // The offset less the size of a line is negative, and stays so or reaches zero if the access ends within the line.
    void check_size(const Label& spans_lines) {
        a_.mov(eax, address.r32());
        a_.or_(eax, -usual_line_size);
        a_.add(x86::ax, access_size());
        a_.jg(spans_lines);
    }

    // Whether the line has an entry that forbids stores only because the line is clean.
    void check_for_entry(const Label& is_first_store) {
        const Mem entry = emit_entry_index(a_, address, shape_);
        a_.mov(rax, start_in(entry, ir::AccessKind::Write));
        a_.xor_(rax, address);
        a_.sub(rax, SoftTlbEntry::is_clean);
        a_.cmp(rax, usual_line_size);
        a_.jb(is_first_store);
    }

    void first_store() {
        const Mem entry = emit_entry_index(a_, address, shape_);
        a_.xor_(start_in(entry, ir::AccessKind::Write), SoftTlbEntry::is_clean);
        a_.mov(edx, address.r32());
        a_.and_(edx, usual_line_size - 1);
        a_.inc(data_clock_register);
        emit_timestamps(a_, entry);
        mark_dirty(rcx);
        a_.mov(rcx, entry.cloneAdjusted(offsetof(SoftTlbEntry, host)));
        a_.ret();
    }

    // As SoftTlb::access_two_lines(). Two lines in different sets need no order, so they can share a timestamp. A loop
    // over an array of unaligned vectors comes to each new line this way, while the line before still has its entry.
    void access_two_lines(const u8* within_line) {
        if (classifies_ || shape_.hierarchy.caches[L1d]->sets() == 1) {
            a_.jump(general_path());
            return;
        }
        const Label lacks_first = a_.newLabel();
        const Label lacks_second = a_.newLabel();
        const Label spans_pages = a_.newLabel();
        const Label hits_both = a_.newLabel();
        const Label gives_up = a_.newLabel();
        const Mem first = emit_entry_index(a_, address, shape_);
        const Mem second = first.cloneAdjusted(sizeof(SoftTlbEntry));
        a_.push(rdx);
        a_.mov(rdx, address);
        a_.and_(rdx, -usual_line_size);
        a_.cmp(rdx, start_in(first, kind_));
        a_.jne(lacks_first);
        go_to_second_line(spans_pages);
        a_.cmp(rdx, start_in(second, kind_));
        a_.jne(shape_.has_cores() ? gives_up : lacks_second);  // the bus would need the size of the second part
        a_.bind(hits_both);
        a_.pop(rdx);
        a_.inc(data_clock_register);
        emit_timestamps(a_, first, rdx);
        emit_timestamps(a_, second, rdx);
        a_.mov(edx, address.r32());
        a_.and_(edx, usual_line_size - 1);
        a_.mov(rcx, first.cloneAdjusted(offsetof(SoftTlbEntry, host)));
        a_.sub(rcx, SoftTlb::far_outside);
        a_.add(edx, SoftTlb::far_outside);
        a_.ret();

        a_.bind(lacks_second);
        hit_early(first);
        access_second_line(within_line);

        a_.bind(lacks_first);
        go_to_second_line(gives_up);
        a_.cmp(rdx, start_in(second, kind_));
        a_.jne(gives_up);
        hit_early(second);
        a_.jump(within_line);

        a_.bind(spans_pages);
        if (shape_.copied_tlbs[Dtlb]->entries > shape_.copied_tlbs[Dtlb]->ways)
            hit_two_pages(first, second, hits_both, gives_up);
        a_.bind(gives_up);
        a_.pop(rdx);
        a_.jump(general_path());
    }

    // The pages too are in different sets. They must be neighbours on the host, and their entries in the soft TLB.
    void hit_two_pages(const Mem& first, const Mem& second, const Label& hits, const Label& gives_up) {
        a_.test(edx, soft_tlb_lines * usual_line_size - 1);
        a_.jz(gives_up);
        a_.cmp(rdx, start_in(second, kind_));
        a_.jne(gives_up);
        a_.mov(rdx, first.cloneAdjusted(offsetof(SoftTlbEntry, host)));
        a_.add(rdx, usual_line_size);
        a_.cmp(rdx, second.cloneAdjusted(offsetof(SoftTlbEntry, host)));
        a_.je(hits);
    }

    void go_to_second_line(const Label& is_on_next_page) {
        a_.add(rdx, usual_line_size);
        a_.test(edx, page_size - 1);
        a_.jz(is_on_next_page);
    }

    // One line is a hit, and the other is then treated as the whole access, which moves the clock.
    void hit_early(const Mem& entry) {
        a_.inc(data_clock_register);
        emit_timestamps(a_, entry, rdx);
        a_.dec(data_clock_register);
        a_.pop(rdx);
    }

    void access_second_line(const u8* within_line) {
        a_.mov(eax, address.r32());
        a_.and_(eax, usual_line_size - 1);
        a_.push(rax);
        a_.and_(address, -usual_line_size);
        a_.add(address, usual_line_size);
        a_.call_near(within_line);
        a_.pop(rax);
        a_.add(rcx, rdx);
        a_.lea(rcx, x86::ptr(rcx, rax, 0, -usual_line_size - static_cast<i32>(SoftTlb::far_outside)));
        a_.mov(edx, SoftTlb::far_outside);
        a_.ret();
    }

    void find_page(const Label& gives_up) {
        a_.mov(block, address);
        a_.shr(block, page_bits);
        a_.rorx(walked.r32(), address.r32(), page_bits - std::countr_zero(sizeof(WalkedPage)));
        a_.and_(walked.r32(), (walked_page_count - 1) * sizeof(WalkedPage));
        a_.cmp(block, in_walked_page(walked, offsetof(WalkedPage, number)));
        a_.jne(gives_up);
        if (writes_) {
            a_.cmp(in_walked_page(walked, offsetof(WalkedPage, no_stores), sizeof(u32)), SoftTlbEntry::is_clean);
            a_.jne(gives_up);
        }
        if (shape_.has_cores()) check_rights(gives_up);
        if (classifies_) a_.mov(field(offsetof(Context, quick.safepoint)), rdx);
        a_.mov(costs, qword_ptr(rdx, offsetof(Safepoint, costs)));
        a_.inc(data_clock_register);
    }

    // As Bus::is_needed(). One word of rights is for the lines of one frame.
    void check_rights(const Label& needs_bus) {
        using Rights = SnoopFilter::Rights;
        static_assert(Rights::blocks * usual_line_size == page_size);
        const Label is_listed = a_.newLabel();
        const Label is_allowed = a_.newLabel();
        const Gp line = cache_way;
        a_.mov(line.r32(), address.r32());
        a_.and_(line.r32(), page_size - 1);
        a_.add(line, in_walked_page(walked, offsetof(WalkedPage, physical)));
        a_.rorx(rax, line, page_bits);
        a_.shr(line, usual_line_bits);
        a_.cmp(eax, field(offsetof(Context, core.rights_count), sizeof(u32)));
        a_.jb(is_listed);
        a_.cmp(field(offsetof(Context, core.offset)), 0);
        a_.jne(needs_bus);
        a_.jmp(is_allowed);

        a_.bind(is_listed);
        a_.shl(eax, std::countr_zero(sizeof(Rights)));
        a_.add(rax, field(offsetof(Context, core.rights)));
        a_.mov(rax, qword_ptr(rax, writes_ ? offsetof(Rights, writes) : offsetof(Rights, reads)));
        a_.bt(rax, line);
        a_.jnc(needs_bus);
        a_.mov(scratch, field(offsetof(Context, core.watched_blocks)));
        a_.mov(eax, line.r32());
        a_.and_(eax, SharingMonitor::places - 1);
        a_.cmp(line, qword_ptr(scratch, rax, 3));
        a_.je(needs_bus);
        a_.bind(is_allowed);
    }

    // A walked page remembers its way, but with several cores that may be another's.
    void find_tlb_way(const Label& misses) {
        if (!shape_.has_cores()) {
            a_.mov(tlb_way.r32(), in_walked_page(walked, offsetof(WalkedPage, tlb_way), sizeof(u32)));
            a_.cmp(block, in_way(tlb_way, Way::block_field));
            a_.jne(misses);
            return;
        }
        const Label hits = a_.newLabel();
        dtlb_.find_set(block, tlb_way);
        dtlb_.search(block, tlb_way, hits);
        a_.jmp(misses);
        a_.bind(hits);
        dtlb_.go_to_found(tlb_way);
    }

    // As SoftTlb::clear_entry(), for the entry that is `scratch` bytes from the end of the table.
    void clear_entry(const Gp& start) {
        static_assert(usual_line_size == 2 * sizeof(SoftTlbEntry));
        Mem entry = field(0);
        entry.setIndex(scratch);
        a_.lea(start, x86::ptr(scratch, scratch, 0, -usual_line_size));
        a_.mov(start_in(entry, ir::AccessKind::Read), start);
        a_.mov(start_in(entry, ir::AccessKind::Write), start);
    }

    // The line's state, without its dirty bit, is in rax.
    void clear_entry_of_line() {
        a_.imul(scratch, rax, -static_cast<i32>(sizeof(SoftTlbEntry)));
        clear_entry(rax);
    }

    // The victim's state has a bit for each of its lines that may have an entry.
    void clear_entries_of_page() {
        const Label is_clear = a_.newLabel();
        const Label next_line = a_.newLabel();
        a_.mov(rax, in_way(tlb_way, Way::state_field));
        a_.test(rax, rax);
        a_.jz(is_clear);
        a_.mov(in_way(tlb_way, Way::state_field), 0);
        a_.bind(next_line);
        a_.imul(cache_way, in_way(tlb_way, Way::block_field), page_size / usual_line_size);
        a_.tzcnt(scratch, rax);
        a_.or_(scratch, cache_way);
        a_.or_(scratch, -static_cast<i32>(soft_tlb_lines));  // the line's number becomes its entry's negated index
        a_.shl(scratch, std::countr_zero(sizeof(SoftTlbEntry)));
        clear_entry(cache_way);
        a_.blsr(rax, rax);
        a_.jnz(next_line);
        a_.bind(is_clear);
    }

    void miss_tlb() {
        dtlb_.find_set(block, tlb_way);
        dtlb_.go_to_victim(tlb_way, cache_way);
        a_.mov(in_walked_page(walked, offsetof(WalkedPage, tlb_way), sizeof(u32)), tlb_way.r32());
        if (shape_.hierarchy.tlbs[Dtlb]) {
            a_.add(qword_ptr(costs, offsetof(Costs, tlb_misses) + Dtlb * sizeof(u64)), 1);
            a_.add(field(offsetof(Context, quick.tlb_misses)), 1);
            emit_request(a_, offsetof(Context, miss_queue.next_page), address, costs);
        }
        clear_entries_of_page();
        dtlb_.fill(tlb_way, block, data_clock_register);
    }

    static Mem in_classifier(size_t member) {
        return field(offsetof(Context, first_classifiers) + L1d * sizeof(ClassifierState) + member);
    }

    // As LazyClassifier::observe(), for a miss where that has nothing to settle.
    void classify_miss() {
        const Label is_not_held = a_.newLabel();
        const Label is_classified = a_.newLabel();
        const Mem arrival_count = in_classifier(offsetof(ClassifierState, arrival_count));
        const Mem last_use = qword_ptr(scratch, block, 3);
        a_.mov(scratch, in_classifier(offsetof(ClassifierState, last_uses)));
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
        a_.mov(arrival.cloneAdjusted(offsetof(TimingWheel::Entry, block)), block);
        a_.bind(is_classified);
        a_.mov(last_use, data_clock_register);
    }

    // A hit is news to the classifier only if it has dropped the block.
    void classify_hit() {
        a_.mov(scratch, in_classifier(offsetof(ClassifierState, last_uses)));
        a_.mov(scratch, qword_ptr(scratch, block, 3));
        a_.cmp(scratch, in_classifier(offsetof(ClassifierState, oldest_use)));
        a_.jb(starts_again_);
    }

    // As LazyClassifier::note_eviction(). The miss has been counted, so the register for its costs is free.
    void note_eviction() {
        const Label is_untimed = a_.newLabel();
        a_.mov(rax, in_way(cache_way, Way::timestamp_field));
        a_.cmp(rax, FastCache::first_time);
        a_.jb(is_untimed);
        a_.mov(scratch, in_classifier(offsetof(ClassifierState, last_uses)));
        a_.mov(costs, in_way(cache_way, Way::block_field));
        a_.mov(qword_ptr(scratch, costs, 3), rax);
        a_.bind(is_untimed);
    }

    // The page is in the dTLB by now. The slow path finds it there, and gives it the same timestamp again.
    void start_again() {
        a_.bind(starts_again_);
        a_.dec(data_clock_register);
        a_.mov(rdx, field(offsetof(Context, quick.safepoint)));
        a_.vzeroupper();
    }

    // The request is written before the line is known to miss, while the whole physical address is at hand.
    void search_for_line(const Label& hits) {
        a_.mov(block.r32(), address.r32());
        a_.and_(block.r32(), page_size - 1);
        a_.mov(rax, in_walked_page(walked, offsetof(WalkedPage, host)));
        a_.prefetcht0(x86::ptr(rax, block));
        a_.add(block, in_walked_page(walked, offsetof(WalkedPage, physical)));
        a_.mov(rax, field(offsetof(Context, miss_queue.next_line)));
        a_.mov(qword_ptr(rax, offsetof(MissRequest, address)), block);
        a_.mov(qword_ptr(rax, offsetof(MissRequest, costs)), costs);
        a_.shr(block, usual_line_bits);
        // As in a real L1, the set is known before the translation is, if the offset in the page decides it.
        if (page_size / usual_line_size % shape_.hierarchy.caches[L1d]->sets() == 0) {
            l1d_.find_set(address, cache_way, usual_line_bits);
        } else {
            l1d_.find_set(block, cache_way);
        }
        l1d_.search(block, cache_way, hits);
    }

    // The dirty bit is the state's sign, so one test tells a dirty line, a clean one, and one with no entry.
    void miss_line(const Label& is_dirty, const Label& is_clean, const Label& has_no_entry) {
        if (classifies_) classify_miss();
        a_.add(qword_ptr(costs, offsetof(Costs, cache_misses) + L1d * sizeof(u64)), 1);
        l1d_.go_to_victim(cache_way, costs);
        a_.add(field(offsetof(Context, quick.line_misses)), 1);
        a_.add(field(offsetof(Context, miss_queue.next_line)), sizeof(MissRequest));
        if (classifies_) note_eviction();

        a_.mov(rax, in_way(cache_way, Way::state_field));
        a_.test(rax, rax);
        a_.jz(has_no_entry);
        a_.js(is_dirty);
        a_.bind(is_clean);
        clear_entry_of_line();
        a_.mov(in_way(cache_way, Way::state_field), 0);
        a_.bind(has_no_entry);
        l1d_.fill(cache_way, block, data_clock_register);
    }

    void write_back(const Label& is_clean, const Label& has_no_entry) {
        a_.imul(scratch, in_way(cache_way, Way::block_field), usual_line_size);
        emit_request(a_, offsetof(Context, miss_queue.next_line), scratch, Imm(0));
        a_.mov(eax, in_way(cache_way, Way::state_field, sizeof(u32)));
        a_.test(eax, eax);
        a_.jnz(is_clean);
        a_.mov(in_way(cache_way, Way::state_field), 0);
        a_.jmp(has_no_entry);
    }

    // The line may have an entry under another virtual address.
    void hit_line() {
        const Label has_no_entry = a_.newLabel();
        if (classifies_) classify_hit();
        l1d_.go_to_found(cache_way);
        a_.mov(in_way(cache_way, Way::timestamp_field), data_clock_register);
        a_.mov(eax, in_way(cache_way, Way::state_field, sizeof(u32)));
        a_.test(eax, eax);
        a_.jz(has_no_entry);
        clear_entry_of_line();
        a_.bind(has_no_entry);
    }

    // Whether the line gets an entry is as SoftTlb::is_worth_an_entry() has it.
    void look_up_line(bool has_hit_tlb) {
        const Mem without_entry = field(offsetof(Context, quick.line_without_entry), sizeof(u32));
        const Mem after_page_misses = field(offsetof(Context, quick.entries_after_page_misses));
        const Mem after_line_misses = field(offsetof(Context, quick.entries_after_line_misses));
        const Label hits = a_.newLabel();
        const Label is_dirty = a_.newLabel();
        const Label is_clean = a_.newLabel();
        const Label has_no_entry = a_.newLabel();
        const Label is_in_cache = a_.newLabel();
        const Label is_unusual = a_.newLabel();
        search_for_line(hits);
        miss_line(is_dirty, is_clean, has_no_entry);

        a_.bind(is_in_cache);
        if (writes_) mark_dirty(cache_way);
        if (has_hit_tlb) {
            a_.sub(after_line_misses, 1);
            a_.js(is_unusual);
            fill_entry();
            prefetch_around_line();
            finish();
            a_.bind(is_unusual);
            find_host_line();
        } else {
            a_.sub(after_page_misses, 1);
            a_.jns(is_unusual);
            a_.mov(without_entry, cache_way.r32());
            find_host_line();
            finish();
            a_.bind(is_unusual);
            fill_entry();
        }
        finish();

        a_.bind(is_dirty);
        write_back(is_clean, has_no_entry);

        a_.bind(hits);
        hit_line();
        if (has_hit_tlb) {
            a_.mov(after_line_misses, SoftTlb::entries_after_line_reuse);
            a_.cmp(cache_way.r32(), without_entry);
            a_.jne(is_in_cache);
            a_.mov(after_page_misses, SoftTlb::entries_after_page_reuse);
        }
        a_.jmp(is_in_cache);
    }

    void prefetch_around_line() {
        for (const i32 distance : SoftTlb::prefetched_lines) {
            a_.prefetcht0(x86::ptr(rcx, distance * static_cast<i32>(host_line_size)));
        }
    }

    void mark_dirty(const Gp& way) {
        a_.mov(in_way(way, Way::state_field, sizeof(u32)).cloneAdjusted(sizeof(u32)),
               static_cast<u32>(Way::dirty >> 32));
    }

    // Turns the address into the host's line in rcx, and the offset in rdx.
    void find_host_line() {
        a_.mov(edx, address.r32());
        a_.and_(edx, usual_line_size - 1);
        a_.and_(ecx, page_size - usual_line_size);
        a_.add(rcx, in_walked_page(walked, offsetof(WalkedPage, host)));
    }

    // After a load, the entry is for reading only. It does find_host_line() too.
    void fill_entry() {
        const Mem entry = emit_entry_index(a_, address, shape_);
        const auto in_entry = [&](size_t member, unsigned size) {
            Mem operand = entry.cloneAdjusted(static_cast<i64>(member));
            operand.setSize(size);
            return operand;
        };
        a_.mov(scratch, address);
        a_.and_(scratch, -usual_line_size);
        a_.mov(start_in(entry, ir::AccessKind::Read), scratch);
        if (!writes_) {
            a_.mov(edx, in_walked_page(walked, offsetof(WalkedPage, no_stores), sizeof(u32)));
            a_.xor_(scratch, rdx);
        }
        a_.mov(start_in(entry, ir::AccessKind::Write), scratch);
        a_.mov(in_entry(offsetof(SoftTlbEntry, line_timestamp), sizeof(u32)), cache_way.r32());
        a_.mov(in_entry(offsetof(SoftTlbEntry, page_timestamp), sizeof(u32)), tlb_way.r32());
        find_host_line();
        a_.mov(in_entry(offsetof(SoftTlbEntry, host), sizeof(u64)), rcx);

        // Each way notes the entry, whose index is recovered from what emit_entry_index() left in rax.
        a_.sar(eax, 3);
        a_.neg(eax);
        a_.mov(in_way(cache_way, Way::state_field, sizeof(u32)), eax);
        a_.mov(scratch, in_way(tlb_way, Way::state_field));
        a_.bts(scratch, block);
        a_.mov(in_way(tlb_way, Way::state_field), scratch);
    }

    void finish() {
        a_.vzeroupper();
        give_back_registers();
        a_.sub(field(offsetof(Context, miss_queue.room)), 1);
        a_.jump_if(CondCode::kSignedLE, paths_.serve_misses);
        a_.ret();
    }

    void give_back_registers() {
        for (const Gp& saved : std::views::reverse(borrowed)) {
            if (must_save(saved)) a_.pop(saved);
        }
    }

    CodeArea& a_;
    const CodeShape& shape_;
    ir::AccessKind kind_;
    bool writes_;
    bool classifies_;
    const SlowPaths& paths_;
    SetCode dtlb_;
    SetCode l1d_;
    Label starts_again_;
};

}  // namespace

bool has_quick_misses(const CodeShape& shape, ir::AccessKind kind) {
    const HierarchyConfig& config = shape.hierarchy;
    if (!host_has_vectors() || !shape.copied_tlbs[Dtlb] || kind == ir::AccessKind::WriteBack) return false;
    const CacheConfig& cache = *config.caches[L1d];
    return SetCode::suits(*shape.copied_tlbs[Dtlb]) && SetCode::suits(cache) && cache.line == usual_line_size &&
           !shape.has_watchpoints && (kind == ir::AccessKind::Read || (cache.write_back && cache.write_allocate));
}

u8* emit_quick_miss(CodeArea& a, const CodeShape& shape, ir::AccessKind kind, const SlowPaths& paths) {
    return QuickMiss(a, shape, kind, paths).emit();
}

}  // namespace cutaway::accelerator::x64
