#include "lenses/races/instrument/code_table.h"

#include "base/lists.h"
#include "lenses/races/instrument/atomic_marks.h"

namespace cutaway::races {
namespace {

bool has_prefix(std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

Owner owner_of_file(Binary& binary) {
    const std::string name = binary.file_name();
    if (!binary.elf().is_shared_library()) return Owner::Program;
    if (name.starts_with("libgomp")) return Owner::OpenMp;
    if (has_prefix(name, {"libstdc++", "libc++"})) return Owner::CppLibrary;
    if (is_runtime_library(name) || has_prefix(name, {"libnss_", "libresolv", "linux-"})) return Owner::CLibrary;
    const bool is_allocator = binary.is_system_library() && binary.symbols().function_named("malloc") != nullptr;
    return is_allocator ? Owner::CLibrary : Owner::Program;
}

FileTraits find_traits(Binary& binary) {
    const ElfFile& elf = binary.elf();
    FileTraits file = {.is_static = is_static_program(elf),
                       .is_unknown_openmp = binary.symbols().function_named("__kmpc_fork_call") != nullptr,
                       .has_marks = has_atomic_marks(elf),
                       .owner = owner_of_file(binary)};
    file.is_nameless = file.is_static && elf.find_section(".symtab") == nullptr;
    if (file.is_static) file.own_code.emplace(binary);
    return file;
}

// These parts of the libraries work on nothing but the program's own objects, so their instructions count as its own.
bool serves_programs_objects(std::string_view linker_name) {
    const bool serves_container =
        has_prefix(linker_name, {"_ZNSt7__cxx1112basic_string", "_ZNKSt7__cxx1112basic_string", "_ZSt18_Rb_tree_",
                                 "_ZSt28_Rb_tree_", "_ZSt29_Rb_tree_", "_ZNSt8__detail15_List_node_base"});
    const bool serves_stream =
        has_prefix(linker_name, {"_ZNSt15basic_streambuf", "_ZNSt7__cxx1115basic_stringbuf", "_ZNSt13basic_filebuf"});
    constexpr auto c_functions =
        std::to_array<std::string_view>({"strtok_r", "__strtok_r", "strsep", "__strsep", "rand_r", "insque", "remque"});
    return serves_container || serves_stream || contains(c_functions, linker_name);
}

// In a static program the libraries have no lines, and are told apart by their names. A function that is private to its
// object goes with the next one that is not.
Owner owner_in_static_program(Binary& binary, const FileTraits& file, const Symbol& function) {
    if (binary.debug_info().line_at(function.start)) return Owner::Program;
    const std::span<const Symbol> all = binary.symbols().functions();
    const auto global = std::ranges::find_if(all.subspan(&function - all.data()), &Symbol::is_global);
    for (const Symbol* telling : {&function, global != all.end() ? &*global : &function}) {
        if (has_prefix(telling->linker_name, {"GOMP_", "gomp_", "omp_"})) return Owner::OpenMp;
        if (file.own_code->holds(*telling)) return Owner::Program;
        if (has_prefix(telling->linker_name, {"_Z", "__cxa_guard"})) return Owner::CppLibrary;
    }
    return Owner::CLibrary;
}

Owner owner_of_function(Binary& binary, const FileTraits& file, const Symbol* symbol) {
    if (file.is_nameless || (symbol != nullptr && symbol->is_stub)) return Owner::CLibrary;
    if (symbol == nullptr) return file.is_static ? Owner::CLibrary : file.owner;
    if (serves_programs_objects(symbol->linker_name)) return Owner::Program;
    return file.is_static ? owner_in_static_program(binary, file, *symbol) : file.owner;
}

// A program may bring its own malloc, but the other names mean nothing outside their library.
void find_hook(Function& function, const Symbol& symbol) {
    if (symbol.is_stub || symbol.is_resolver || function.binary->is_loader()) return;
    for (const std::string_view name : function.binary->symbols().names_at(symbol.start)) {
        if (function.contract == nullptr && function.owner != Owner::Program) function.contract = find_contract(name);
        if (function.has_rule()) continue;
        function.allocator = find_any_allocators_function(name);
        if (function.allocator != nullptr || function.acts_for_program()) continue;
        function.sync = find_sync_function(name);
        function.string = find_string_routine(name);
        function.io = find_io_function(name);
    }
}

}  // namespace

CodeTable::CodeTable(Inspector& inspector) : inspector_(inspector), sites_{{.function = &unknown_}} {}

const Function& CodeTable::function_at(VirtAddr address, CodeOrigin origin) {
    const CodePlace place = inspector_.locate(origin);
    if (place.binary == nullptr) return generated_;
    const auto [file, is_new_file] = files_.try_emplace(place.binary);
    if (is_new_file) file->second = find_traits(*place.binary);

    const u64 bias = address.value - place.address.value;
    const Symbol* symbol = place.function();
    const auto [found, is_new] = functions_.try_emplace({place.binary, bias, symbol});
    Function& function = found->second;
    if (!is_new) return function;

    function = {place.binary, &file->second, owner_of_function(*place.binary, file->second, symbol)};
    if (symbol == nullptr) return function;
    function.start = VirtAddr(symbol->start.value + bias);
    if (function.owner == Owner::Program) function.frame = FrameSharing(*place.binary, *symbol);
    // C11's mtx_lock passes the program's mutex on to pthreads.
    function.has_own_locks = function.owner == Owner::CLibrary && symbol->linker_name.find("mtx_") == std::string::npos;
    find_hook(function, *symbol);
    return function;
}

SiteId CodeTable::site_at(VirtAddr address, CodeOrigin origin) {
    const auto [found, is_new] = site_ids_.try_emplace({address, origin}, static_cast<SiteId>(sites_.size()));
    if (is_new) sites_.push_back({address, origin, &function_at(address, origin)});
    return found->second;
}

std::vector<Activation> CodeTable::stack_of(const std::vector<SiteId>& sites) const {
    std::vector<Activation> stack;
    for (const SiteId id : sites) {
        if (id != SiteId{}) stack.push_back({.address = (*this)[id].address, .origin = (*this)[id].origin});
    }
    return stack;
}

}  // namespace cutaway::races
