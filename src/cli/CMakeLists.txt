find_package(CLI11 REQUIRED)

# The top layer links every other one.
list(TRANSFORM layers REPLACE ".*/([^/]+)/CMakeLists.txt" "cutaway_\\1" OUTPUT_VARIABLE libraries)
list(REMOVE_ITEM libraries cutaway_accelerator cutaway_cli)
cutaway_library(cli ${libraries} CLI11::CLI11)
target_compile_definitions(cutaway_cli PRIVATE CUTAWAY_VERSION="${PROJECT_VERSION}")

add_executable(cutaway main.cpp)
target_link_libraries(cutaway PRIVATE cutaway_cli)
set_target_properties(cutaway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The time goes to the layers below, and it compiles much faster this way.
target_compile_options(cutaway_cli PRIVATE -Og)
