if(NOT CUTAWAY_ACCELERATOR)
  return()
endif()

# x64/ is the only back end so far. Another host's would be chosen here, in its place.
find_package(asmjit REQUIRED)
cutaway_library(accelerator cutaway_cpu asmjit::asmjit)
# To pack a few small fields into a vector costs the miss path more than it saves, and so does turning the tree
# of comparisons in fast_cache.h into a chain. With a precompiled header, gcc ignores both options there.
target_compile_options(cutaway_accelerator PRIVATE -fno-tree-slp-vectorize $<$<CXX_COMPILER_ID:GNU>:-fno-tree-reassoc>)
set_target_properties(cutaway_accelerator PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_compile_definitions(cutaway_accelerator INTERFACE CUTAWAY_ACCELERATOR)
