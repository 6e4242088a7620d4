cmake_minimum_required(VERSION 3.25)
project(Cutaway VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

string(COMPARE EQUAL ${CMAKE_SYSTEM_PROCESSOR} x86_64 has_backend)
option(CUTAWAY_ACCELERATOR "Compile hot guest code for the host; without it, everything is interpreted" ${has_backend})

option(CUTAWAY_SANITIZE "Build with ASan, UBSan and libFuzzer's coverage; it needs clang" OFF)
if(CUTAWAY_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1")
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link)
  add_compile_options(${sanitizers} -fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth -g1 -w)
  add_compile_options(-fno-sanitize=function) # it reads a tag before each function, which generated code lacks
  add_link_options(${sanitizers})
endif()

find_program(CCACHE ccache)
if(CCACHE) # these settings let it take precompiled headers
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endif()
find_program(MOLD mold)
if(LINKER_FOLDER) # it holds a program called ld; see ./dev self-link
  add_link_options(-B${LINKER_FOLDER})
elseif(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
add_link_options(LINKER:--as-needed)

find_package(PkgConfig REQUIRED)
include(cmake/Layers.cmake)
include(cmake/Web.cmake)
include(CTest)

# Each folder of src/ is one library, described by its own CMakeLists.txt.
file(GLOB layers CONFIGURE_DEPENDS src/*/CMakeLists.txt)
list(PREPEND layers ${PROJECT_SOURCE_DIR}/src/base/CMakeLists.txt) # the others share its precompiled headers
list(REMOVE_DUPLICATES layers)
foreach(layer IN LISTS layers)
  cmake_path(GET layer PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(packaging)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
