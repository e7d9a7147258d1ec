/* Faults that a tool must still report inside a search: `planted NAME`. With `none` there is no
   fault, and it prints a total that is right only if an address-taken local rolls back. */
#include <ncont/ncont.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *fault = "none";
static int unguarded;
static atomic_int arrivals;

static bool is(const char *name) {
    return strcmp(fault, name) == 0;
}

__attribute__((noinline)) static void add(volatile int *place, int amount) {
    *place += amount; /* NOLINT(clang-analyzer-*): the faults are planted */
}

/* Relaxed, so that it orders nothing for ThreadSanitizer. */
static void meet_the_other_worker(void) {
    atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed);
    while (atomic_load_explicit(&arrivals, memory_order_relaxed) < 2)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
}

/* Each fault comes after a backtrack, or on a worker that received its stack. */
static void body(void *arg) {
    (void)arg;
    int totals[4] = {0}, unset[4];
    add(totals, (int)ncont_choose(4));
    if (is("race")) {
        meet_the_other_worker();
        add(&unguarded, 1);
    }
    size_t last = ncont_choose(3);
    add(totals, 10 * (int)last);
    if (last == 2 && is("local-overflow"))
        add(totals + 2 * last, 1);
    if (last == 2 && is("heap-overflow")) {
        int *block = calloc(2, sizeof *block);
        add(block + last, 1);
        free(block);
    }
    if (last == 2 && is("undefined-local")) {
        add(unset + last, 1);
        printf("%d\n", unset[last]);
    }
    if (last == 2 && is("signed-overflow"))
        add(totals, INT32_MAX);
    ncont_sum(0, totals[0]);
}

int main(int argc, char **argv) {
    fault = argc > 1 ? argv[1] : fault;
    ncont_search *search;
    ncont_search_options options = {.workers = 2, .handoff = NCONT_HANDOFF_COPY};
    int64_t total;
    if (ncont_search_create(&search, body, NULL, &options) || ncont_search_run(search) ||
        ncont_search_sum(search, 0, &total)) {
        puts(ncont_last_error());
        return 1;
    }
    printf("total %d\n", (int)total);
    ncont_search_destroy(search);
    return 0;
}
