#include "cont.h"

#include "../base/error.h"
#include "../context/overflow.h"

#include <stdlib.h>
#include <string.h>

NCONT_NOINLINE ncont_status ncont__cont_lacks_memory(void) {
    return NCONT_ERROR(NCONT_ENOMEM, "no memory for a continuation");
}

static ncont_cont *cont_allocate(size_t piece_count, size_t arg_size) {
    size_t size = sizeof(ncont_cont) + piece_count * sizeof(struct cont_piece);
    ncont_cont *k = arg_size <= PTRDIFF_MAX - size ? malloc(size + arg_size) : NULL;
    if (k) {
        atomic_init(&k->references, 1);
        k->is_plain = false;
        k->waiting = NULL;
        k->arg_size = arg_size;
        k->piece_count = piece_count;
    }
    return k;
}

static struct cont_piece piece_of(struct segment *segment, struct snapshot *snapshot) {
    return (struct cont_piece){ncont__cont_stack_retain(segment->stack), segment->tag, snapshot};
}

ncont_cont *ncont__cont_capture(struct segment *innermost, const struct capture *capture) {
    size_t count = 1;
    for (const struct segment *at = innermost; at != capture->target; at = at->outer)
        count++;
    ncont_cont *k = cont_allocate(count, capture->size);
    if (!k)
        return NULL;
    if (capture->size)
        memcpy(ncont__cont_arg(k), capture->arg, capture->size);
    bool is_whole = true;
    for (struct segment *at = innermost; count--; at = at->outer) {
        k->pieces[count] = piece_of(at, ncont__segment_snapshot(at));
        is_whole = is_whole && k->pieces[count].snapshot;
    }
    if (!is_whole) {
        ncont_cont_release(k);
        return NULL;
    }
    k->is_plain = k->piece_count == 1 && !k->pieces[0].snapshot->chunk_count &&
                  !innermost->stack->return_to && !ncont__tools_present();
    return k;
}

ncont_cont *ncont__cont_one_shot(struct segment *segment) {
    ncont_cont *k = cont_allocate(1, 0);
    if (k) {
        k->pieces[0] = piece_of(segment, NULL);
        k->waiting = segment;
    }
    return k;
}

ncont_cont *ncont_cont_retain(ncont_cont *k) {
    if (k)
        atomic_fetch_add_explicit(&k->references, 1, memory_order_relaxed);
    return k;
}

/* Returns one more continuation to release. Those of call/1cc form chains of any length. */
static ncont_cont *cont_destroy(ncont_cont *k) {
    ncont_cont *next = NULL;
    if (k->waiting) { /* whoever holds its stack next, or destroys it, frees the segment */
        ncont__tools_give(k->waiting);
        atomic_store(&k->waiting->is_abandoned, true);
    }
    for (size_t i = 0; i < k->piece_count; i++) {
        ncont__snapshot_release(k->pieces[i].snapshot);
        ncont__tools_give(k->pieces[i].stack);
        if (ncont__cont_stack_drop(k->pieces[i].stack, CONT_STACK_REFERENCE)) {
            ncont_cont_release(next);
            next = ncont__cont_stack_destroy(k->pieces[i].stack);
        }
    }
    free(k);
    return next;
}

void ncont_cont_release(ncont_cont *k) {
    ncont__overflow_now_or_never(ncont__activation_top());
    while (k && ncont__drop_reference(&k->references))
        k = cont_destroy(k);
}
