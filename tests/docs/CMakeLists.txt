# The manual's snippets. Each is copied to a file of its own, which a test includes between its set-up and its checks.
# That is PAGE.cpp in this folder, or a file of the suite that has the page's optional libraries. markdown.cmake says how
# snippets are named, and check_pages.cmake fails if one is left out.

set(SNIPPETS ${CMAKE_CURRENT_BINARY_DIR}/snippets)
include(extract.cmake)
file(GLOB pages CONFIGURE_DEPENDS ${weft_page_patterns})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
target_include_directories(weft_test_support INTERFACE ${SNIPPETS})

add_executable(weft_test_docs)
target_compile_definitions(weft_test_docs PRIVATE WEFT_TEST_OPENCL)
target_compile_options(weft_test_docs PRIVATE -O0 -DWEFT_DEBUG_LOOPS -Wno-unused-variable -Wno-unused-but-set-variable)
target_link_libraries(weft_test_docs PRIVATE weft_test_support weft_programs weft::opencl weft::safetensors weft_test_npz)
if(weft_image_io_FOUND)
    target_compile_definitions(weft_test_docs PRIVATE WEFT_TEST_PICTURES)
    target_link_libraries(weft_test_docs PRIVATE weft::image_io)
endif()
weft_compile_together(weft_test_docs)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    target_sources(weft_test_docs PRIVATE ${source})
    weft_add_test(docs/${stem} weft_test_docs --order decl --filenames-as-tags "[#${stem}]")
endforeach()

if(weft_model_FOUND AND weft_image_io_FOUND)
    add_executable(weft_test_docs_models models/guide.cpp)
    target_compile_definitions(weft_test_docs_models PRIVATE WEFT_TEST_OPENCL)
    target_compile_options(weft_test_docs_models PRIVATE -O0 -DWEFT_DEBUG_LOOPS)
    target_link_libraries(weft_test_docs_models PRIVATE weft_test_support weft_programs weft::model weft::image_io)
    weft_add_test(docs/models/guide weft_test_docs_models)
endif()

weft_add_test(docs/check_pages ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_pages.cmake)
