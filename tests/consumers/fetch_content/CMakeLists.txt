cmake_minimum_required(VERSION 3.21)
project(consumer C)

include(FetchContent)
FetchContent_Declare(ncont GIT_REPOSITORY ${NCONT_URL} GIT_TAG main)
FetchContent_MakeAvailable(ncont)
add_executable(consumer ../search.c)
target_link_libraries(consumer PRIVATE ncont::ncont)
