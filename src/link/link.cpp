#include "link/link.h"

#include "link/passes.h"

namespace cutaway::link {
namespace {

void run_passes(Context& context) {
    // Symbol resolution: tie each reference to exactly one definition.
    scan_inputs(context);
    guard_outputs(context);
    read_indirect_libraries(context);
    allocate_common_symbols(context);
    declare_linker_symbols(context);
    choose_exports(context);

    // Decide which bytes go into the output.
    split_unwind_records(context);
    remove_unused_sections(context);
    drop_dead_unwind_records(context);
    merge_constants(context);

    // Decide how each reference will reach its target: directly, through the GOT or PLT, or with the loader's help.
    plan_relocations(context);

    report_duplicates(context);
    report_bad_references(context);
    report_unmet_library_needs(context);
    report_library_warnings(context);
    compare_types(context);
    if (context.has_failed()) return;

    // Make the linker's own sections. Their sizes are known now, though not yet their contents.
    make_identity_sections(context);
    size_got_and_plt(context);
    make_dynamic_sections(context);
    make_symbol_table(context);

    // Layout: give every section, and so every symbol, its address.
    gather_output_sections(context);
    size_dynamic_section(context);
    name_output_sections(context);
    assign_addresses(context);
    place_linker_symbols(context);

    // Relocation: copy the bytes, and patch the addresses into them.
    copy_sections(context);
    apply_relocations(context);
    report_bad_references(context);
    if (context.has_failed()) return;

    write_got_and_plt(context);
    write_unwind_index(context);
    write_dynamic_section(context);
    write_symbol_tables(context);
    write_headers(context);
    write_build_id(context);
    save_output(context);
}

}  // namespace

LinkResult run_linker(const LinkOptions& options, TraceStreams streams) {
    Context context(options, streams);
    run_passes(context);

    LinkResult result{.succeeded = !context.has_failed()};
    if (options.wants_explanation()) result.explanation = explain(context);
    if (result.succeeded && !options.map.empty()) result.map = render_map(context);
    if (options.cross_references) result.cross_references = render_cross_references(context);
    result.diagnostics = std::move(context.diagnostics);
    return result;
}

}  // namespace cutaway::link
