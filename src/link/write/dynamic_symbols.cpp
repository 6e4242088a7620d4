// The tables in which the loader looks up symbols: .dynsym and .dynstr, a hash table over them, and their versions.
#include <bit>
#include <filesystem>

#include "base/bits.h"
#include "base/text.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

u32 gnu_hash(std::string_view name) {
    u32 hash = 5381;
    for (const u8 letter : name) {
        hash = hash * 33 + letter;
    }
    return hash;
}

u32 sysv_hash(std::string_view name) {
    u32 hash = 0;
    for (const u8 letter : name) {
        hash = (hash << 4) + letter;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

template <typename Word>
void append_all(std::string& bytes, const std::vector<Word>& words) {
    bytes.append(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word));
}

class DynamicTables {
public:
    explicit DynamicTables(Context& context) : context_(context), options_(context.options) {}

    void make() {
        add_names();
        choose_symbols();
        if (options_.gnu_hash) make_gnu_hash();
        if (options_.sysv_hash) make_sysv_hash();
        make_versions();

        LinkerSections& made = context_.made;
        made.dynsym = context_.make_section(".dynsym", SHT_DYNSYM, SHF_ALLOC, sizeof(u64), sizeof(ElfSymbol));
        made.dynsym->size = (1 + context_.dynamic_symbols.size()) * sizeof(ElfSymbol);
        made.dynstr = add_section(".dynstr", SHT_STRTAB, 1, std::move(names_.bytes));
        made.dynamic =
            context_.make_section(".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, sizeof(u64), sizeof(Elf64_Dyn));
    }

private:
    InputSection* add_section(std::string_view name, u32 type, u32 alignment, std::string bytes) {
        InputSection* section = context_.make_section(name, type, SHF_ALLOC, alignment);
        context_.set_contents(*section, std::move(bytes));
        return section;
    }

    void add_entry(i64 tag, u64 value) { context_.dynamic_entries.push_back({tag, {value}}); }

    void add_names() {
        for (const SharedLibrary* library : context_.needed_libraries) {
            add_entry(DT_NEEDED, names_.add(library->soname));
        }
        if (!options_.soname.empty()) add_entry(DT_SONAME, names_.add(options_.soname));
        const std::string run_path = join(options_.run_paths, ":");
        if (!run_path.empty()) add_entry(options_.new_tags ? DT_RUNPATH : DT_RPATH, names_.add(run_path));
    }

    // Imports come first. What the loader can find here follows, grouped by the bucket of the GNU hash table.
    void choose_symbols() {
        std::vector<std::pair<u32, Symbol*>> findable;
        for (Symbol& symbol : context_.symbols) {
            if (symbol.is_exported || (symbol.is_preemptible && symbol.plt_is_address)) {
                findable.emplace_back(gnu_hash(symbol.unversioned_name()), &symbol);
            } else if (symbol.is_preemptible && symbol.is_used) {
                add_symbol(symbol);
            }
        }
        first_findable_ = 1 + context_.dynamic_symbols.size();
        buckets_ = 1 + findable.size() / 2;
        std::ranges::stable_sort(findable, {}, [&](const auto& entry) { return entry.first % buckets_; });
        for (const auto& [hash, symbol] : findable) {
            hashes_.push_back(hash);
            add_symbol(*symbol);
        }
    }

    void add_symbol(Symbol& symbol) {
        context_.dynamic_symbols.push_back({&symbol, names_.add(symbol.unversioned_name())});
        symbol.dynamic_index = context_.dynamic_symbols.size();
    }

    // Most look-ups fail, since the loader asks every file in turn. A Bloom filter turns most of them away at once.
    void make_gnu_hash() {
        constexpr u32 second_shift = 26;
        constexpr u32 word_bits = 64;
        constexpr u32 symbols_per_word = 6;
        std::vector<u64> filter(std::bit_ceil(1 + hashes_.size() / symbols_per_word));
        std::vector<u32> buckets(buckets_);
        std::vector<u32> chains;  // each symbol's hash, with the low bit set on the last of its bucket
        for (size_t i = 0; i < hashes_.size(); i++) {
            const u32 hash = hashes_[i];
            filter[hash / word_bits % filter.size()] |=
                u64{1} << (hash % word_bits) | u64{1} << ((hash >> second_shift) % word_bits);
            if (buckets[hash % buckets_] == 0) buckets[hash % buckets_] = first_findable_ + i;
            const bool is_last = i + 1 == hashes_.size() || hashes_[i + 1] % buckets_ != hash % buckets_;
            chains.push_back(is_last ? hash | 1 : hash & ~1U);
        }
        std::string bytes;
        append_all<u32>(bytes, {buckets_, first_findable_, static_cast<u32>(filter.size()), second_shift});
        append_all(bytes, filter);
        append_all(bytes, buckets);
        append_all(bytes, chains);
        add_section(".gnu.hash", SHT_GNU_HASH, sizeof(u64), std::move(bytes));
    }

    void make_sysv_hash() {
        const u32 count = 1 + context_.dynamic_symbols.size();
        std::vector<u32> buckets(count);
        std::vector<u32> chains(count);
        for (const NamedSymbol& entry : context_.dynamic_symbols) {
            u32& head = buckets[sysv_hash(entry.symbol->unversioned_name()) % count];
            chains[entry.symbol->dynamic_index] = head;
            head = entry.symbol->dynamic_index;
        }
        std::string bytes;
        append_all<u32>(bytes, {count, count});
        append_all(bytes, buckets);
        append_all(bytes, chains);
        add_section(".hash", SHT_HASH, sizeof(u64), std::move(bytes))->entry_size = sizeof(u32);
    }

    // A library may keep several versions of a function. Recording the one that we linked against means that the
    // program goes on getting it. .gnu.version gives each symbol a number, which two more sections explain.
    void make_versions() {
        numbers_.assign(1 + context_.dynamic_symbols.size(), VER_NDX_GLOBAL);
        numbers_[0] = VER_NDX_LOCAL;
        if (!context_.defined_versions.empty()) make_version_definitions();
        make_version_needs();
        if (last_number_ == VER_NDX_GLOBAL) return;
        std::string bytes;
        append_all(bytes, numbers_);
        add_section(".gnu.version", SHT_GNU_versym, sizeof(u16), std::move(bytes))->entry_size = sizeof(u16);
    }

    void make_version_definitions() {
        const std::string own_name =
            options_.soname.empty() ? std::filesystem::path(options_.output).filename().string() : options_.soname;
        std::vector<std::string_view> versions = context_.defined_versions;
        versions.insert(versions.begin(), own_name);
        std::string bytes;
        for (size_t i = 0; i < versions.size(); i++) {
            last_number_ = i + 1;
            const u16 flags = i == 0 ? VER_FLG_BASE : 0;
            const u32 next = i + 1 == versions.size() ? 0 : sizeof(Elf64_Verdef) + sizeof(Elf64_Verdaux);
            append(bytes, Elf64_Verdef{VER_DEF_CURRENT, flags, last_number_, 1, sysv_hash(versions[i]),
                                       sizeof(Elf64_Verdef), next});
            append(bytes, Elf64_Verdaux{names_.add(versions[i]), 0});
        }
        for (const auto& [symbol, name] : context_.dynamic_symbols) {
            const auto found = std::ranges::find(versions, symbol->version);
            if (!symbol->is_defined_here() || found == versions.end()) continue;
            const bool is_old = symbol->name != symbol->unversioned_name();
            numbers_[symbol->dynamic_index] = (1 + (found - versions.begin())) | (is_old ? hidden_version_bit : 0);
        }
        add_section(".gnu.version_d", SHT_GNU_verdef, sizeof(u64), std::move(bytes));
        add_entry(DT_VERDEFNUM, versions.size());
    }

    std::vector<Elf64_Vernaux> versions_needed_from(const SharedLibrary& library) {
        std::vector<Elf64_Vernaux> needed;
        NameTable<u16> numbers;
        for (const auto& [symbol, name] : context_.dynamic_symbols) {
            if (symbol->file != &library || symbol->version.empty()) continue;
            u16& number = numbers[symbol->version];
            if (number == 0) {
                number = ++last_number_;
                needed.push_back(
                    {sysv_hash(symbol->version), 0, number, names_.add(symbol->version), sizeof(Elf64_Vernaux)});
            }
            numbers_[symbol->dynamic_index] = number;
        }
        return needed;
    }

    void make_version_needs() {
        std::string bytes;
        size_t last = 0;
        u32 count = 0;
        for (const SharedLibrary* library : context_.needed_libraries) {
            std::vector<Elf64_Vernaux> needed = versions_needed_from(*library);
            if (needed.empty()) continue;
            needed.back().vna_next = 0;
            if (count++ > 0) store<u32>(bytes.data() + last + offsetof(Elf64_Verneed, vn_next), bytes.size() - last);
            last = bytes.size();
            append(bytes, Elf64_Verneed{VER_NEED_CURRENT, static_cast<u16>(needed.size()), names_.add(library->soname),
                                        sizeof(Elf64_Verneed), 0});
            append_all(bytes, needed);
        }
        if (count == 0) return;
        add_section(".gnu.version_r", SHT_GNU_verneed, sizeof(u64), std::move(bytes));
        add_entry(DT_VERNEEDNUM, count);
    }

    Context& context_;
    const LinkOptions& options_;
    StringTable names_;
    u32 first_findable_ = 0;
    u32 buckets_ = 0;
    std::vector<u32> hashes_;
    std::vector<u16> numbers_;
    u16 last_number_ = VER_NDX_GLOBAL;
};

}  // namespace

void make_dynamic_sections(Context& context) {
    if (context.is_dynamic()) DynamicTables(context).make();
}

}  // namespace cutaway::link
