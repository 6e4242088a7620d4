pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
find_package(ZLIB REQUIRED)
find_program(NODE node REQUIRED)

list(TRANSFORM layers REPLACE ".*/([^/]+)/CMakeLists.txt" "cutaway_\\1" OUTPUT_VARIABLE libraries)
list(REMOVE_ITEM libraries cutaway_accelerator cutaway_cli cutaway_grade cutaway_view)
cutaway_library(view ${libraries} ZLIB::ZLIB)

# The distribution's cpp-httplib brings OpenSSL with it, whose loading would slow the start of every command. So the one
# file that uses it is a module, which travels inside the binary and is loaded when a page is served.
set(bundles ${PROJECT_BINARY_DIR}/web)
add_library(http_module MODULE http/main.cpp)
target_include_directories(http_module PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(http_module PRIVATE PkgConfig::httplib)
set_target_properties(http_module PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${bundles})
add_dependencies(cutaway_view http_module)

# Each folder of web/pages/ is one kind of page.
set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/frame/* ${web}/pages/*)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${web}/pages ${web}/pages/*/main.tsx)
set(files "")
foreach(page IN LISTS pages)
  cmake_path(GET page PARENT_PATH name)
  list(APPEND files ${bundles}/${name}.js ${bundles}/${name}.css ${bundles}/${name}.messages)
endforeach()

# The structs that the program's page is told give both the code that makes their JSON and its types in TypeScript.
set(answers ${CMAKE_CURRENT_SOURCE_DIR}/program/answers.h)
set(generated ${bundles}/answers.cpp ${web}/answers.generated.ts)
target_sources(cutaway_view PRIVATE ${bundles}/answers.cpp)

add_custom_command(
  OUTPUT ${files} ${generated}
  BYPRODUCTS ${bundles}/web.pot
  COMMAND ./install.sh
  COMMAND node_modules/.bin/esbuild generate.ts --outfile=${bundles}/generate.mjs --log-level=warning
  COMMAND ${NODE} ${bundles}/generate.mjs ${answers} ${generated}
  COMMAND ${NODE} build.js pages ${bundles}
  WORKING_DIRECTORY ${web}
  DEPENDS ${web_sources} ${answers} ${web}/generate.ts ${web}/build.js ${web}/package-lock.json
  COMMENT "Bundling web/")
add_custom_target(web_pages DEPENDS ${files})
add_dependencies(cutaway_view web_pages)
cutaway_embed(view web_files ${bundles} ${files} ${bundles}/http_module.so)

# The time goes to the machine that it shows, and it compiles much faster this way.
target_compile_options(cutaway_view PRIVATE -Og)
