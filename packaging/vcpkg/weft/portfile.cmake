# An overlay port, which installs the checkout that holds it. Nothing is compiled: a user's project builds
# weft::compiled and weft::model from the installed sources.
set(VCPKG_BUILD_TYPE release)
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}")
vcpkg_cmake_install()

# The package finds its sources and headers from where it lies, in share/cmake/weft, so it is not moved.
file(WRITE "${CURRENT_PACKAGES_DIR}/share/weft/weftConfig.cmake"
     [[include("${CMAKE_CURRENT_LIST_DIR}/../cmake/weft/weftConfig.cmake")]])
file(COPY "${CURRENT_PACKAGES_DIR}/share/cmake/weft/weftConfigVersion.cmake"
     DESTINATION "${CURRENT_PACKAGES_DIR}/share/weft")
set(VCPKG_POLICY_SKIP_MISPLACED_CMAKE_FILES_CHECK enabled)

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/weft")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
