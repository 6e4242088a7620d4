find_package(zycore REQUIRED)
find_package(zydis REQUIRED)
find_package(asmjit REQUIRED)
cutaway_library(cpu cutaway_hardware Zydis::Zydis asmjit::asmjit)
