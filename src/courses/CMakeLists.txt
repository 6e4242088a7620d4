cutaway_library(courses cutaway_explain cutaway_lenses)

file(GLOB designs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/hcl/*.hcl)
cutaway_embed(courses standard_hcl_files ${PROJECT_SOURCE_DIR}/presets/hcl ${designs})

set(transpose ${PROJECT_SOURCE_DIR}/presets/transpose)
cutaway_embed(courses transpose_harness_files ${transpose} ${transpose}/cachelab.h ${transpose}/harness.c)

file(GLOB_RECURSE heap_presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/heap/*)
cutaway_embed(courses heap_files ${PROJECT_SOURCE_DIR}/presets/heap ${heap_presets})

file(GLOB_RECURSE examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*)
cutaway_embed(courses example_files ${PROJECT_SOURCE_DIR} ${examples})
