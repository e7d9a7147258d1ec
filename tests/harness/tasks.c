#include "tasks.h"

#include <errno.h>
#include <stdatomic.h>

__attribute__((noinline)) uintptr_t test_thread_id(void) {
    __asm__ volatile("" ::: "memory");
    return (uintptr_t)&errno;
}

struct eviction {
    uintptr_t thread;
    atomic_bool has_moved;
};

static void *occupy_thread(void *self) {
    struct eviction *eviction = self;
    if (test_thread_id() == eviction->thread)
        SPIN_UNTIL(eviction->has_moved);
    return NULL;
}

void test_change_thread(ncont_sched *sched) {
    uintptr_t before = test_thread_id();
    while (test_thread_id() == before) {
        struct eviction eviction = {before, false};
        ncont_task *occupier = spawn(sched, occupy_thread, &eviction);
        CHECK_OK(ncont_task_yield());
        eviction.has_moved = true;
        /* A join that waited would bring this task back to the occupier's thread. */
        while (ncont_task_join_until(occupier, NULL, 0) == NCONT_ETIMEDOUT)
            test_sleep_ms(1);
    }
}
