# A user's project, which CI builds against an installed weft.
cmake_minimum_required(VERSION 3.22...4.1)
project(consumer LANGUAGES CXX)

find_package(weft 0.1 REQUIRED COMPONENTS opencl image_io)

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE weft::weft)

add_executable(edges ../../examples/edges.cpp)
target_link_libraries(edges PRIVATE weft::opencl weft::image_io)
