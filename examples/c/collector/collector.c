/* An object is white if its mark is below the number of the collection. Shading it raises the mark
   and queues it as grey; it is black once its fields have been shaded too. */
#include "collector.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define FREE UINT_MAX /* as a mark */

/* The collector yields as it goes, so that mutators run meanwhile even on one worker. */
#define MARKING_SLICE 32

struct object *shared;

static struct object heap[HEAP_SIZE];
static ncont_channel *free_objects, *grey_objects, *roots_shaded;
static atomic_uint serials;

/* Mutators read these two with no ordering: ncont_sched_synchronize makes a change reach them. */
static atomic_uint collection; /* what the barrier marks with */
static atomic_uint birth_mark; /* what a new object gets */

void check(ncont_status status) {
    if (status != NCONT_OK) {
        fprintf(stderr, "collector: %s\n", ncont_last_error());
        exit(1);
    }
}

/* Each queue has room for the whole heap, so this never waits, and is no safepoint. */
static void enqueue(ncont_channel *queue, struct object *object) {
    check(ncont_channel_send(queue, &object, NCONT_NO_WAIT));
}

static void free_object(struct object *object) {
    object->serial = 0;
    object->mark = FREE;
    enqueue(free_objects, object);
}

struct object *allocate(void) {
    struct object *object;
    check(ncont_channel_receive(free_objects, &object, NCONT_NO_DEADLINE));
    for (int i = 0; i < FIELDS; i++)
        object->fields[i] = NULL;
    object->serial = ++serials;
    object->mark = atomic_load_explicit(&birth_mark, memory_order_relaxed);
    return object;
}

static void shade(struct object *object) {
    unsigned current = atomic_load_explicit(&collection, memory_order_relaxed);
    unsigned mark = object ? object->mark : FREE;
    while (mark < current)
        if (atomic_compare_exchange_weak(&object->mark, &mark, current)) {
            enqueue(grey_objects, object);
            return;
        }
}

/* The new value is shaded, since it may come from roots that have not been looked at yet. So is the
   old one, since it may have been copied to roots that have been. */
void store(struct object *object, int field, struct object *value) {
    shade(value);
    shade(atomic_exchange(&object->fields[field], value));
}

static void shade_roots(void *self) {
    const struct mutator *mutator = self;
    for (int i = 0; i < ROOTS; i++)
        shade(mutator->roots[i]);
    check(ncont_channel_send(roots_shaded, NULL, NCONT_NO_WAIT));
}

static void shade_all_roots(struct mutator mutators[MUTATORS]) {
    shade(shared);
    for (int i = 0; i < MUTATORS; i++) {
        ncont_status status = ncont_task_interrupt(mutators[i].task, shade_roots, &mutators[i]);
        if (status != NCONT_ESTATE) /* one that has ended has no roots */
            check(status == NCONT_OK ? ncont_channel_receive(roots_shaded, NULL, NCONT_NO_DEADLINE)
                                     : status);
        check(ncont_task_yield());
    }
}

/* Returns whether there were any. */
static bool blacken_grey_objects(void) {
    unsigned count = 0;
    struct object *object;
    while (ncont_channel_receive(grey_objects, &object, NCONT_NO_WAIT) == NCONT_OK) {
        for (int i = 0; i < FIELDS; i++)
            shade(object->fields[i]);
        if (++count % MARKING_SLICE == 0)
            check(ncont_task_yield());
    }
    return count != 0;
}

void collect(ncont_sched *sched, struct mutator mutators[MUTATORS]) {
    /* Every barrier must be on before any object is born black, for none will scan that one. */
    unsigned current = atomic_fetch_add_explicit(&collection, 1, memory_order_relaxed) + 1;
    check(ncont_sched_synchronize(sched, NCONT_NO_DEADLINE));
    atomic_store_explicit(&birth_mark, current, memory_order_relaxed);
    check(ncont_sched_synchronize(sched, NCONT_NO_DEADLINE));

    /* Marking is over when nothing is grey, even after each barrier in progress has finished. */
    shade_all_roots(mutators);
    blacken_grey_objects();
    do
        check(ncont_sched_synchronize(sched, NCONT_NO_DEADLINE));
    while (blacken_grey_objects());

    for (int i = 0; i < HEAP_SIZE; i++)
        if (heap[i].mark < current)
            free_object(&heap[i]);
}

void heap_open(void) {
    check(ncont_channel_create(&free_objects, sizeof(struct object *), HEAP_SIZE));
    check(ncont_channel_create(&grey_objects, sizeof(struct object *), HEAP_SIZE));
    check(ncont_channel_create(&roots_shaded, 0, 1));
    for (int i = 0; i < HEAP_SIZE; i++)
        free_object(&heap[i]);
    shared = allocate();
}

void heap_close(void) {
    ncont_channel_destroy(roots_shaded);
    ncont_channel_destroy(grey_objects);
    ncont_channel_destroy(free_objects);
}
