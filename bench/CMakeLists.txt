add_library(measure OBJECT c/measure.c)
target_compile_definitions(measure PUBLIC _GNU_SOURCE)
target_link_libraries(measure PUBLIC ncont::ncont)

add_executable(bench_search c/search.c)
target_link_libraries(bench_search PRIVATE measure)
