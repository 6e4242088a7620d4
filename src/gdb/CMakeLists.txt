cutaway_library(gdb cutaway_history cutaway_lenses)

# The time goes to the machine and to gdb, and it compiles much faster this way.
target_compile_options(cutaway_gdb PRIVATE -Og)
