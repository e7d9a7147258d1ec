/* No memory, and threads that cannot start. The linker sends the library's calls here. */
#include "random_tree.h"

#include <NativeContinuation.h>

#include <errno.h>
#include <pthread.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *arg);
__typeof__(__real_malloc) __wrap_malloc;
__typeof__(__real_calloc) __wrap_calloc;
__typeof__(__real_realloc) __wrap_realloc;
__typeof__(__real_pthread_create) __wrap_pthread_create;

/* The call that brings one of these from 1 to 0 fails. */
static atomic_int allocations_left, threads_left;
static _Thread_local bool in_test_code;

static bool allocation_fails(void) {
    return !in_test_code && allocations_left > 0 && allocations_left-- == 1;
}

void *__wrap_malloc(size_t size) {
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return allocation_fails() ? NULL : __real_realloc(block, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *arg) {
    if (threads_left > 0 && threads_left-- == 1)
        return EAGAIN;
    return __real_pthread_create(thread, attributes, run, arg);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static ncont_status collect(const void *data, size_t size, void *tree) {
    in_test_code = true;
    ncont_status status = random_tree_collect(data, size, tree);
    in_test_code = false;
    return status;
}

TEST(a_failed_allocation_gives_an_error_or_the_right_answer) {
    int errors = 0;
    for (int failing = 1; failing < test_scale(400, 60); failing++) {
        struct random_tree tree;
        random_tree_init(&tree, 3);
        ncont_search_options options = {.workers = 1 + failing % 3,
                                        .handoff = (ncont_handoff)(failing % 2),
                                        .on_solution = collect,
                                        .max_choices = tree.nodes / 4};
        allocations_left = 1 + failing / 6;
        ncont_status status = ncont_search_create(&tree.search, random_tree_body, &tree, &options);
        while (tree.search && (status = ncont_search_run(tree.search)) == NCONT_STOPPED) {
        }
        allocations_left = 0;
        if (status != NCONT_OK) {
            errors++;
            CHECK_ERROR(status, NCONT_ENOMEM, "no memory");
            if (tree.search)
                CHECK_EQ(ncont_search_run(tree.search), NCONT_ENOMEM);
            ncont_search_destroy(tree.search);
            tree.found.count = 0;
            tree.visits = 0;
            random_tree_create_search(&tree, (ncont_search_options){0});
            CHECK_OK(ncont_search_run(tree.search));
        }
        random_tree_check(&tree, false);
    }
    CHECK(errors > 20);
}

TEST(a_thread_that_cannot_start_ends_the_run_and_loses_nothing) {
    for (int failing = 1; failing <= 3; failing++)
        for (int watched = 0; watched < 2; watched++) {
            struct random_tree tree;
            random_tree_init(&tree, 5);
            random_tree_create_search(&tree, (ncont_search_options){.workers = 4,
                                                                    .ordered = true,
                                                                    .max_seconds = watched * 1e6});
            threads_left = failing;
            CHECK_ERROR(ncont_search_run(tree.search), NCONT_ETHREAD, "cannot start a thread");
            CHECK_OK(ncont_search_run(tree.search));
            random_tree_check(&tree, true);
        }
}

static void __stdcall nothing(void) {}

ABORT_TEST(run_amb_reports_a_lack_of_memory, "ncont: RunAmb: no memory") {
    allocations_left = 1;
    RunAmb(1, nothing);
}
