pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
cutaway_library(grade cutaway_lenses PkgConfig::xxhash)

# The time goes to the programs that it starts, and it compiles much faster this way.
target_compile_options(cutaway_grade PRIVATE -Og)

# Precompiled headers lose the pragmas with which gcc's own <regex> silences this warning.
target_compile_options(cutaway_grade PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
