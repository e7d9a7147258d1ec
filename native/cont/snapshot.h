/* Snapshots: counted images that never change. A deep one shares whole chunks with an earlier one,
   or a continuation at each level of a recursion would take the square of its depth. */
#ifndef NCONT_CONT_SNAPSHOT_H
#define NCONT_CONT_SNAPSHOT_H

#include "../context/image.h"

/* Where a call is suspended. */
struct suspension {
    struct frame *frame;
    size_t calls; /* as ncont__tools_calls */
};

/* One block: this, the pointers to the chunks, nearest the base first, and the rest of the image,
   which is less than a chunk. */
struct snapshot {
    atomic_size_t references;
    struct suspension suspension;
    size_t chunk_count;
    char *rest_top;
    size_t rest_size;
    struct snapshot_chunk *chunks[];
};

/* Null if there is no memory. earlier may be null. */
struct snapshot *ncont__snapshot_take(const char *base, struct suspension suspension,
                                      const struct snapshot *earlier);
void ncont__snapshot_restore(const struct snapshot *snapshot, char *base);
struct snapshot *ncont__snapshot_retain(struct snapshot *snapshot);
/* Null does nothing. */
void ncont__snapshot_release(struct snapshot *snapshot);

/* Takes one from a count of references, and returns whether it was the last. */
bool ncont__drop_reference(atomic_size_t *references);

#endif
