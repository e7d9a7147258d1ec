/* The macro against a plain call. */
#include "call_in_stack_shared.h"

#include <call_in_stack.h>

static uint64_t plain(void) {
    uint64_t sum = 0;
    for (uint64_t i = 0; i < CALLS; i++)
        sum = add_two(sum, i);
    return sum;
}

static uint64_t switched(void) {
    char *buffer = bench_buffer;
    size_t size = bench_buffer_size;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < CALLS; i++)
        sum = call_in_stack(buffer, size, add_two, sum, i);
    return sum;
}

static uint64_t on_a_local_array(void) {
    char buffer[BUFFER_SIZE];
    uint64_t sum = 0;
    for (uint64_t i = 0; i < CALLS; i++)
        sum = call_in_stack(buffer, sizeof buffer, add_two, sum, i);
    return sum;
}

static uint64_t safely(void) {
    char *buffer = bench_buffer;
    size_t size = bench_buffer_size;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < CALLS; i++)
        sum = call_in_stack_safe(buffer, size, add_two, sum, i);
    return sum;
}

static uint64_t already_inside(void) {
    return call_in_stack(bench_buffer, bench_buffer_size, safely);
}

static uint64_t from_another_buffer(void) {
    static char outer[BUFFER_SIZE];
    return call_in_stack(outer, sizeof outer, switched);
}

static void store_switched(void *sum) {
    *(uint64_t *)sum = switched();
}

static uint64_t from_a_library_stack(void) {
    uint64_t sum = 0;
    ncont_stack *stack;
    bench_check(ncont_stack_acquire(&stack, BUFFER_SIZE));
    bench_check(ncont_stack_call(stack, store_switched, &sum));
    ncont_stack_release(stack);
    return sum;
}

void bench_c_forms(void) {
    bench_compare("C: call_in_stack / plain call", switched, plain, ROUNDS, 3);
    bench_compare("C: on a local array", on_a_local_array, plain, ROUNDS, 3);
    bench_compare("C: call_in_stack_safe", safely, plain, ROUNDS, 0);
    bench_compare("C: call_in_stack_safe, already inside", already_inside, plain, ROUNDS, 0);
    bench_compare("C: from a library stack", from_a_library_stack, plain, ROUNDS, 0);
    bench_compare("C: from another buffer", from_another_buffer, plain, ROUNDS, 0);
}
