# .ci/stages/dispatch builds this with every instruction set. The presets build only the machine's own.

add_executable(weft_test_dispatch main.cpp)
target_link_libraries(weft_test_dispatch PRIVATE weft_programs)
weft_dispatch_sources(weft_test_dispatch each_level.cpp)
weft_add_test(cpu/dispatch weft_test_dispatch)
