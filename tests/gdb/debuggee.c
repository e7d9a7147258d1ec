/* Stops with coroutines in every state, for tests/gdb/run. */
#include <ncont/ncont.h>

#include <stdio.h>
#include <sys/mman.h>

#define CALLED __attribute__((noinline))
#define AFTER_CALL() __asm__ volatile("")

static ncont_coro *coros[7];

static CALLED void stop_here(void) {
    AFTER_CALL();
}

static CALLED void descend(int levels) {
    volatile int marker = 100 + levels;
    if (levels)
        descend(levels - 1);
    else
        ncont_coro_yield(NULL);
    marker++;
}

static void *deep_main(void *unused) {
    descend(2);
    AFTER_CALL();
    return unused;
}

static CALLED void yield_by_call(void) {
    (ncont_coro_yield)(NULL);
    AFTER_CALL();
}

static void *shallow_main(void *unused) {
    yield_by_call();
    AFTER_CALL();
    return unused;
}

static void *stopping_main(void *unused) {
    stop_here();
    return unused;
}

static void make(int index, void *(*fn)(void *), ncont_coro_options options, int resumes) {
    if (ncont_coro_create(&coros[index], fn, &options) != NCONT_OK)
        puts(ncont_last_error());
    while (resumes--)
        ncont_coro_resume(coros[index], NULL, NULL);
}

int main(int argc, char **argv) {
    /* gcore loses a mapping that has guard markers. Locked memory gets none. */
    if (argc > 1 && mlockall(MCL_FUTURE) != 0)
        perror(argv[1]);
    char junk[32768]; /* above the thread's frames, where the other stacks are below them */
    memset(junk, 0x5A, sizeof junk);
    make(0, deep_main, (ncont_coro_options){.name = "deep"}, 1);
    make(
        1, shallow_main,
        (ncont_coro_options){.name = "own memory", .stack_memory = junk, .stack_size = sizeof junk},
        1);
    make(2, deep_main, (ncont_coro_options){.name = "odd\n\"", .own_fp_modes = true}, 1);
    make(3, deep_main, (ncont_coro_options){.name = "new"}, 0);
    make(4, deep_main, (ncont_coro_options){.name = "done"}, 2);
    make(5, deep_main, (ncont_coro_options){.name = "gone", .stack_size = 1 << 20}, 1);
    ncont_coro_destroy(coros[5]);
    make(6, stopping_main, (ncont_coro_options){.name = "busy"}, 1);
    printf("went on: %d\n", ncont_coro_resume(coros[0], NULL, NULL));
    return 0;
}
