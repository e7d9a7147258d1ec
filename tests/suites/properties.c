/* Random trees against plain recursion, under every way of running a search. */
#include "random_tree.h"

#include <stdio.h>

static ncont_search_options random_options(uint64_t *random) {
    static const int worker_counts[] = {1, 2, 3, 7};
    ncont_search_options options = {0};
    options.workers = worker_counts[test_random(random) % 4];
    options.handoff = test_random(random) % 2 ? NCONT_HANDOFF_COPY : NCONT_HANDOFF_REPLAY;
    options.ordered = test_random(random) % 2;
    options.verify = options.handoff == NCONT_HANDOFF_REPLAY && test_random(random) % 4 == 0;
    options.buffer_limit = test_random(random) % 2 ? 1 + (size_t)(test_random(random) % 200) : 0;
    options.max_seconds = test_random(random) % 4 ? 0 : 1e6; /* the caller then only delivers */
    return options;
}

static void check_tree(struct random_tree *tree, const ncont_search_options *options) {
    if (options->handoff == NCONT_HANDOFF_COPY)
        CHECK_EQ(tree->replayed_visits, 0);
    random_tree_check(tree, options->ordered || options->workers == 1);
}

static void for_each_seed(void (*test)(struct random_tree *, ncont_search_options *, uint64_t *)) {
    for (int seed = 0; seed < test_scale(80, 16); seed++) {
        uint64_t random = (uint64_t)seed;
        struct random_tree tree;
        random_tree_init(&tree, test_random(&random));
        ncont_search_options options = random_options(&random);
        printf("%d ", seed);
        test(&tree, &options, &random);
        check_tree(&tree, &options);
    }
    puts("");
}

static void run_through(struct random_tree *tree, ncont_search_options *options, uint64_t *random) {
    (void)random;
    random_tree_create_search(tree, *options);
    CHECK_OK(ncont_search_run(tree->search));
    CHECK_OK(ncont_search_run(tree->search));
    ncont_stats stats = test_stats(tree->search);
    CHECK_EQ(stats.handoffs > 0, stats.workers > 1);
}

TEST(a_search_finds_what_recursion_finds) {
    for_each_seed(run_through);
}

static void run_until_exhausted(struct random_tree *tree, ncont_stop_reason reason) {
    ncont_status status;
    int stops = 0;
    for (; (status = ncont_search_run(tree->search)) == NCONT_STOPPED; stops++)
        CHECK_EQ(test_stats(tree->search).stop_reason, reason);
    CHECK_OK(status);
    CHECK(stops > 0);
}

static void stop_now_and_then(struct random_tree *tree, unsigned visit) {
    if (visit == 1 || test_mix(tree->seed + visit) % (tree->nodes / 10) == 0)
        ncont_search_stop(tree->search);
}

static void stop_in_the_body(struct random_tree *tree, ncont_search_options *options,
                             uint64_t *random) {
    (void)random;
    tree->on_visit = stop_now_and_then;
    random_tree_create_search(tree, *options);
    run_until_exhausted(tree, NCONT_STOP_REQUESTED);
}

TEST(stopping_and_continuing_loses_and_repeats_nothing) {
    for_each_seed(stop_in_the_body);
}

static ncont_status collect_and_stop(const void *data, size_t size, void *self) {
    struct random_tree *tree = self;
    random_tree_collect(data, size, tree);
    return tree->found.count % (tree->expected.count / 8 + 1) ? NCONT_OK : NCONT_STOPPED;
}

static void stop_in_the_callback(struct random_tree *tree, ncont_search_options *options,
                                 uint64_t *random) {
    (void)random;
    options->on_solution = collect_and_stop;
    random_tree_create_search(tree, *options);
    size_t each_run = tree->expected.count / 8 + 1;
    for (size_t runs = 1; ncont_search_run(tree->search) == NCONT_STOPPED; runs++)
        CHECK_EQ(tree->found.count, runs * each_run);
}

TEST(no_solution_is_delivered_after_the_callback_stops_the_run) {
    for_each_seed(stop_in_the_callback);
}

static void limit_solutions(struct random_tree *tree, ncont_search_options *options,
                            uint64_t *random) {
    options->max_solutions = tree->expected.count / (2 + test_random(random) % 8) + 1;
    random_tree_create_search(tree, *options);
    CHECK_EQ(ncont_search_run(tree->search), NCONT_STOPPED);
    CHECK_EQ(tree->found.count, options->max_solutions);
    CHECK_EQ(test_stats(tree->search).stop_reason, NCONT_STOP_SOLUTIONS);
    for (uint64_t runs = 2; ncont_search_run(tree->search) == NCONT_STOPPED; runs++)
        CHECK_EQ(tree->found.count, runs * options->max_solutions);
}

TEST(each_run_delivers_exactly_its_limit_of_solutions) {
    for_each_seed(limit_solutions);
}

static void limit_choices(struct random_tree *tree, ncont_search_options *options,
                          uint64_t *random) {
    options->max_choices = tree->nodes / (3 + test_random(random) % 8);
    random_tree_create_search(tree, *options);
    CHECK_EQ(ncont_search_run(tree->search), NCONT_STOPPED);
    uint64_t tried = test_stats(tree->search).nodes - 1;
    CHECK(tried > 0 && tried <= options->max_choices);
    CHECK(options->workers > 1 || tried == options->max_choices);
    run_until_exhausted(tree, NCONT_STOP_CHOICES);
}

TEST(a_run_keeps_within_its_limit_of_choices) {
    for_each_seed(limit_choices);
}

static void search_one_tree(void *seed) {
    struct random_tree tree;
    random_tree_init(&tree, *(uint64_t *)seed);
    ncont_search_options options = random_options(seed);
    run_through(&tree, &options, seed);
    check_tree(&tree, &options);
}

TEST(several_searches_run_at_once) {
    for (int round = 0; round < test_scale(10, 2); round++) {
        uint64_t seeds[4];
        struct test_thread *threads[4];
        for (int i = 0; i < 4; i++) {
            seeds[i] = (uint64_t)round * 4 + (uint64_t)i;
            threads[i] = test_thread_start(search_one_tree, &seeds[i]);
        }
        for (int i = 0; i < 4; i++)
            test_thread_join(threads[i]);
    }
}
