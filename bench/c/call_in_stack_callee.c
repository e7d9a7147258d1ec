#include "call_in_stack_shared.h"

static char memory[BUFFER_SIZE];

char *bench_buffer = memory;
size_t bench_buffer_size = sizeof memory;

__attribute__((noinline)) uint64_t add_two(uint64_t a, uint64_t b) {
    return a + b;
}
