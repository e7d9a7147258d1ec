/* Backtracking written on shift alone: a choice resumes its continuation once for each value. */
#include <ncont/cont.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *try_each(ncont_cont *k, void *count) {
    uintptr_t solutions = 0;
    for (uintptr_t i = 0; i < *(const unsigned *)count; i++) {
        void *found;
        if (ncont_cont_resume(k, (void *)i, &found) != NCONT_OK)
            abort();
        solutions += (uintptr_t)found;
    }
    ncont_cont_release(k);
    return (void *)solutions;
}

static unsigned choose(unsigned count) {
    return (unsigned)(uintptr_t)ncont_shift(try_each, &count, sizeof count);
}

static void *place_queens(void *size) {
    unsigned n = *(const unsigned *)size, columns = 0, left = 0, right = 0;
    for (unsigned row = 0; row < n; row++) {
        unsigned queen = 1U << choose(n);
        if (queen & (columns | left | right))
            return (void *)0;
        columns |= queen;
        left = (left | queen) << 1;
        right = (right | queen) >> 1;
    }
    return (void *)1;
}

int main(void) {
    unsigned size = 8;
    void *solutions;
    if (ncont_reset(place_queens, &size, &solutions) != NCONT_OK)
        return 1;
    printf("%u solutions\n", (unsigned)(uintptr_t)solutions);
    return 0;
}
