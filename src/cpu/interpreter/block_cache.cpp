#include "cpu/interpreter/block_cache.h"

#include <cstring>

#include "cpu/accelerator.h"
#include "cpu/interpreter/lifting.h"

namespace cutaway::interpreter {

// A program that keeps rewriting a page between calls to mprotect is cheaper to interpret than to translate anew.
constexpr size_t most_versions = 64;

void BlockCache::attach(Hardware& hardware, const std::vector<Rewriter*>& rewriters) {
    hardware_ = &hardware;
    rewriters_ = rewriters;
    for (const auto& [number, page] : current_) {
        make_stale(*page);
    }
    current_.clear();
}

void BlockCache::forget_page(VirtAddr page) {
    const auto found = current_.find(page.page_number());
    if (found == current_.end()) return;
    make_stale(*found->second);
    current_.erase(found);
}

void BlockCache::make_stale(CodePage& page) {
    page.is_current = false;
    if (accelerator_ != nullptr) accelerator_->note_stale(page);
}

std::optional<BlockCache::Mapping> BlockCache::mapping_at(VirtAddr page) {
    const std::optional<PageTableEntry> entry = hardware_->translate(page, Access::Execute);
    if (!entry) return std::nullopt;
    const bool is_volatile = entry->has(PageTableEntry::writable) || entry->has(PageTableEntry::shared);
    return Mapping{entry->frame(), observer_->origin_of(page), is_volatile};
}

bool BlockCache::matches(const CodePage& page, const Mapping& mapping) const {
    if (page.origin != mapping.origin || page.mode != state_.registers.cpu.mode) return false;
    if (page.is_volatile || mapping.is_volatile) return page.is_volatile && mapping.is_volatile;
    return std::memcmp(page.bytes.data(), hardware_->ram.readable(mapping.frame), page_size) == 0;
}

void BlockCache::make_current(CodePage& page, Frame frame) {
    page.is_current = true;
    page.frame = frame;
    current_[page.address.page_number()] = &page;
}

bool BlockCache::confirm(CodePage& page) {
    if (page.is_current) return true;
    const std::optional<Mapping> mapping = mapping_at(page.address);
    if (!mapping || !matches(page, *mapping)) return false;
    forget_page(page.address);
    make_current(page, mapping->frame);
    return true;
}

CodePage* BlockCache::find_page(VirtAddr address) {
    const VirtAddr start = address.page_start();
    if (const auto known = current_.find(start.page_number()); known != current_.end()) return known->second;

    std::optional<Mapping> mapping = mapping_at(start);
    if (!mapping) {
        state_.stop = fault_at(address, Access::Execute, 1);
        return nullptr;
    }
    std::vector<std::unique_ptr<CodePage>>& versions = versions_[{start, mapping->origin}];
    mapping->is_volatile |= versions.size() >= most_versions;
    auto version = std::ranges::find_if(versions, [&](const auto& page) { return matches(*page, *mapping); });
    if (version == versions.end()) {
        auto page = std::make_unique<CodePage>(start, mapping->origin, state_.registers.cpu.mode, mapping->is_volatile,
                                               page_count_++, &arena_);
        std::memcpy(page->bytes.data(), hardware_->ram.readable(mapping->frame), page_size);
        size_ += sizeof(CodePage);
        version = versions.insert(versions.end(), std::move(page));
    }
    make_current(**version, mapping->frame);
    return version->get();
}

Block* BlockCache::find(VirtAddr address) {
    Recent& recent = recent_[address.value % recent_count];
    if (recent.address == address && recent.page != nullptr && recent.page->is_current) return recent.block;

    CodePage* page = find_page(address);
    if (page == nullptr) return nullptr;
    const auto known = page->blocks.find(address.page_offset());
    Block* block = known != page->blocks.end() ? &known->second : nullptr;
    if (block != nullptr && is_unchanged(*block)) {
        // Code that may change, or that rests on two pages, is checked here every time.
        if (!page->is_volatile && block->first().second_page == nullptr) recent = {address, page, block};
        return block;
    }
    return lift(*page, address);
}

bool BlockCache::is_unchanged(const Block& block) {
    const InstructionRecord& first = block.first();
    if (first.second_page != nullptr && !confirm(*first.second_page)) return false;
    return !first.is_volatile() || std::ranges::equal(block.bytes, bytes_in_memory(first));
}

std::vector<u8> BlockCache::bytes_in_memory(const InstructionRecord& instruction) const {
    std::vector<u8> bytes;
    for (VirtAddr byte = instruction.address; byte <= instruction.last_byte(); byte += 1) {
        bytes.push_back(hardware_->ram.readable(instruction.page_of(byte).frame)[byte.page_offset()]);
    }
    return bytes;
}

Block* BlockCache::lift(CodePage& page, VirtAddr address) {
    const auto read_again = [this](CodePage& code) {
        if (code.is_volatile) std::memcpy(code.bytes.data(), hardware_->ram.readable(code.frame), page_size);
    };
    read_again(page);
    CodePage* second_page = nullptr;
    if (runs_over_page(page, address)) {
        second_page = find_page(page.address + page_size);
        if (second_page == nullptr) return nullptr;
        read_again(*second_page);
    }
    Block& block = page.blocks[address.page_offset()];
    if (block.region.ops.empty()) size_ += sizeof(Block);
    size_ -= block.region.ops.size() * sizeof(ir::Op);
    const size_t records = page.instructions.size();
    block = {lift_block(page, second_page, address, rewriters_), block_count_++};
    for (InstructionRecord* instruction : block.region.instructions) {
        instruction->is_breakpoint = is_breakpoint(instruction->address);
    }
    if (block.first().is_volatile()) block.bytes = bytes_in_memory(block.first());
    size_ +=
        block.region.ops.size() * sizeof(ir::Op) + (page.instructions.size() - records) * sizeof(InstructionRecord);
    return &block;
}

bool BlockCache::set_breakpoints(std::vector<VirtAddr> addresses) {
    std::ranges::sort(addresses);
    addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
    std::vector<VirtAddr> changed;
    std::ranges::set_symmetric_difference(breakpoints_, addresses, std::back_inserter(changed));
    breakpoints_ = std::move(addresses);

    bool has_marked = false;
    for (const VirtAddr address : changed) {
        auto place = versions_.lower_bound({address.page_start(), {}});
        for (; place != versions_.end() && place->first.first == address.page_start(); ++place) {
            for (const std::unique_ptr<CodePage>& page : place->second) {
                const auto record = page->instructions.find(address.page_offset());
                if (record == page->instructions.end()) continue;
                record->second.is_breakpoint = is_breakpoint(address);
                has_marked |= record->second.is_breakpoint;
            }
        }
    }
    return has_marked;
}

void BlockCache::clear() {
    versions_.clear();
    arena_.release();
    current_.clear();
    std::ranges::fill(recent_, Recent{});
    page_count_ = 0;
    block_count_ = 0;
    size_ = 0;
}

void BlockCache::for_each_page(const std::function<void(CodePage&)>& visit) {
    for (const auto& [key, versions] : versions_) {
        for (const std::unique_ptr<CodePage>& page : versions) {
            visit(*page);
        }
    }
}

}  // namespace cutaway::interpreter
