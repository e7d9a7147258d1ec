/* What the tests of stacks share. */
#ifndef NCONT_TESTS_STACKS_H
#define NCONT_TESTS_STACKS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

ncont_stack *test_stack(size_t size);
bool test_runs_within(ncont_bounds bounds);
bool test_is_mapped(const char *address);
/* Whether this many of the stacks are still mapped. A tool may have put a little of its own memory
   where the others were. */
bool test_mapped_count_is(int expected, const ncont_bounds *stacks, int count);

/* Recurses until it has written to *(size_t *)bytes of the stack. */
void test_use_stack(void *bytes);
void test_overflow(void *unused);

/* Tells LeakSanitizer to ignore what this thread allocates, as abandoned frames lose it. */
void test_leak_from_here_on(void);

/* Calls fn(arg) with the stack pointer lower by about this many bytes. */
void test_call_lower(size_t bytes, void (*fn)(void *), void *arg);

#ifdef __cplusplus
}
#endif

#endif
