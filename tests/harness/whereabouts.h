/* For tests of call_in_stack: on which stack a function ran. */
#ifndef NCONT_TESTS_WHEREABOUTS_H
#define NCONT_TESTS_WHEREABOUTS_H

#include "harness.h"

/* A function that is really called, by the rules of the ABI. */
#ifdef __clang__
#define CALLED __attribute__((noinline))
#else
#define CALLED __attribute__((noipa))
#endif

#define BUFFER_SIZE ((size_t)256 * 1024)

static char scratch[BUFFER_SIZE];
static uintptr_t ran_at;

/* A sanitizer may keep locals off the stack, but not frames. */
static CALLED __attribute__((unused)) void note_stack(void) {
    ran_at = (uintptr_t)__builtin_frame_address(0);
}

/* Whether the last note_stack ran there. Each note answers once. */
static inline bool ran_in(const void *memory, size_t size) {
    CHECK(ran_at);
    bool is_inside = ran_at - (uintptr_t)memory < size;
    ran_at = 0;
    return is_inside;
}

#define CHECK_IN_BUFFER(condition)                                                                 \
    ((condition) && ran_in(scratch, sizeof scratch) ? (void)0                                      \
                                                    : test_fail(__FILE__, __LINE__, #condition))
#define IN_BUFFER(...) call_in_stack(scratch, sizeof scratch, __VA_ARGS__)

#endif
