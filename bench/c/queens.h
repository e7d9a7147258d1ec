/* The plain recursion that tries each column and tests it, for the benchmarks that share it. */
#ifndef NCONT_BENCH_QUEENS_H
#define NCONT_BENCH_QUEENS_H

#include <stdint.h>

/* Read at run time by both sides, so that neither is specialised for it. */
static volatile unsigned board_size = 12;
static uint64_t count;

typedef void recursion(unsigned n, unsigned row, unsigned columns, unsigned left, unsigned right);

static uint64_t count_plainly(recursion *place) {
    count = 0;
    place(board_size, 0, 0, 0, 0);
    return count;
}

static void test_recursion(unsigned n, unsigned row, unsigned columns, unsigned left,
                           unsigned right) {
    if (row == n) {
        count++;
        return;
    }
    for (unsigned column = 0; column < n; column++) {
        unsigned queen = 1U << column;
        if (!(queen & (columns | left | right)))
            test_recursion(n, row + 1, columns | queen, (left | queen) << 1, (right | queen) >> 1);
    }
}

static inline uint64_t test_plain(void) {
    return count_plainly(test_recursion);
}

#endif
