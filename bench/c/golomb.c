/* Branch and bound on two workers, against the same algorithm as plain recursion on one. */
#include "measure.h"

/* Read at run time by both sides. The rulers tried are shorter than 64. */
static volatile int mark_count = 10;

/* As masks: the distances from the last mark back to the others, all distances measured, and the
   next gaps that would measure one twice. */
struct ruler {
    uint64_t behind, measured, clashing;
    int length;
};

static inline struct ruler with_gap(struct ruler ruler, unsigned gap) {
    ruler.behind = (ruler.behind | 1) << gap;
    ruler.measured |= ruler.behind;
    ruler.clashing = ruler.clashing >> gap | ruler.measured;
    ruler.length += (int)gap;
    return ruler;
}

static inline uint64_t open_gaps(struct ruler ruler, int marks_left, int64_t bound) {
    int widest =
        (bound < 64 ? (int)bound : 64) - 1 - ruler.length - marks_left * (marks_left - 1) / 2;
    return widest < 1 ? 0 : ~ruler.clashing & ((UINT64_C(2) << widest) - 2);
}

static int64_t best;

static void extend(struct ruler ruler, int marks_left) {
    if (!marks_left) {
        best = ruler.length < best ? ruler.length : best;
        return;
    }
    for (uint64_t gaps = open_gaps(ruler, marks_left, best); gaps; gaps &= gaps - 1)
        extend(with_gap(ruler, (unsigned)__builtin_ctzll(gaps)), marks_left - 1);
}

static uint64_t plain(void) {
    best = INT64_MAX;
    extend((struct ruler){0}, mark_count - 1);
    return (uint64_t)best;
}

static void body(void *arg) {
    (void)arg;
    struct ruler ruler = {0};
    for (int marks_left = mark_count - 1; marks_left; marks_left--)
        ruler = with_gap(ruler, ncont_choose_bit(open_gaps(ruler, marks_left, ncont_bound())));
    uint64_t marks = ruler.behind;
    ncont_offer(ruler.length, &marks, sizeof marks);
}

static uint64_t ours(void) {
    ncont_search *search;
    ncont_search_options options = {.workers = 2};
    int64_t length = 0;
    bench_check(ncont_search_create(&search, body, NULL, &options));
    bench_check(ncont_search_run(search));
    ncont_search_best(search, &length, NULL, NULL);
    ncont_search_destroy(search);
    return (uint64_t)length;
}

int main(int argc, char **argv) {
    bench_select(argc, argv);
    bench_compare("C 10-mark Golomb, two workers to plain on one", ours, plain, 30, 0.75);
    return 0;
}
