// The passes of a link, by the folder that holds them. link.cpp runs them in order.
#pragma once

#include "link/context.h"
#include "link/explain/explanation.h"

namespace cutaway::link {

// resolve/
void scan_inputs(Context& context);
void read_indirect_libraries(Context& context);
void allocate_common_symbols(Context& context);
void declare_linker_symbols(Context& context);
void choose_exports(Context& context);
void place_linker_symbols(Context& context);

// layout/
void split_unwind_records(Context& context);
void remove_unused_sections(Context& context);
void drop_dead_unwind_records(Context& context);
void merge_constants(Context& context);
void gather_output_sections(Context& context);
void assign_addresses(Context& context);
void write_unwind_index(Context& context);
// The output section for an input section: ".text.main" goes into ".text".
std::string_view output_name(std::string_view input_name);

// relocate/
void plan_relocations(Context& context);
void size_got_and_plt(Context& context);
void apply_relocations(Context& context);
void write_got_and_plt(Context& context);

// write/
void guard_outputs(const Context& context);
void make_identity_sections(Context& context);
void make_dynamic_sections(Context& context);
void make_symbol_table(Context& context);
void size_dynamic_section(Context& context);
void name_output_sections(Context& context);
void copy_sections(Context& context);
void write_dynamic_section(Context& context);
void write_symbol_tables(Context& context);
void write_headers(Context& context);
void write_build_id(Context& context);
void save_output(Context& context);

// diagnose/
void report_duplicates(Context& context);
void report_bad_references(Context& context);
void report_unmet_library_needs(Context& context);
void report_library_warnings(Context& context);
void compare_types(Context& context);

shown::Explanation explain(const Context& context);

// For -Map: the members chosen, and every section and global symbol by address.
std::string render_map(const Context& context);
std::string render_cross_references(const Context& context);

}  // namespace cutaway::link
