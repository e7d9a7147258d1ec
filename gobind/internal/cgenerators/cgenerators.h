#ifndef NCONT_CGENERATORS_H
#define NCONT_CGENERATORS_H

#include <stdint.h>

/* Each of these takes a struct tally, and yields int32_t. */
struct tally {
    int32_t limit;
    int32_t yields;
    int32_t endings;
};

/* Counts up to the limit, or until it is told to stop. Returns its yields. */
void *cgenerators_count(void *tally);
/* Counts for ever, and ends only by a cleanup. */
void *cgenerators_count_deafly(void *tally);
/* Yields null at the limit, and returns 7 if it is then told to stop. */
void *cgenerators_yield_null(void *tally);
/* Yields how many times it has changed threads, or -1 if it has lost its place. */
void *cgenerators_count_moves(void *unused);
/* Yields its depth at each level of an endless recursion. */
void *cgenerators_descend(void *unused);
/* Takes a pointer to a handle. Calls that before each yield, and counts. */
void *cgenerators_call_back(void *handle);

#endif
