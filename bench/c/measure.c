#include "measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *selection = "";

void bench_select(int argc, char **argv) {
    if (argc > 1)
        selection = argv[1];
}

bool bench_is_selected(const char *name) {
    return strstr(name, selection) != NULL;
}

double bench_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A shared machine is slow for a second at a time, and each side must meet a quiet moment. */
#define MIN_SECONDS 4

static uint64_t time_once(contender run, double *best) {
    double start = bench_seconds();
    uint64_t answer = run();
    double seconds = bench_seconds() - start;
    if (seconds < *best)
        *best = seconds;
    return answer;
}

static void print_verdict(double value, double target) {
    if (target > 0)
        printf("  target %g%s", target, value <= target ? "" : "  MISSED");
    puts("");
    fflush(stdout);
}

void bench_compare(const char *name, contender ours, contender peer, int rounds, double target) {
    if (!bench_is_selected(name))
        return;
    double our_best = 1e9, peer_best = 1e9;
    double end = bench_seconds() + MIN_SECONDS;
    for (int round = 0; round < rounds || bench_seconds() < end; round++) {
        uint64_t expected = time_once(peer, &peer_best), answer = time_once(ours, &our_best);
        if (answer != expected) {
            fprintf(stderr, "%s: got %" PRIu64 ", not %" PRIu64 "\n", name, answer, expected);
            exit(1);
        }
    }
    bench_print_comparison(name, our_best, peer_best, target);
}

void bench_print_comparison(const char *name, double our_best, double peer_best, double target) {
    printf("%-52s %9.3f ms %9.3f ms %6.2fx", name, our_best * 1e3, peer_best * 1e3,
           our_best / peer_best);
    print_verdict(our_best / peer_best, target);
}

void bench_report(const char *name, double value, const char *unit, double target) {
    printf("%-52s %9.3f %-23s", name, value, unit);
    print_verdict(value, target);
}

void bench_check(ncont_status status) {
    if (status < 0) {
        fprintf(stderr, "%s\n", ncont_last_error());
        exit(1);
    }
}
