cutaway_library(lenses cutaway_explain cutaway_history cutaway_inspect)
cutaway_embed(lenses mountain_guest ${PROJECT_SOURCE_DIR}/presets ${PROJECT_SOURCE_DIR}/presets/mountain.c)
cutaway_embed(lenses atomic_marks_header ${PROJECT_SOURCE_DIR}/presets ${PROJECT_SOURCE_DIR}/presets/atomic_marks.h)
cutaway_generate_json(lenses timing ${CMAKE_CURRENT_SOURCE_DIR}/timing/pictures.h)
