find_package(zycore REQUIRED)
find_package(zydis REQUIRED)

# Every shared library slows the start of every command, so these two are linked in.
find_library(MPFR_ARCHIVE libmpfr.a REQUIRED)
find_library(GMP_ARCHIVE libgmp.a REQUIRED)
cutaway_library(cpu cutaway_hardware Zydis::Zydis ${MPFR_ARCHIVE} ${GMP_ARCHIVE})
