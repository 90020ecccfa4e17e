add_executable(weft-run inputs.cpp main.cpp)
target_link_libraries(weft-run PRIVATE weft::model weft::image_io weft::npz)
target_include_directories(weft-run PRIVATE "${_weft_sources}")
# It calls the arrays of weft::model, so it has that library's flags.
_weft_configure_library(weft-run ${WEFT_MODEL_OPTIMISATION})
set_target_properties(weft-run PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(WEFT_INSTALL)
    install(TARGETS weft-run)
endif()
