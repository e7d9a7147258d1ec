/* Stress for the collector: tasks that rewire a shared graph at random, and check each object that
   they hold. `collector [OBJECTS]` makes that many, by default a million. */
#include "collector.h"

#include <stdio.h>
#include <stdlib.h>

static struct mutator mutators[MUTATORS];
static unsigned long objects_each;
static atomic_int working = MUTATORS;

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

/* A freed object has no serial, and one that was reused has another. */
static void check_roots(const struct mutator *mutator, const unsigned serials[ROOTS]) {
    for (int i = 0; i < ROOTS; i++)
        if (mutator->roots[i] && (!serials[i] || mutator->roots[i]->serial != serials[i])) {
            puts("a live object was freed");
            fflush(stdout);
            _Exit(1);
        }
}

static void *mutate(void *self) {
    struct mutator *mutator = self;
    struct object **roots = mutator->roots;
    unsigned serials[ROOTS] = {0};
    uint32_t seed = (uint32_t)(mutator - mutators);
    const ncont_safepoint *safepoint = ncont_safepoint_get();
    for (unsigned long made = 0; made < objects_each;) {
        uint32_t a = next_random(&seed) % ROOTS, b = next_random(&seed) % ROOTS;
        uint32_t action = next_random(&seed) % 16;
        int field = (int)(next_random(&seed) % FIELDS);
        struct object *other = roots[b] && action % 4 ? roots[b] : shared;
        if (action < 6) {
            store(other, field, roots[a]);
        } else {
            made += action >= 14;
            roots[a] = action >= 14 ? allocate() : other->fields[field];
            serials[a] = roots[a] ? roots[a]->serial : 0;
            if (action < 9) /* now this root may be the only way to the object */
                store(other, field, NULL);
        }
        check(next_random(&seed) % 64 ? ncont_safepoint_poll(safepoint) : ncont_task_yield());
        check_roots(mutator, serials);
    }
    working--;
    return NULL;
}

int main(int argc, char **argv) {
    char *end = NULL;
    unsigned long objects = argc > 1 ? strtoul(argv[1], &end, 10) : 1000000;
    if (argc > 2 || (end && *end) || objects < MUTATORS || objects > 1000000000) {
        fputs("usage: collector [OBJECTS], from 4 to 1000000000\n", stderr);
        return 2;
    }
    objects_each = objects / MUTATORS;
    ncont_sched *sched;
    check(ncont_sched_create(&sched, NULL));
    heap_open();
    for (int i = 0; i < MUTATORS; i++)
        check(ncont_task_spawn(&mutators[i].task, sched, mutate, &mutators[i], NULL));
    unsigned collections = 0;
    for (; working; collections++)
        collect(sched, mutators);
    for (int i = 0; i < MUTATORS; i++)
        check(ncont_task_join(mutators[i].task, NULL));
    ncont_sched_destroy(sched);
    heap_close();
    printf("%lu objects made in a heap of %d, %u collections, no live object freed\n",
           objects_each * MUTATORS, HEAP_SIZE, collections);
    return 0;
}
