cmake_minimum_required(VERSION 3.22...4.1)
project(consumer LANGUAGES CXX)

find_package(weft 0.1 REQUIRED COMPONENTS compiled)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE weft::weft)
