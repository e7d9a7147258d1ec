#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct test_case *first_case, **last_link = &first_case;
static const struct test_case *running;
static bool skipped;

void test_register(struct test_case *test) {
    *last_link = test;
    last_link = &test->next;
}

void test_fail(const char *file, int line, const char *what) {
    printf("%s:%d: FAILED %s: %s\n  last error: %s\n", file, line, running ? running->name : "",
           what, ncont_last_error());
    fflush(stdout);
    _Exit(1);
}

void test_equal(const char *file, int line, const char *what, int64_t actual, int64_t expected) {
    if (actual == expected)
        return;
    printf("got %" PRId64 ", expected %" PRId64 "\n", actual, expected);
    test_fail(file, line, what);
}

void test_contains(const char *file, int line, const char *text, const char *part) {
    if (strstr(text, part))
        return;
    printf("got \"%s\"\n", text);
    test_fail(file, line, part);
}

void test_skip(const char *reason) {
    printf("skipped %s: %s\n", running->name, reason);
    skipped = true;
}

int test_scale(int full, int reduced) {
    return getenv("NCONT_TEST_SLOW") ? reduced : full;
}

uint64_t test_mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}

uint64_t test_random(uint64_t *state) {
    return test_mix(*state += 0x9E3779B97F4A7C15U);
}

size_t test_read_file(const char *name, void *data, size_t size) {
    FILE *file = fopen(name, "rb");
    CHECK(file);
    size_t length = fread(data, 1, size, file);
    CHECK(fclose(file) == 0 && length < size);
    return length;
}

ncont_stats test_stats(ncont_search *search) {
    ncont_stats stats;
    ncont_search_stats(search, &stats);
    return stats;
}

ncont_stats test_search(void (*body)(void *), void *arg, const ncont_search_options *options) {
    ncont_search *search;
    CHECK_OK(ncont_search_create(&search, body, arg, options));
    CHECK_OK(ncont_search_run(search));
    ncont_stats stats = test_stats(search);
    ncont_search_destroy(search);
    return stats;
}

ncont_status test_search_status(void (*body)(void *), void *arg,
                                const ncont_search_options *options) {
    ncont_search *search;
    ncont_status status = ncont_search_create(&search, body, arg, options);
    if (status == NCONT_OK)
        status = ncont_search_run(search);
    ncont_search_destroy(search);
    return status;
}

static bool is_in_suite(const struct test_case *test, const char *suite) {
    const char *name = test->file + strlen(test->file);
    while (name > test->file && name[-1] != '/' && name[-1] != '\\')
        name--;
    return strncmp(name, suite, strlen(suite)) == 0 && name[strlen(suite)] == '.';
}

static void run_case(const struct test_case *test) {
    running = test;
    skipped = false;
    if (!test->last_words) {
        test->run();
        return;
    }
    static char errors[16384];
    CHECK(!test_run_child(test, errors, sizeof errors));
    CHECK_CONTAINS(errors, test->last_words);
}

/* `--child NAME` is how test_run_child reaches a case where there is no fork. */
int main(int argc, char **argv) {
    bool is_child = argc == 3 && strcmp(argv[1], "--child") == 0;
    int passes = 0, skips = 0;
    for (const struct test_case *test = first_case; test; test = test->next) {
        if ((argc > 1 && !is_child && !is_in_suite(test, argv[1])) ||
            (argc > 2 && strcmp(test->name, argv[2]) != 0))
            continue;
        if (is_child) {
            running = test;
            test->run();
            return 0;
        }
        printf("%s\n", test->name);
        fflush(stdout);
        run_case(test);
        skips += skipped;
        passes += !skipped;
    }
    printf("%d passed, 0 failed, %d skipped\n", passes, skips);
    return passes ? 0 : 1;
}
