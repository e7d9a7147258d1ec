/* Backtracking on shift alone, against plain recursion. */
#include "measure.h"
#include "queens.h"

static void *try_each(ncont_cont *k, void *n) {
    for (uintptr_t i = 0, end = *(const unsigned *)n; i < end; i++) {
        ncont_status status = ncont_cont_resume(k, (void *)i, NULL);
        if (status != NCONT_OK)
            bench_check(status);
    }
    ncont_cont_release(k);
    return NULL;
}

static void *place_queens(void *unused) {
    unsigned n = board_size, columns = 0, left = 0, right = 0;
    for (unsigned row = 0; row < n; row++) {
        unsigned queen = 1U << (uintptr_t)ncont_shift(try_each, &n, sizeof n);
        if (queen & (columns | left | right))
            return unused;
        columns |= queen;
        left = (left | queen) << 1;
        right = (right | queen) >> 1;
    }
    count++;
    return unused;
}

static uint64_t by_shift(void) {
    count = 0;
    bench_check(ncont_reset(place_queens, NULL, NULL));
    return count;
}

int main(int argc, char **argv) {
    bench_select(argc, argv);
    bench_compare("C 12-queens, choose and test, on shift", by_shift, test_plain, 15, 10);

    /* Once a process has had a second thread, a resume takes a lock. */
    ncont_sched *sched;
    bench_check(ncont_sched_create(&sched, NULL));
    bench_compare("C 12-queens on shift, in a process with threads", by_shift, test_plain, 15, 10);
    ncont_sched_destroy(sched);
    return 0;
}
