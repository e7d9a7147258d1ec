#include <ncont/ncont.h>

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define SEPARATE __attribute__((noinline))

static volatile int *volatile nowhere;
static volatile unsigned long total;

static inline __attribute__((always_inline)) void inlined_store(void) {
    *nowhere = 1; /* the fault */
}

static SEPARATE void crash_here(void) {
    inlined_store();
    total++;
}

void crashing_call(void *unused) {
    (void)unused;
    crash_here();
    total++;
}

void crashing_body(void *unused) {
    if (ncont_choose(2))
        crashing_call(unused);
    total++;
}

void aborting_body(void *unused) {
    if (ncont_choose(2) && !unused)
        abort();
    total++;
}

static pthread_t first_thread;

void note_thread(void) {
    first_thread = pthread_self();
}

void crashing_elsewhere(void *unused) {
    ncont_choose(100000);
    if (!pthread_equal(pthread_self(), first_thread))
        crashing_call(unused);
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

static SEPARATE void burn_time(void) {
    for (int i = 0; i < 1000000; i++)
        total++;
}

void busy_body(void *unused) {
    (void)unused;
    ncont_choose(300);
    burn_time();
    total++;
}
