/* Stress for the collector: tasks that rewire a shared graph at random, and check each object that
   they hold. `collector [OBJECTS [WORKERS]]` makes that many: by default a million, on all cores.
 */
#include "collector.h"

#include <stdio.h>
#include <stdlib.h>

static struct mutator mutators[MUTATORS];
static unsigned long objects_each;
static atomic_int working = MUTATORS;
static unsigned collections;

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

/* A freed object has no serial, and one that was reused has another. */
static void check_root(const struct object *root, unsigned serial) {
    if (root && (!serial || root->serial != serial)) {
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
        check_root(roots[a], serials[a]);
        check_root(roots[b], serials[b]);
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
        check(next_random(&seed) % 16 ? ncont_safepoint_poll(safepoint) : ncont_task_yield());
    }
    working--;
    return NULL;
}

static void *collect_until_done(void *sched) {
    for (; working; collections++)
        collect(sched, mutators);
    return NULL;
}

static unsigned long parse_number(const char *text, unsigned long least, unsigned long most) {
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (*end || number < least || number > most) {
        fputs("usage: collector [OBJECTS [WORKERS]], from 4 to 1000000000 and 1 to 1024\n", stderr);
        exit(2);
    }
    return number;
}

int main(int argc, char **argv) {
    unsigned long objects =
        argc > 1 ? parse_number(argc > 3 ? "" : argv[1], MUTATORS, 1000000000) : 1000000;
    int workers = argc > 2 ? (int)parse_number(argv[2], 1, NCONT_MAX_WORKERS) : NCONT_ALL_CORES;
    objects_each = objects / MUTATORS;
    ncont_sched *sched;
    check(ncont_sched_create(&sched, &(ncont_sched_options){.workers = workers}));
    heap_open();
    for (int i = 0; i < MUTATORS; i++)
        check(ncont_task_spawn(&mutators[i].task, sched, mutate, &mutators[i], NULL));
    ncont_task *collector;
    check(ncont_task_spawn(&collector, sched, collect_until_done, sched, NULL));
    check(ncont_task_join(collector, NULL));
    for (int i = 0; i < MUTATORS; i++)
        check(ncont_task_join(mutators[i].task, NULL));
    ncont_sched_destroy(sched);
    heap_close();
    printf("%lu objects made in a heap of %d, %u collections, no live object freed\n",
           objects_each * MUTATORS, HEAP_SIZE, collections);
    return 0;
}
