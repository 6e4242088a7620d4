pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
cutaway_library(hardware cutaway_base PkgConfig::xxhash)
