/* A concurrent mark-and-sweep collector that never stops the world. A mutator's only pause is to
   shade its own roots, at a safepoint.

   At a safepoint, a mutator must hold in its roots every object that it will use again. */
#ifndef COLLECTOR_H
#define COLLECTOR_H

#include <ncont/ncont.h>

#include <stdatomic.h>

#define HEAP_SIZE 2000
#define FIELDS 2
#define ROOTS 32
#define MUTATORS 4

struct object {
    atomic_uint mark;   /* the last collection that found it alive */
    atomic_uint serial; /* zero while it is free: for the mutators' checks only */
    _Atomic(struct object *) fields[FIELDS];
};

struct mutator {
    ncont_task *task;
    struct object *roots[ROOTS];
};

/* A root that all mutators share. */
extern struct object *shared;

void heap_open(void);
void heap_close(void);

/* A safepoint, which waits if the heap is full. */
struct object *allocate(void);

/* Stores a pointer, with the write barrier. */
void store(struct object *object, int field, struct object *value);

/* One whole collection, from a task, while the mutators run. */
void collect(ncont_sched *sched, struct mutator mutators[MUTATORS]);

/* Ends the program on an error. */
void check(ncont_status status);

#endif
