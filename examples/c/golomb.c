/* Finds a shortest Golomb ruler by branch and bound: golomb 10
   Ctrl-C saves a checkpoint, from which the same command goes on. */
#include <ncont/ncont.h>

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

/* With this many marks, no shortest ruler is longer than this, or has a gap above 63. */
#define MAX_MARKS 14
#define MAX_LENGTH 127

static void golomb(void *count) {
    int n = *(const int *)count;
    uint8_t marks[MAX_MARKS] = {0};
    bool measured[MAX_LENGTH + 1] = {0};
    for (int i = 1; i < n; i++) {
        int64_t bound = ncont_bound();
        int longest = bound > MAX_LENGTH ? MAX_LENGTH : (int)bound - 1;
        int last = longest - (n - 1 - i) * (n - i) / 2; /* the later gaps all differ */
        uint64_t gaps = 0;
        for (int gap = 1; gap < 64 && marks[i - 1] + gap <= last; gap++) {
            int j = i - 1;
            while (j >= 0 && !measured[marks[i - 1] + gap - marks[j]])
                j--;
            gaps |= (uint64_t)(j < 0) << gap;
        }
        marks[i] = (uint8_t)(marks[i - 1] + ncont_choose_bit(gaps));
        for (int j = 0; j < i; j++)
            measured[marks[i] - marks[j]] = true;
    }
    ncont_offer(marks[n - 1], marks, (size_t)n);
}

static ncont_status draw_bar(const ncont_stats *stats, void *arg) {
    (void)arg;
    fprintf(stderr, "\r[%-30.*s] %3.0f%%  %" PRIu64 " nodes", (int)(30 * stats->fraction_done),
            "##############################", 100 * stats->fraction_done, stats->nodes);
    return NCONT_OK;
}

static ncont_search *search;

static void interrupt(int signal) {
    (void)signal;
    ncont_search_stop(search); /* NOLINT(bugprone-signal-handler): it is safe here */
}

static ncont_status solve(int *n, const char *checkpoint) {
    bool on_terminal = isatty(fileno(stderr));
    ncont_search_options options = {.workers = NCONT_ALL_CORES,
                                    .problem = checkpoint,
                                    .on_progress = on_terminal ? draw_bar : NULL};
    ncont_status status = ncont_search_create(&search, golomb, n, &options);
    if (status == NCONT_OK && access(checkpoint, 0) == 0)
        status = ncont_search_load(search, checkpoint);
    if (status != NCONT_OK)
        return status;
    signal(SIGINT, interrupt);
    status = ncont_search_run(search);
    signal(SIGINT, SIG_IGN);
    if (on_terminal)
        fprintf(stderr, "\r%70s\r", "");
    if (status != NCONT_STOPPED)
        return status;
    status = ncont_search_save(search, checkpoint);
    return status == NCONT_OK ? NCONT_STOPPED : status;
}

int main(int argc, char **argv) {
    char *rest = "", checkpoint[40];
    long count = argc > 1 ? strtol(argv[1], &rest, 10) : 10;
    if (argc > 2 || *rest || count < 1 || count > MAX_MARKS) {
        fprintf(stderr, "usage: golomb [marks from 1 to %d]\n", MAX_MARKS);
        return 2;
    }
    int n = (int)count;
    snprintf(checkpoint, sizeof checkpoint, "golomb-%d.checkpoint", n);
    ncont_status status = solve(&n, checkpoint);
    const void *marks;
    int64_t length;
    if (status < 0) {
        fprintf(stderr, "golomb: %s\n", ncont_last_error());
    } else if (status == NCONT_STOPPED) {
        fprintf(stderr, "saved %s: run again to go on\n", checkpoint);
    } else if (ncont_search_best(search, &length, &marks, NULL)) {
        printf("length %" PRId64 ":", length);
        for (int i = 0; i < n; i++)
            printf(" %d", ((const uint8_t *)marks)[i]);
        puts("");
        remove(checkpoint);
    }
    ncont_search_destroy(search);
    return status != NCONT_OK;
}
