/* State beyond the stack. */
#include "harness.h"

#include <stdatomic.h>
#include <stdlib.h>

#define LEVELS 6

static atomic_int open_cleanups;

struct board {
    unsigned used;
    int depth;
    int cleanups_due;
};

static ncont_status make_board(void **state, int worker, void *arg) {
    (void)worker, (void)arg;
    *state = calloc(1, sizeof(struct board));
    return *state ? NCONT_OK : NCONT_ENOMEM;
}

static void free_board(void *state, void *arg) {
    (void)arg;
    struct board *board = state;
    CHECK(!board->used && !board->depth && !board->cleanups_due);
    free(board);
}

struct placed {
    struct board *board;
    int depth;
    size_t size;
    unsigned char bytes[];
};

/* Runs after later writes are undone, and before its own memory is freed. */
static void unplace(void *self) {
    const struct placed *placed = self;
    CHECK_EQ(placed->board->depth, placed->depth);
    CHECK_EQ(--placed->board->cleanups_due, placed->depth);
    CHECK(placed->bytes[0] == placed->depth && placed->bytes[placed->size - 1] == placed->depth);
    open_cleanups--;
}

static void permutations(void *arg) {
    (void)arg;
    struct board *board = ncont_worker_state();
    CHECK(!board->used && !board->depth);
    for (int local = 0; board->depth < LEVELS;) {
        unsigned item = ncont_choose_bit(~board->used & ((1 << LEVELS) - 1));
        size_t size = item == 5 && board->depth < 2 ? 50000 : 1 + 4000 * (size_t)item;
        struct placed *placed = ncont_alloc(sizeof *placed + size);
        CHECK((uintptr_t)placed % _Alignof(max_align_t) == 0);
        *placed = (struct placed){board, board->depth, size};
        memset(placed->bytes, board->depth, size);
        ncont_on_backtrack(unplace, placed);
        board->cleanups_due++;
        open_cleanups++;
        ncont_undoable(&board->used, sizeof board->used);
        ncont_undoable(&board->depth, sizeof board->depth);
        ncont_undoable(&local, sizeof local);
        board->used |= 1U << item;
        CHECK_EQ(++board->depth, ++local);
    }
    ncont_emit(NULL, 0);
}

TEST(heap_state_rolls_back_and_is_freed) {
    for (int i = 0; i < test_scale(12, 4); i++) {
        ncont_search *search;
        ncont_search_options options = {.workers = 1 + i % 3,
                                        .verify = i % 4 == 3,
                                        .max_choices = i % 2 ? 300 : 0,
                                        .memory_limit = 400000,
                                        .worker_setup = make_board,
                                        .worker_teardown = free_board};
        CHECK_OK(ncont_search_create(&search, permutations, NULL, &options));
        ncont_status status;
        do {
            status = ncont_search_run(search);
            CHECK_EQ(open_cleanups, 0);
        } while (status == NCONT_STOPPED);
        CHECK_OK(status);
        CHECK_EQ(test_stats(search).solutions, 720);
        ncont_search_destroy(search);
    }
}

static void count_cleanup(void *count) {
    ++*(int *)count;
}

static void allocates_too_much(void *count) {
    ncont_on_backtrack(count_cleanup, count);
    ncont_alloc(SIZE_MAX);
}

TEST(cleanups_run_when_the_search_fails) {
    int count = 0;
    CHECK_ERROR(test_search_status(allocates_too_much, &count, NULL), NCONT_ELIMIT, "memory limit");
    CHECK_EQ(count, 1);
}

static void registers_until_the_limit(void *balance) {
    for (;;) {
        --*(int *)balance;
        ncont_on_backtrack(count_cleanup, balance);
    }
}

TEST(a_cleanup_that_cannot_be_recorded_runs_too) {
    int balance = 0;
    CHECK_ERROR(test_search_status(registers_until_the_limit, &balance,
                                   &(ncont_search_options){.memory_limit = 100000}),
                NCONT_ELIMIT, "memory limit");
    CHECK_EQ(balance, 0);
}

TEST(copies_refuse_state_beyond_the_stack) {
    int count = 0;
    CHECK_ERROR(test_search_status(allocates_too_much, &count,
                                   &(ncont_search_options){.handoff = NCONT_HANDOFF_COPY}),
                NCONT_ENOTSUP, "needs NCONT_HANDOFF_REPLAY");
}

static void cleans_up_a_local(void *arg) {
    (void)arg;
    int local = 0;
    ncont_on_backtrack(count_cleanup, &local);
    ncont_fail();
}

ABORT_TEST(a_cleanup_of_a_local_aborts, "ncont_on_backtrack: arg points to a local") {
    test_search(cleans_up_a_local, NULL, NULL);
}
