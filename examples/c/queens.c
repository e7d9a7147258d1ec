/* Counts the ways to place n queens, on all cores: queens 12 */
#include <ncont/ncont.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void queens(void *size) {
    long n = *(const long *)size;
    uint64_t board = (UINT64_C(1) << n) - 1, columns = 0, left = 0, right = 0;
    for (long row = 0; row < n; row++) {
        uint64_t queen = UINT64_C(1) << ncont_choose_bit(board & ~(columns | left | right));
        columns |= queen;
        left = (left | queen) << 1;
        right = (right | queen) >> 1;
    }
    ncont_emit(NULL, 0);
}

int main(int argc, char **argv) {
    char *rest = "";
    long n = argc > 1 ? strtol(argv[1], &rest, 10) : 8;
    if (argc > 2 || *rest || n < 1 || n > 32) {
        fputs("usage: queens [size from 1 to 32]\n", stderr);
        return 2;
    }
    ncont_search *search;
    ncont_search_options options = {.workers = NCONT_ALL_CORES};
    if (ncont_search_create(&search, queens, &n, &options) || ncont_search_run(search)) {
        fprintf(stderr, "queens: %s\n", ncont_last_error());
        return 1;
    }
    ncont_stats stats;
    ncont_search_stats(search, &stats);
    printf("%" PRIu64 " solutions, %" PRIu64 " nodes\n", stats.solutions, stats.nodes);
    ncont_search_destroy(search);
    return 0;
}
