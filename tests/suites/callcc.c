/* call/cc and call/1cc. */
#include "stacks.h"

#define NUMBER(pointer) ((intptr_t)(pointer))
#define POINTER(number) ((void *)(intptr_t)(number))

static ncont_cont *saved, *other;

static intptr_t reset(void *(*fn)(void *), void *arg) {
    void *result;
    CHECK_OK(ncont_reset(fn, arg, &result));
    return NUMBER(result);
}

static void *save(ncont_cont *k, void *value) {
    saved = k;
    return value;
}

static void *discard(ncont_cont *k, void *value) {
    ncont_cont_release(k);
    return value;
}

static void *throw_at_once(ncont_cont *k, void *value) {
    CHECK_OK(ncont_cont_throw(k, value));
    CHECK(false);
}

static void *count_by_throwing(void *laps) {
    volatile int local = 0;
    intptr_t n = NUMBER(ncont_callcc(save, NULL));
    CHECK_EQ(++local, 1);
    ++*(int *)laps;
    if (n < 5)
        throw_at_once(ncont_cont_retain(saved), POINTER(n + 1));
    return POINTER(n);
}

TEST(a_continuation_is_thrown_to_many_times) {
    int laps = 0;
    void *result;
    CHECK_EQ(reset(count_by_throwing, &laps), 5);
    CHECK_EQ(laps, 6);
    CHECK_OK(ncont_cont_resume(saved, POINTER(9), &result));
    CHECK_EQ(NUMBER(result), 9);
    ncont_cont_release(saved);
}

static void *times_ten(void *unused) {
    (void)unused;
    return POINTER(10 * NUMBER(ncont_callcc(save, POINTER(1))));
}

static void *throw_to_saved(void *value) {
    return throw_at_once(saved, value);
}

static void *one_plus_inner(void *value) {
    return POINTER(1 + reset(throw_to_saved, value));
}

TEST(a_throw_replaces_only_the_nearest_reset) {
    CHECK_EQ(reset(times_ten, NULL), 10);
    CHECK_EQ(reset(one_plus_inner, POINTER(4)), 41);
}

TEST(a_throw_needs_a_reset) {
    CHECK_EQ(reset(times_ten, NULL), 10);
    CHECK_ERROR(ncont_cont_throw(saved, NULL), NCONT_ESTATE, "under a reset");
    CHECK_ERROR(ncont_cont_throw(NULL, NULL), NCONT_EINVAL, "null");
    ncont_cont_release(saved);
}

static void *write_and_throw(ncont_cont *k, void *local) {
    *(int *)local = 2;
    return throw_at_once(k, NULL);
}

static void *local_after(void *one_shot) {
    int local = 1;
    (one_shot ? ncont_call1cc : ncont_callcc)(write_and_throw, &local);
    return POINTER(local);
}

TEST(only_callcc_copies) {
    CHECK_EQ(reset(local_after, NULL), 1);
    CHECK_EQ(reset(local_after, POINTER(1)), 2);
}

static void *retain_and_throw(ncont_cont *k, void *value) {
    saved = ncont_cont_retain(k);
    return throw_at_once(k, value);
}

static void *use_twice(void *by_return) {
    void *value = ncont_call1cc(by_return ? save : retain_and_throw, POINTER(3));
    CHECK_ERROR(ncont_cont_throw(saved, NULL), NCONT_ESTATE, "already been used");
    return value;
}

TEST(a_one_shot_refuses_a_second_use) {
    for (int by_return = 0; by_return < 2; by_return++) {
        CHECK_EQ(reset(use_twice, POINTER(by_return)), 3);
        CHECK_ERROR(ncont_cont_resume(saved, NULL, NULL), NCONT_ESTATE, "already been used");
        ncont_cont_release(saved);
    }
}

static void *resume_and_return(ncont_cont *k, void *result) {
    CHECK_OK(ncont_cont_resume(k, POINTER(2), result));
    return discard(k, NULL);
}

static void *triple(void *result) {
    return POINTER(3 * NUMBER(ncont_call1cc(resume_and_return, result)));
}

TEST(returning_to_a_used_one_shot_ends_the_reset) {
    void *result;
    CHECK_ERROR(ncont_reset(triple, &result, NULL), NCONT_ESTATE, "already been used");
    CHECK_EQ(NUMBER(result), 6);
}

/* Two threads of control, each of which leaves its one-shot continuation for the other. */

static void *switch_over(ncont_cont *k, void *value) {
    ncont_cont *next = other;
    other = k;
    return throw_at_once(next, value);
}

static void *square_forever(ncont_cont *k, void *first) {
    other = k;
    for (intptr_t n = NUMBER(first); n >= 0;)
        n = NUMBER(ncont_call1cc(switch_over, POINTER(n * n)));
    return NULL;
}

static void *sum_squares(void *unused) {
    (void)unused;
    intptr_t sum = NUMBER(ncont_call1cc(square_forever, POINTER(1)));
    for (int n = 2; n <= 100; n++)
        sum += NUMBER(ncont_call1cc(switch_over, POINTER(n)));
    ncont_cont_release(other);
    return POINTER(sum);
}

TEST(one_shots_make_coroutines) {
    CHECK_EQ(reset(sum_squares, NULL), 338350);
}

/* A multi-shot continuation needs the stack on which a one-shot waits. */

static void *run_saved_meanwhile(ncont_cont *k, void *local) {
    void *result;
    CHECK_OK(ncont_cont_resume(saved, POINTER(1), &result));
    *(intptr_t *)local += NUMBER(result);
    return discard(k, NULL);
}

static void *throw_to_saved_instead(ncont_cont *k, void *keep) {
    other = keep ? k : discard(k, NULL);
    return throw_at_once(ncont_cont_retain(saved), POINTER(2));
}

static void *share_a_stack(void *way) {
    intptr_t local = 10, lap = NUMBER(ncont_callcc(save, NULL));
    if (lap) {
        *(volatile intptr_t *)&local = 0;
        return POINTER(lap * 100);
    }
    local++;
    ncont_call1cc(way ? throw_to_saved_instead : run_saved_meanwhile,
                  NUMBER(way) == 2 ? NULL : &local);
    return POINTER(local);
}

static void resume_other(void *result) {
    CHECK_OK(ncont_cont_resume(other, NULL, result));
}

TEST(a_waiting_one_shot_is_put_back) {
    void *result;
    CHECK_EQ(reset(share_a_stack, NULL), 111);
    ncont_cont_release(saved);

    CHECK_EQ(reset(share_a_stack, POINTER(1)), 200);
    ncont_cont_release(saved);
    test_thread_join(test_thread_start(resume_other, &result));
    CHECK_EQ(NUMBER(result), 11);
    ncont_cont_release(other);

    CHECK_EQ(reset(share_a_stack, POINTER(2)), 200);
    ncont_cont_release(saved);
}

static void *swap_places(void *unused) {
    volatile intptr_t lap = NUMBER(ncont_callcc(save, unused));
    if (lap) { /* this displaces the one-shot, which then runs inside it */
        void *result;
        resume_other(&result);
        ncont_cont_release(other);
        return POINTER(NUMBER(result) + lap);
    }
    ncont_call1cc(throw_to_saved_instead, POINTER(1));
    return POINTER(40 + lap);
}

TEST(a_displaced_one_shot_is_brought_forward) {
    CHECK_EQ(reset(swap_places, NULL), 42);
    ncont_cont_release(saved);
}

static void *give_k(ncont_cont *k, void *unused) {
    (void)unused;
    return k;
}

static void *shift_under_a_one_shot(ncont_cont *k, void *unused) {
    ncont_cont_release(k);
    return ncont_shift(give_k, unused, 0);
}

static void *double_it(void *unused) {
    return POINTER(2 * NUMBER(ncont_call1cc(shift_under_a_one_shot, unused)));
}

TEST(a_shift_under_call1cc_can_return_once) {
    void *result;
    ncont_cont *k = POINTER(reset(double_it, NULL));
    CHECK_OK(ncont_cont_resume(k, POINTER(4), &result));
    CHECK_EQ(NUMBER(result), 8);
    CHECK_ERROR(ncont_cont_resume(k, POINTER(4), &result), NCONT_ESTATE, "already been used");
    ncont_cont_release(k);
}

/* Each of these ends in a shift to the tag, which aborts if its reset has lost that. */

static const char tag;

static void *shift_to_the_tag(ncont_cont *k, void *unused) {
    ncont_cont_release(k);
    ncont_shift_to(&tag, discard, unused, 0);
    CHECK(false);
}

static void *shift_to_the_tag_in_call1cc(void *unused) {
    return ncont_call1cc(shift_to_the_tag, unused);
}

static void *shift_to_the_tag_when_continued(void *unused) {
    return ncont_callcc(save, NULL) ? shift_to_the_tag(NULL, unused) : POINTER(1);
}

TEST(a_tag_outlasts_call1cc_a_throw_and_a_resume) {
    const ncont_reset_options tagged = {.tag = &tag};
    void *results[] = {POINTER(1), POINTER(1), POINTER(1)};
    CHECK_OK(ncont_reset_with(shift_to_the_tag_in_call1cc, NULL, &results[0], &tagged));

    CHECK_EQ(reset(shift_to_the_tag_when_continued, NULL), 1);
    CHECK_OK(ncont_reset_with(throw_to_saved, POINTER(1), &results[1], &tagged));

    CHECK_OK(ncont_reset_with(shift_to_the_tag_when_continued, NULL, NULL, &tagged));
    CHECK_OK(ncont_cont_resume(saved, POINTER(1), &results[2]));
    ncont_cont_release(saved);
    CHECK(!results[0] && !results[1] && !results[2]);
}

static void *call1cc_inside_itself(void *unused) {
    if (ncont_callcc(save, NULL))
        return ncont_call1cc(discard, unused);
    CHECK_ERROR(ncont_cont_resume(saved, POINTER(1), NULL), NCONT_ENOTSUP, "inside itself");
    return discard(saved, POINTER(5));
}

TEST(call1cc_refuses_a_stack_that_its_caller_needs_back) {
    CHECK_EQ(reset(call1cc_inside_itself, NULL), 5);
}

ABORT_TEST(callcc_needs_a_reset, "ncont_callcc: must be called from a reset") {
    ncont_callcc(discard, NULL);
}
