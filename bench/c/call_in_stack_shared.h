/* What the C and C++ benchmarks of call_in_stack share. */
#ifndef NCONT_BENCH_CALL_IN_STACK_SHARED_H
#define NCONT_BENCH_CALL_IN_STACK_SHARED_H

#include "measure.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CALLS 100000
#define ROUNDS 1000
#define BUFFER_SIZE 65536

/* In a file of their own, so that no caller knows more of them than their types. */
extern char *bench_buffer;
extern size_t bench_buffer_size;
uint64_t add_two(uint64_t a, uint64_t b);

void bench_c_forms(void);

#ifdef __cplusplus
}
#endif

#endif
