pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
cutaway_library(machine cutaway_kernel $<TARGET_NAME_IF_EXISTS:cutaway_accelerator> PkgConfig::toml)

file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/*.toml)
cutaway_embed(machine machine_presets ${PROJECT_SOURCE_DIR}/presets ${presets})
