/* Solutions on their way from an emit to the user. */
#include "state.h"

#include <stdlib.h>

static void release_held(struct frontier *frontier, struct branch *branch) {
    frontier->contents->held_bytes -= branch->held.bytes;
    ncont__solutions_move(&frontier->contents->ready, &branch->held);
}

void ncont__delivery_release(struct frontier *frontier) {
    if (!frontier->settings.options.ordered)
        return;
    release_held(frontier, frontier->contents->ends.next);
    ncont__condition_broadcast(&frontier->room);
    if (frontier->contents->ready.first)
        ncont__run_wake_watcher(frontier);
}

struct solution *ncont__delivery_next(struct frontier *frontier) {
    const ncont_search_options *options = &frontier->settings.options;
    struct solutions *ready = &frontier->contents->ready;
    ncont__run_notice_stop(frontier);
    if (frontier->run.delivery_closed || frontier->run.forwards || !ready->first)
        return NULL;
    /* Waiting emits go on at half, not after every solution. */
    size_t half = options->buffer_limit / 2;
    bool was_above = ready->bytes > half;
    struct solution *solution = ncont__solutions_pop(ready);
    if (was_above && ready->bytes <= half)
        ncont__condition_broadcast(&frontier->room);
    frontier->contents->totals.solutions++;
    if (++frontier->run.delivered == options->max_solutions)
        ncont__run_halt(frontier, NCONT_STOPPED, NCONT_STOP_SOLUTIONS, "");
    return solution;
}

void ncont__delivery_serve(struct seat *seat) {
    struct frontier *frontier = seat->frontier;
    const struct frontier_client *client = &frontier->client;
    if (frontier->run.delivery == DELIVERY_WATCHER || frontier->run.delivering)
        return;
    frontier->run.delivering = true;
    for (struct solution *solution; (solution = ncont__delivery_next(frontier)); free(solution)) {
        if (frontier->run.delivery == DELIVERY_NONE)
            continue;
        ncont__mutex_unlock(&frontier->lock);
        ncont_status reply = client->deliver(client->owner, (int)(seat - frontier->seats),
                                             solution->data, solution->size);
        ncont__mutex_lock(&frontier->lock);
        ncont__run_obey(frontier, reply, "on_solution");
    }
    frontier->run.delivering = false;
}

static bool seat_must_hold(const struct seat *seat) {
    const struct frontier *frontier = seat->frontier;
    return frontier->settings.options.ordered && frontier->contents->ends.next != seat->branch;
}

/* The leftmost branch waits only for delivery, which never waits for a branch. */
static bool seat_must_wait(const struct seat *seat) {
    const struct frontier *frontier = seat->frontier;
    size_t limit = frontier->settings.options.buffer_limit;
    if (frontier->run.delivery_closed)
        return false;
    if (seat_must_hold(seat))
        return frontier->contents->held_bytes > limit &&
               !attention_has(frontier, ATTENTION_HALT | ATTENTION_PAUSE);
    return frontier->contents->ready.bytes > limit;
}

bool ncont__seat_emit(struct seat *seat, const void *data, size_t size) {
    struct frontier *frontier = seat->frontier;
    struct solution *solution = ncont__solution_create(data, size);
    if (!solution)
        return false;
    ncont__mutex_lock(&frontier->lock);
    if (seat_must_hold(seat)) {
        frontier->contents->held_bytes += sizeof *solution + size;
        ncont__solutions_push(&seat->branch->held, solution);
    } else {
        ncont__solutions_push(&frontier->contents->ready, solution);
        if (frontier->run.delivery == DELIVERY_WATCHER)
            ncont__run_wake_watcher(frontier);
    }
    for (ncont__delivery_serve(seat); seat_must_wait(seat); ncont__delivery_serve(seat))
        ncont__condition_wait(&frontier->room, &frontier->lock, NCONT_NEVER);
    ncont__mutex_unlock(&frontier->lock);
    return true;
}
