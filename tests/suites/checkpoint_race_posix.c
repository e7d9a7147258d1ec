/* Loading a checkpoint while another search replaces it. */
#include "harness.h"

#include <stdatomic.h>

#define RACE_FILE "race.checkpoint"

static atomic_bool saving_is_over;

static void choose_deeply(void *unused) {
    (void)unused;
    for (int i = 0; i < 30; i++)
        ncont_choose(2);
}

static ncont_search *new_search(void) {
    ncont_search *search;
    ncont_search_options options = {.problem = "a race", .max_choices = 20};
    CHECK_OK(ncont_search_create(&search, choose_deeply, NULL, &options));
    return search;
}

static void save_short_and_long(void *unused) {
    (void)unused;
    ncont_search *searches[] = {new_search(), new_search()};
    CHECK_EQ(ncont_search_run(searches[1]), NCONT_STOPPED);
    for (int i = 0; i < test_scale(100, 6); i++)
        CHECK_OK(ncont_search_save(searches[i % 2], RACE_FILE));
    ncont_search_destroy(searches[0]);
    ncont_search_destroy(searches[1]);
    saving_is_over = true;
}

TEST(a_load_gets_one_whole_checkpoint) {
    ncont_search *search = new_search();
    CHECK_OK(ncont_search_save(search, RACE_FILE));
    struct test_thread *saver = test_thread_start(save_short_and_long, NULL);
    while (!saving_is_over)
        CHECK_OK(ncont_search_load(search, RACE_FILE));
    test_thread_join(saver);
    ncont_search_destroy(search);
}
