add_library(measure OBJECT c/measure.c)
target_compile_definitions(measure PUBLIC _GNU_SOURCE)
target_link_libraries(measure PUBLIC ncont::ncont)

add_executable(bench_call_in_stack c/call_in_stack.cpp c/call_in_stack_c.c c/call_in_stack_callee.c)
target_link_libraries(bench_call_in_stack PRIVATE measure)

find_package(Boost REQUIRED CONFIG COMPONENTS context)
add_executable(bench_coroutines c/coroutines.cpp)
target_link_libraries(bench_coroutines PRIVATE measure Boost::context)

add_executable(bench_stacks c/stacks.c)
target_link_libraries(bench_stacks PRIVATE measure)

add_executable(bench_search c/search.c)
target_link_libraries(bench_search PRIVATE measure)

find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(bench_search_peers c/search_peers.c)
target_link_libraries(bench_search_peers PRIVATE measure OpenMP::OpenMP_C)

add_executable(bench_shift c/shift.c)
target_link_libraries(bench_shift PRIVATE measure)

add_executable(bench_golomb c/golomb.c)
target_link_libraries(bench_golomb PRIVATE measure)

add_executable(bench_sched c/sched.c)
target_link_libraries(bench_sched PRIVATE measure)

if(NCONT_MPI)
  add_executable(bench_mpi c/mpi.c)
  target_link_libraries(bench_mpi PRIVATE measure ncont::mpi)
endif()
