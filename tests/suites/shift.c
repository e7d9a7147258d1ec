/* reset and shift. */
#include "stacks.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define NUMBER(pointer) ((intptr_t)(pointer))
#define POINTER(number) ((void *)(intptr_t)(number))

static intptr_t reset(void *(*fn)(void *), void *arg) {
    void *result;
    CHECK_OK(ncont_reset(fn, arg, &result));
    return NUMBER(result);
}

static intptr_t reset_tagged(const void *tag, void *(*fn)(void *), void *arg) {
    void *result;
    CHECK_OK(ncont_reset_with(fn, arg, &result, &(ncont_reset_options){.tag = tag}));
    return NUMBER(result);
}

static intptr_t resume(ncont_cont *k, intptr_t value) {
    void *result;
    CHECK_OK(ncont_cont_resume(k, POINTER(value), &result));
    return NUMBER(result);
}

static void *give_k(ncont_cont *k, void *arg) {
    CHECK(!arg);
    return k;
}

static intptr_t escape(void) {
    return NUMBER(ncont_shift(give_k, NULL, 0));
}

static ncont_cont *capture(void *(*fn)(void *), void *arg) {
    return POINTER(reset(fn, arg));
}

static void *identity(void *arg) {
    return arg;
}

TEST(a_reset_returns_what_its_function_does) {
    CHECK_EQ(reset(identity, POINTER(7)), 7);
    CHECK_OK(ncont_reset(identity, NULL, NULL));
}

static void *add_to_local(void *start) {
    volatile intptr_t local = NUMBER(start);
    volatile intptr_t *volatile pointer = &local;
    intptr_t value = escape();
    *pointer += value;
    return POINTER(local);
}

TEST(each_resume_after_the_reset_starts_from_the_same_locals) {
    ncont_cont *k = capture(add_to_local, POINTER(100));
    for (int i = 0; i < 5; i++)
        CHECK_EQ(resume(k, i), 100 + i);
    ncont_cont_release(k);
}

static void *apply_twice(ncont_cont *k, void *arg) {
    intptr_t result = resume(k, resume(k, *(int *)arg));
    ncont_cont_release(k);
    return POINTER(result);
}

static void *ten_plus_twice(void *unused) {
    (void)unused;
    return POINTER(10 + NUMBER(ncont_shift(apply_twice, &(int){100}, sizeof(int))));
}

static void *one_plus_reset(void *unused) {
    return POINTER(1 + reset(ten_plus_twice, unused));
}

TEST(resets_nest) {
    CHECK_EQ(reset(one_plus_reset, NULL), 121);
}

static void *nest(void *levels) {
    return levels ? POINTER(1 + reset(nest, POINTER(NUMBER(levels) - 1))) : NULL;
}

TEST(resets_nest_deeply) {
    CHECK_EQ(reset(nest, POINTER(test_scale(300, 40))), test_scale(300, 40));
}

static ncont_cont *itself;

static void *factorial_by_itself(void *unused) {
    (void)unused;
    volatile intptr_t n = escape();
    if (!n)
        return POINTER(1);
    void *smaller = NULL; /* on the stack that the resume takes away */
    CHECK_OK(ncont_cont_resume(itself, POINTER(n - 1), &smaller));
    return POINTER(n * NUMBER(smaller));
}

TEST(a_continuation_is_resumed_from_inside_itself) {
    itself = capture(factorial_by_itself, NULL);
    CHECK_EQ(resume(itself, 10), 3628800);
    CHECK_EQ(resume(itself, 3), 6);
    ncont_cont_release(itself);
}

static void *release_and_go_on(void *unused) {
    (void)unused;
    intptr_t value = escape();
    ncont_cont_release(itself);
    return POINTER(value + reset(identity, POINTER(1)));
}

TEST(a_running_continuation_may_be_released) {
    itself = capture(release_and_go_on, NULL);
    CHECK_EQ(resume(itself, 4), 5);
}

/* The handler */

struct message {
    char text[3000];
    ncont_bounds callers_stack;
};

static void *read_message(ncont_cont *k, void *arg) {
    const struct message *message = arg;
    CHECK(test_runs_within(message->callers_stack));
    CHECK((uintptr_t)arg % (2 * sizeof(void *)) == 0);
    resume(k, 0);
    ncont_cont_release(k);
    CHECK(strcmp(message->text, "hello") == 0);
    return POINTER(1);
}

static void *send_message(void *callers_stack) {
    struct message message = {"hello", *(ncont_bounds *)callers_stack};
    CHECK(!test_runs_within(message.callers_stack));
    ncont_shift(read_message, &message, sizeof message);
    memset(message.text, 'x', 100);
    return message.text[5] ? NULL : callers_stack;
}

static void *send_from_here(void *unused) {
    (void)unused;
    ncont_bounds here = ncont_stack_current_bounds();
    return POINTER(reset(send_message, &here));
}

TEST(the_handler_runs_on_the_callers_stack_with_its_own_copy) {
    CHECK_EQ(NUMBER(send_from_here(NULL)), 1);
    CHECK_EQ(reset(send_from_here, NULL), 1);
}

static void *send_too_much(void *unused) {
    static const char large[2 * MIB];
    ncont_shift(give_k, large, sizeof large);
    return unused;
}

static void *receive_too_much(void *unused) {
    void *result = &result;
    CHECK_ERROR(ncont_reset(send_too_much, NULL, &result), NCONT_EOVERFLOW, "2097152 bytes");
    CHECK(result == &result);
    return unused;
}

TEST(an_argument_that_does_not_fit_is_an_error) {
    CHECK_OK(ncont_reset_with(receive_too_much, NULL, NULL,
                              &(ncont_reset_options){.stack_size = 64 * KIB}));
}

/* Tags */

static const char outer_tag, inner_tag;

static void *reach_outer(void *outer_local) {
    volatile intptr_t own = 1000;
    intptr_t value = NUMBER(ncont_shift_to(&outer_tag, give_k, NULL, 0));
    *(volatile intptr_t *)outer_local += value;
    own += value;
    /* Both resets are back, with their tags. */
    return POINTER(own + NUMBER(ncont_shift_to(&inner_tag, apply_twice, &(int){1}, sizeof(int))));
}

static void *around_inner(void *unused) {
    (void)unused;
    intptr_t local = 50;
    intptr_t inner = reset_tagged(&inner_tag, reach_outer, &local);
    return POINTER(inner * 100 + local);
}

TEST(a_tagged_shift_takes_the_resets_between_along) {
    ncont_cont *k = POINTER(reset_tagged(&outer_tag, around_inner, NULL));
    CHECK_EQ(resume(k, 2), 2005 * 100 + 52);
    CHECK_EQ(resume(k, 3), 2007 * 100 + 53);
    ncont_cont_release(k);
}

static void *sum_by_itself(void *unused) {
    (void)unused;
    volatile intptr_t n = escape();
    if (!n)
        return ncont_shift_to(&outer_tag, give_k, NULL, 0);
    intptr_t rest = resume(itself, n - 1);
    return POINTER(n + rest);
}

static void *start_summing(void *n) {
    return POINTER(resume(itself, NUMBER(n)));
}

TEST(a_continuation_may_span_one_stack_many_times) {
    itself = capture(sum_by_itself, NULL);
    ncont_cont *k = POINTER(reset_tagged(&outer_tag, start_summing, POINTER(4)));
    ncont_cont_release(itself);
    CHECK_EQ(resume(k, 100), 110);
    CHECK_EQ(resume(k, 200), 210);
    ncont_cont_release(k);
}

/* Deep stacks */

static ncont_cont *kept[400];

static intptr_t descend(intptr_t depth) {
    volatile intptr_t frame[20] = {depth};
    if (escape())
        return depth;
    intptr_t below = descend(depth + 1);
    return below + frame[0];
}

static void *descend_from_top(void *unused) {
    (void)unused;
    return POINTER(descend(0));
}

TEST(a_continuation_at_each_level_of_a_recursion_keeps_its_own_frames) {
    int depth = test_scale(400, 60);
    kept[0] = capture(descend_from_top, NULL);
    for (int i = 1; i < depth; i++)
        kept[i] = POINTER(resume(kept[i - 1], 0));
    for (int i = 0; i < depth; i++) {
        int at = i * 7 % depth;
        CHECK_EQ(resume(kept[at], 1), at * (at + 1) / 2);
        ncont_cont_release(kept[at]);
    }
}

static void *print_double(void *unused) {
    _Alignas(64) volatile double half = 0.5;
    char text[8];
    escape();
    CHECK((uintptr_t)&half % 64 == 0);
    snprintf(text, sizeof text, "%.2f", half);
    CHECK(strcmp(text, "0.50") == 0);
    return unused;
}

TEST(restored_frames_are_aligned) {
    ncont_cont *k = capture(print_double, NULL);
    resume(k, 0);
    ncont_cont_release(k);
}

/* Threads */

static void find_it_busy(void *unused) {
    CHECK_ERROR(ncont_cont_resume(itself, unused, NULL), NCONT_ESTATE, "in use");
}

static void *let_others_try(void *stack) {
    escape();
    test_thread_join(test_thread_start(find_it_busy, NULL));
    CHECK_OK(ncont_stack_call(stack, find_it_busy, NULL));
    return POINTER(1);
}

/* First, so that the stack is claimed while the process has one thread. */
TEST(a_stack_in_use_elsewhere_is_refused) {
    ncont_stack *stack = test_stack(256 * KIB);
    itself = capture(let_others_try, stack);
    CHECK_EQ(resume(itself, 0), 1);
    ncont_cont_release(itself);
    ncont_stack_destroy(stack);
}

static void resume_often(void *total) {
    for (int i = 0; i < test_scale(20000, 300); i++) {
        void *result;
        ncont_status status;
        while ((status = ncont_cont_resume(itself, POINTER(1), &result)) == NCONT_ESTATE)
            test_sleep_ms(0);
        CHECK_OK(status);
        *(intptr_t *)total += NUMBER(result);
    }
    ncont_cont_release(itself);
}

TEST(threads_take_turns_at_a_continuation) {
    intptr_t totals[2] = {0, 0};
    itself = ncont_cont_retain(capture(add_to_local, POINTER(2)));
    struct test_thread *other = test_thread_start(resume_often, &totals[1]);
    resume_often(&totals[0]);
    test_thread_join(other);
    CHECK_EQ(totals[0], 3 * test_scale(20000, 300));
    CHECK_EQ(totals[1], totals[0]);
}

/* Among other activations */

static void leave_the_stack(void *bounds) {
    CHECK(!test_runs_within(*(ncont_bounds *)bounds));
}

static void *visit_the_thread_stack(void *unused) {
    ncont_bounds own = ncont_stack_current_bounds();
    CHECK_OK(ncont_call_on_thread_stack(leave_the_stack, &own));
    escape();
    CHECK_OK(ncont_call_on_thread_stack(leave_the_stack, &own));
    return unused;
}

TEST(the_thread_stack_is_within_reach) {
    ncont_cont *k = capture(visit_the_thread_stack, NULL);
    resume(k, 0);
    ncont_cont_release(k);
}

static void *sum_and_emit(void *unused) {
    ncont_sum(0, escape());
    ncont_emit(NULL, 0);
    return unused;
}

static void resume_in_each_branch(void *unused) {
    size_t n = ncont_choose(5);
    ncont_cont *k = capture(sum_and_emit, unused);
    resume(k, (intptr_t)n);
    resume(k, 10);
    ncont_cont_release(k);
}

static ncont_status count_solution(const void *data, size_t size, void *count) {
    (void)data;
    (void)size;
    ++*(int *)count;
    return NCONT_OK;
}

TEST(a_reset_inside_a_search_emits_and_sums) {
    int count = 0;
    int64_t total;
    ncont_search *search;
    CHECK_OK(
        ncont_search_create(&search, resume_in_each_branch, &count,
                            &(ncont_search_options){.workers = 2, .on_solution = count_solution}));
    CHECK_OK(ncont_search_run(search));
    CHECK_OK(ncont_search_sum(search, 0, &total));
    CHECK_EQ(total, 60);
    CHECK_EQ(count, 10);
    ncont_search_destroy(search);
}

static void *remember_forever(void *unused) {
    escape();
    while (!unused)
        ncont_remember(1);
    return unused;
}

static void *resume_one_level_down(void *unused) {
    resume(itself, 0);
    return unused;
}

static void fail_under_resets(void *unused) {
    reset(resume_one_level_down, unused);
}

TEST(a_search_that_fails_under_resets_frees_their_stacks) {
    itself = capture(remember_forever, NULL);
    for (int i = 0; i < 2; i++)
        CHECK_ERROR(test_search_status(fail_under_resets, NULL,
                                       &(ncont_search_options){.memory_limit = 256 * KIB}),
                    NCONT_ELIMIT, "memory limit");
    ncont_cont_release(itself);
}

/* Misuse */

TEST(bad_arguments_are_errors) {
    CHECK_ERROR(ncont_reset(NULL, NULL, NULL), NCONT_EINVAL, "null");
    CHECK_ERROR(ncont_cont_resume(NULL, NULL, NULL), NCONT_EINVAL, "null");
    CHECK_ERROR(
        ncont_reset_with(identity, NULL, NULL, &(ncont_reset_options){.stack_size = SIZE_MAX}),
        NCONT_EINVAL, "stack");
    ncont_cont_release(ncont_cont_retain(NULL));
}

ABORT_TEST(shift_needs_a_reset, "ncont_shift: must be called from a reset") {
    escape();
}

ABORT_TEST(a_tag_needs_its_reset, "ncont_shift_to: no enclosing reset has the tag") {
    reset(reach_outer, NULL);
}

static void shift_here(void *unused) {
    (void)unused;
    escape();
}

static void *shift_from_a_stack_call(void *unused) {
    ncont_stack_call(test_stack(256 * KIB), shift_here, NULL);
    return unused;
}

ABORT_TEST(shift_cannot_carry_a_stack_call, "ncont_shift: must be called from a reset, not from") {
    reset(shift_from_a_stack_call, NULL);
}

static void *choose_here(void *unused) {
    ncont_choose(2);
    return unused;
}

static void choose_from_a_reset(void *unused) {
    reset(choose_here, unused);
}

ABORT_TEST(a_choice_cannot_carry_a_reset, "not from a reset") {
    test_search(choose_from_a_reset, NULL, NULL);
}
