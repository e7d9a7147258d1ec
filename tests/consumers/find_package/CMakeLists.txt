cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

find_package(ncont 0.1 REQUIRED)
add_executable(consumer ../search.c)
target_link_libraries(consumer PRIVATE ncont::ncont)

set_source_files_properties(../search.c PROPERTIES LANGUAGE CXX)
