cutaway_library(report cutaway_program)

# Nothing in this folder runs for long, and it compiles much faster this way.
target_compile_options(cutaway_report PRIVATE -Og)
