find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
cutaway_library(base fmt::fmt nlohmann_json::nlohmann_json)

# Every layer uses these, so they are read once. Each file must still include what it uses, and lint checks that.
target_precompile_headers(cutaway_base PRIVATE <algorithm> <charconv> <chrono> <deque> <filesystem> <functional> <map>
                          <ranges> <set> <span> <sstream> <unordered_map> <variant> <fmt/format.h> <nlohmann/json.hpp>)

find_program(MSGFMT msgfmt REQUIRED)
set(translations ${PROJECT_SOURCE_DIR}/po/zh_CN.po)
set(catalogue ${CMAKE_CURRENT_BINARY_DIR}/zh_CN.mo)
add_custom_command(OUTPUT ${catalogue} COMMAND ${MSGFMT} --no-hash -o ${catalogue} ${translations}
                   DEPENDS ${translations})
cutaway_embed(base catalogues ${CMAKE_CURRENT_BINARY_DIR} ${catalogue})
