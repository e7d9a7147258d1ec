/* Recovering from an overflow, and reporting one. */
#include "stacks.h"

#include <stdlib.h>

static void set_flag(void *flag) {
    *(bool *)flag = true;
}

static void check_recovers(void *stack) {
    for (int i = 0; i < test_scale(20, 3); i++) {
        CHECK_ERROR(ncont_stack_try(stack, test_overflow, NULL), NCONT_EOVERFLOW,
                    "the stack \"parser\" of 262144 bytes overflowed");
        CHECK_OK(ncont_stack_try(stack, test_use_stack, &(size_t){240 * KIB}));
    }
}

static ncont_stack *parser_stack(void) {
    ncont_stack *stack = test_stack(256 * KIB);
    ncont_stack_set_name(stack, "parser");
    return stack;
}

static void check_own_stack_recovers(void *arg) {
    (void)arg;
    ncont_stack *stack = parser_stack();
    check_recovers(stack);
    ncont_stack_destroy(stack);
}

TEST(a_stack_recovers_again_and_again_on_any_thread) {
    ncont_stack *stack = parser_stack();
    struct test_thread *rival = test_thread_start(check_own_stack_recovers, NULL);
    check_recovers(stack);
    test_thread_join(test_thread_start(check_recovers, stack));
    check_recovers(stack);
    test_thread_join(rival);
    ncont_stack_destroy(stack);
}

static void use_a_little_too_much(void *arg) {
    (void)arg;
    test_use_stack(&(size_t){ncont_stack_remaining() + 32 * KIB});
}

TEST(the_guard_is_back_after_an_overflow) {
    ncont_stack *stack = parser_stack();
    for (int i = 0; i < 3; i++)
        CHECK_EQ(ncont_stack_try(stack, use_a_little_too_much, NULL), NCONT_EOVERFLOW);
    ncont_stack_destroy(stack);
}

static void jump_into_guard(void *flag) {
    test_call_lower(ncont_stack_remaining() + 60 * KIB, set_flag, flag);
}

static void make_large_frame(void *flag) {
    test_call_lower(100 * KIB, set_flag, flag);
}

TEST(a_large_frame_fits_or_overflows) {
    ncont_stack *stack = parser_stack();
    bool reached = false;
    CHECK_EQ(ncont_stack_try(stack, jump_into_guard, &reached), NCONT_EOVERFLOW);
    CHECK(!reached);
    CHECK_OK(ncont_stack_try(stack, make_large_frame, &reached));
    CHECK(reached);
    ncont_stack_destroy(stack);
}

static void recover_then_overflow(void *inner) {
    check_recovers(inner);
    test_overflow(NULL);
}

TEST(tries_nest) {
    ncont_stack *outer = test_stack(MIB), *inner = parser_stack();
    CHECK_ERROR(ncont_stack_try(outer, recover_then_overflow, inner), NCONT_EOVERFLOW,
                "of 1048576 bytes");
    ncont_stack_destroy(outer);
    ncont_stack_destroy(inner);
}

static void call_at_every_level(void *scratch) {
    bool reached = false;
    if (ncont_stack_call(scratch, set_flag, &reached) == NCONT_OK && reached)
        test_call_lower(100, call_at_every_level, scratch);
}

static void lower_and_call_at_every_level(void *scratch) {
    static size_t offset;
    test_call_lower(offset += 16, call_at_every_level, scratch);
}

TEST(an_overflow_never_leaves_another_stack_in_use) {
    ncont_stack *stack = test_stack(64 * KIB), *scratch = test_stack(64 * KIB);
    for (int i = 0; i < 24; i++)
        CHECK_EQ(ncont_stack_try(stack, lower_and_call_at_every_level, scratch), NCONT_EOVERFLOW);
    ncont_stack_destroy(stack);
    ncont_stack_destroy(scratch);
}

static void recover_in_each_branch(void *arg) {
    (void)arg;
    size_t depth = ncont_choose(4) * 100 * KIB;
    ncont_stack *stack;
    CHECK_OK(ncont_stack_acquire(&stack, 256 * KIB));
    ncont_status status = ncont_stack_try(stack, test_use_stack, &depth);
    ncont_stack_release(stack);
    ncont_choose(5);
    if (status == NCONT_OK)
        ncont_emit(NULL, 0);
}

TEST(a_body_recovers_between_choices) {
    ncont_search_options options = {.workers = 2};
    CHECK_EQ(test_search(recover_in_each_branch, NULL, &options).solutions, 15);
}

#if !defined(_WIN32) || defined(_WIN64) /* x86 Windows has no unwind tables to show these frames   \
                                         */

/* Not in the first two calls, which a sanitizer's qsort makes from its own code. */
static int overflow_while_comparing(const void *a, const void *b) {
    static int calls;
    if (calls++ >= 2)
        test_overflow(NULL);
    return *(const int *)a - *(const int *)b;
}

static void sort_and_overflow(void *arg) {
    (void)arg;
    int numbers[] = {2, 3, 1};
    qsort(numbers, 3, sizeof *numbers, overflow_while_comparing);
}

ABORT_TEST(frames_of_the_c_library_are_never_abandoned,
           "\"parser\" of 262144 bytes is full; cannot recover, since a call into the C library") {
    ncont_stack_try(parser_stack(), sort_and_overflow, NULL);
}

#define MAX_BLOCKS 4096

struct allocations {
    size_t offset;
    size_t count;
    char *blocks[MAX_BLOCKS];
};

/* The blocks are too large for the thread's cache, so each call takes the arena's lock. */
static void allocate_at_every_level(void *self) {
    struct allocations *allocations = self;
    char *volatile passing = malloc(3000);
    free(passing);
    if (allocations->count < MAX_BLOCKS) {
        char *block = malloc(2000);
        allocations->blocks[allocations->count++] = block;
    }
    test_call_lower(16, allocate_at_every_level, self);
}

static void lower_and_allocate(void *self) {
    test_call_lower(((struct allocations *)self)->offset, allocate_at_every_level, self);
}

static void overflow_while_allocating(void *stack) {
    static struct allocations allocations;
    test_leak_from_here_on();
    for (allocations.offset = 0; allocations.offset < 320; allocations.offset += 16) {
        CHECK_EQ(ncont_stack_try(stack, lower_and_allocate, &allocations), NCONT_EOVERFLOW);
        CHECK(allocations.count > 10);
        while (allocations.count)
            free(allocations.blocks[--allocations.count]);
    }
}

/* On a second thread, since a process with one takes no locks. */
TEST(malloc_still_works_after_an_overflow_inside_it) {
    ncont_stack *stack = test_stack(32 * KIB);
    test_thread_join(test_thread_start(overflow_while_allocating, stack));
    ncont_stack_destroy(stack);
}

#endif

static void overflow_on(void *stack) {
    ncont_stack_call(stack, test_overflow, NULL);
}

ABORT_TEST(only_the_innermost_call_recovers, "\"parser\" of 262144 bytes is full; cannot recover") {
    ncont_stack_try(test_stack(MIB), overflow_on, parser_stack());
}

ABORT_TEST(the_reporter_names_a_stack_on_any_thread,
           "ncont: stack overflow: the stack \"parser\" of 262144 bytes is full") {
    CHECK_OK(ncont_report_overflows());
    test_thread_join(test_thread_start(overflow_on, parser_stack()));
}

ABORT_TEST(the_reporter_knows_search_stacks, "stack overflow: in a search, the stack at") {
    CHECK_OK(ncont_report_overflows());
    /* With a time limit, the worker has a new thread. */
    test_search(test_overflow, NULL, &(ncont_search_options){.stack_size = MIB, .max_seconds = 60});
}

/* x86 has eight floating-point registers that form a stack, and must be empty between calls. */
#if defined(__i386__) || defined(__x86_64__)

static void overflow_in_mid_calculation(void *arg) {
    __asm__ volatile("fld1; fld1; fld1");
    test_overflow(arg);
}

TEST(an_overflow_leaves_no_half_finished_calculation) {
    ncont_stack *stack = test_stack(32 * KIB);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(ncont_stack_try(stack, overflow_in_mid_calculation, NULL), NCONT_EOVERFLOW);
    volatile long double half = 0.5L;
    CHECK(half + half == 1);
    ncont_stack_destroy(stack);
}

#endif

static void trim_at_every_level(void *other) {
    CHECK_OK(ncont_stack_trim(other, 0));
    test_call_lower(16, trim_at_every_level, other);
}

static void lower_and_trim_at_every_level(void *other) {
    static size_t offset;
    test_call_lower(offset += 16, trim_at_every_level, other);
}

TEST(an_overflow_never_interrupts_a_trim) {
    ncont_stack *stack = test_stack(32 * KIB), *other = test_stack(64 * KIB);
    for (int i = 0; i < 16; i++)
        CHECK_EQ(ncont_stack_try(stack, lower_and_trim_at_every_level, other), NCONT_EOVERFLOW);
    ncont_stack_destroy(stack);
    ncont_stack_destroy(other);
}
