include(CMakePackageConfigHelpers)

set(weft_package_dir "${CMAKE_INSTALL_DATADIR}/cmake/weft")

write_basic_package_version_file("${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
    COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/weft" TYPE INCLUDE)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)
install(TARGETS weft EXPORT weftTargets)
install(EXPORT weftTargets NAMESPACE weft:: DESTINATION "${weft_package_dir}")
install(FILES
    "${CMAKE_CURRENT_LIST_DIR}/weftConfig.cmake"
    "${CMAKE_CURRENT_LIST_DIR}/weftDependencies.cmake"
    "${PROJECT_BINARY_DIR}/weftConfigVersion.cmake"
    DESTINATION "${weft_package_dir}")
