find_package(zycore REQUIRED)
find_package(zydis REQUIRED)
cutaway_library(cpu cutaway_hardware Zydis::Zydis)
