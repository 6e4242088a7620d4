#include "courses/heap/layout.h"

#include "base/bits.h"
#include "base/lists.h"
#include "inspect/typed_values.h"

namespace cutaway::heap {
namespace {

using Kind = Span::Kind;

constexpr u64 flag_bits = 7;
constexpr u64 tag_reach = 8;        // how far before a payload its tag may be
constexpr u64 smallest_block = 16;  // a gap with less can hold no links
constexpr u64 largest_table = 1024;
constexpr unsigned links_per_block = 3;

class Surveyor {
public:
    explicit Surveyor(Replay& replay)
        : guest_(replay.guest()),
          state_(replay.state()),
          heap_(state_.heap),
          allocator_(replay.allocator()),
          reached_(heap_.start) {}

    Layout survey() {
        set_table_apart();
        for (const Payload* payload = payload_after(heap_.start); payload != nullptr;) {
            const Payload* next = payload_after(payload->range.end);
            add_block(*payload, next != nullptr ? next->range.start : heap_.end);
            payload = next;
        }
        add_gap(heap_.end);
        find_links();
        return std::move(layout_);
    }

private:
    const Payload* payload_after(VirtAddr address) const { return state_.payloads.first_in({address, heap_.end}); }

    // The survey goes up the heap, so it keeps the page that it is on.
    u64 word_at(VirtAddr address, unsigned size) {
        if (address < window_start_ || address + size > window_start_ + window_.size()) {
            window_start_ = address;
            window_ = guest_.read(address, page_size);
        }
        return as_number(window_.substr(address - window_start_, size));
    }

    // The block whose tag ends at `payload`, if the tag starts at `lowest` or above and the block ends by `highest`.
    std::optional<Range> tagged_block(VirtAddr payload, VirtAddr lowest, VirtAddr highest) {
        for (const unsigned width : {sizeof(u32), sizeof(u64)}) {
            const VirtAddr start = payload - width;
            if (start < lowest || payload > highest) break;
            const u64 size = word_at(start, width) & ~flag_bits;
            if (size >= tag_reach && size <= highest - start) return Range{start, start + size};
        }
        return std::nullopt;
    }

    void add(Kind kind, VirtAddr end, i64 id = 0) {
        if (end <= reached_) return;
        std::vector<Span>& spans = layout_.spans;
        if (kind == Kind::Overhead && !spans.empty() && spans.back().kind == kind) {
            spans.back().range.end = end;
        } else {
            spans.push_back({kind, {reached_, end}, id});
        }
        reached_ = end;
    }

    // A few bytes at the start that have never been given out are the allocator's own.
    void set_table_apart() {
        if (state_.lowest_payload - heap_.start <= largest_table) {
            table_end_ = std::max(state_.lowest_payload - tag_reach, heap_.start);
        } else if (state_.lowest_payload > heap_.end && heap_.size() <= largest_table) {
            table_end_ = heap_.end;
        }
        add(Kind::Overhead, std::min(table_end_, heap_.end));
    }

    void add_block(const Payload& payload, VirtAddr next_payload) {
        const Range range = payload.range;
        std::optional<Range> block = tagged_block(range.start, reached_, next_payload);
        if (!block || block->end < range.end) {
            const VirtAddr padded(align_up(range.end.value, allocator_.alignment));
            block = {range.start, std::min(padded, next_payload)};
            if (range.start - reached_ <= smallest_block) block->start = reached_;
        }
        add_gap(block->start);
        add(Kind::Overhead, range.start);
        add(Kind::Payload, range.end, payload.id);
        add(Kind::Overhead, block->end);
    }

    // Free blocks that have not been merged are told apart by their tags. A prologue may come before the first.
    void add_gap(VirtAddr end) {
        while (reached_ + smallest_block <= end) {
            const VirtAddr payload(align_up(reached_.value + sizeof(u32), tag_reach));
            const std::optional<Range> block = tagged_block(payload, reached_, end);
            if (block) add(Kind::Overhead, block->start);
            if (block && block->size() < smallest_block) {
                add(Kind::Overhead, block->end);
                continue;
            }
            add(Kind::Free, block ? block->end : end);
        }
        add(Kind::Overhead, end);
    }

    const Span* free_block_at(VirtAddr address) const {
        const auto end_of = [](const Span& span) { return span.range.end; };
        const auto span = std::ranges::upper_bound(layout_.spans, address, {}, end_of);
        if (span == layout_.spans.end() || span->kind != Kind::Free || address < span->range.start) return nullptr;
        return address - span->range.start <= tag_reach ? &*span : nullptr;
    }

    void find_links_in(Range range, unsigned most_words) {
        VirtAddr at(align_up(range.start.value, sizeof(u32)));
        for (unsigned words = 0; words < most_words && at + sizeof(u32) <= range.end; words++) {
            const unsigned pointer_size = allocator_.word_size();
            const Span* target = free_block_at(VirtAddr(word_at(at, pointer_size)));
            const bool is_pointer = target != nullptr || word_at(at, pointer_size) == 0;
            const u64 offset = word_at(at, sizeof(u32));
            if (!is_pointer && offset % sizeof(u32) == 0) target = free_block_at(heap_.start + offset);
            if (target != nullptr && !target->range.contains(at)) layout_.links.push_back({at, target->range.start});
            at += is_pointer && at.value % pointer_size == 0 ? pointer_size : sizeof(u32);
        }
    }

    void find_links() {
        if (table_end_) find_links_in({heap_.start, table_end_}, largest_table);
        for (const Span& span : layout_.spans) {
            if (span.kind != Kind::Free) continue;
            const VirtAddr past_tag(align_up(span.range.start.value + sizeof(u32), tag_reach));
            find_links_in({past_tag, span.range.end - sizeof(u32)}, links_per_block);
        }
    }

    Guest& guest_;
    const Replay::State& state_;
    Range heap_;
    const Allocator& allocator_;
    VirtAddr reached_;
    VirtAddr table_end_;
    VirtAddr window_start_;
    std::string window_;
    Layout layout_;
};

}  // namespace

u64 Layout::bytes_of(Span::Kind kind) const {
    return sum_of(spans, [kind](const Span& span) { return span.kind == kind ? span.range.size() : 0; });
}

Layout survey(Replay& replay) {
    return Surveyor(replay).survey();
}

}  // namespace cutaway::heap
