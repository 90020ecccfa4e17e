# The install rules, and the archive that CPack makes of them. Both can be moved, and serve any architecture.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(weft_package_dir "${CMAKE_INSTALL_DATADIR}/cmake/weft")

write_basic_package_version_file("${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
    VERSION ${PROJECT_VERSION} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/weft" TYPE INCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/src" DESTINATION "${CMAKE_INSTALL_DATADIR}/weft" PATTERN run EXCLUDE)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/weft_gdb.py" DESTINATION "${CMAKE_INSTALL_DATADIR}/weft")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/weft")
install(TARGETS weft EXPORT weftTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION "${weft_package_dir}")
install(FILES
    "${CMAKE_CURRENT_LIST_DIR}/weftCompiled.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftConfig.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftDependencies.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftDispatch.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftDispatch.cpp.in"
    "${CMAKE_CURRENT_LIST_DIR}/weftDispatchObjects.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftFetch.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftFind.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftModel.cmake"
    "${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
    DESTINATION "${weft_package_dir}")

# What had to be fetched is likely to be missing wherever this copy of weft is used.
foreach(name XSIMD CLHPP OPENCL)
    if(WEFT_${name}_INCLUDE_DIR STREQUAL "${_weft_fetched}/${name}/include")
        install(DIRECTORY "${_weft_fetched}/${name}" DESTINATION "${CMAKE_INSTALL_DATADIR}/weft/fetched")
    endif()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
    set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION})
    set(CPACK_VERBATIM_VARIABLES ON)
    string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" weft_source_pattern "${PROJECT_SOURCE_DIR}")
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "^${weft_source_pattern}/(\\.git|build[^/]*)(/|$)")
    include(CPack)
endif()
