/* An outside program, which is C and C++ alike. */
#include <ncont/ncont.h>

#include <stdio.h>

static void dice(void *unused) {
    (void)unused;
    size_t first = 1 + ncont_choose(6), second = 1 + ncont_choose(6);
    if (first + second == 7)
        ncont_emit(NULL, 0);
}

int main(void) {
    static ncont_search_options options;
    options.workers = 2;
    ncont_search *search;
    ncont_stats stats;
    if (ncont_search_create(&search, dice, NULL, &options) || ncont_search_run(search))
        return 1;
    ncont_search_stats(search, &stats);
    ncont_search_destroy(search);
    printf("%d ways\n", (int)stats.solutions);
    return 0;
}
