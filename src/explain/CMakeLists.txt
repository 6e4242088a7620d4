pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
find_package(zycore REQUIRED)
find_package(zydis REQUIRED)

# MPFR and GMP come with cutaway_cpu, below the machine.
cutaway_library(explain cutaway_link cutaway_machine cutaway_program PkgConfig::elf Zydis::Zydis)

# Only libclang's headers are needed here. The library is opened when C is first read.
find_path(CLANG_C_HEADERS clang-c/Index.h HINTS /usr/lib/llvm-19/include REQUIRED)
target_include_directories(cutaway_explain SYSTEM PUBLIC ${CLANG_C_HEADERS})

# Nothing in this folder runs for long, and it compiles much faster this way.
target_compile_options(cutaway_explain PRIVATE -Og)
