/* Branches passing between the queue and the seats. */
#include "state.h"

#include <stdio.h>
#include <stdlib.h>

/* A donation costs its receiver a replay of the whole path, which in a deep and narrow tree is far
   more than the work given. So a seat earns credit with time, in steps, and donates only while it
   has some: hand-offs then cost a bounded share of the run. */
#define FULL_CREDIT 16384
#define NANOSECONDS_PER_CREDIT 256
#define DONATION_COST 64
#define REFUSALS_PER_CLOCK_READ 8

void ncont__queue_changed(struct frontier *frontier) {
    size_t workers = (size_t)frontier->settings.options.workers;
    attention_set(frontier, ATTENTION_HUNGRY,
                  has_takers(frontier) && frontier->contents->queued < workers);
    if (is_exhausted(frontier))
        ncont__condition_broadcast(&frontier->work);
    else if (frontier->contents->queued)
        ncont__condition_signal(&frontier->work);
    if (!frontier->run.busy) {
        frontier->run.next_poll = frontier->run.open ? 0 : NCONT_NEVER;
        ncont__run_wake_watcher(frontier);
    }
}

/* Work far to the right of where one worker would be waits in a buffer, or is done with a weaker
   bound than it need be. */
static bool keeps_left(const struct frontier *frontier) {
    return frontier->settings.options.ordered || frontier->contents->totals.best;
}

/* To keep left the leftmost, so that the branch which all others wait for is never left queued.
   Otherwise the shallowest of the first few, as the likeliest to be large. */
static struct branch *queue_pick(const struct frontier *frontier) {
    const ncont_search_options *options = &frontier->settings.options;
    const struct branch *ends = &frontier->contents->ends;
    struct branch *best = NULL;
    int candidates = keeps_left(frontier) ? 1 : 2 * options->workers;
    for (struct branch *branch = ends->next; branch != ends && candidates; branch = branch->next) {
        if (branch->taken)
            continue;
        if (!best || branch->length < best->length)
            best = branch;
        candidates--;
    }
    return best;
}

/* A donor gives all of a choice, since it may next vanish into a long leaf. The taker leaves half
   in the queue; to keep left it takes less. */
static void queue_leave_share(struct frontier *frontier, struct branch *branch) {
    if (!has_takers(frontier) || !branch->length)
        return;
    size_t last = branch->length - 1;
    for (size_t i = 0; i < last; i++)
        if (ncont__step_has_rest(&branch->steps[i]))
            return;
    const struct step *step = &branch->steps[last];
    if (!ncont__step_has_rest(step))
        return;
    uint64_t keep = ncont__step_untried(step) / 2;
    if (keeps_left(frontier) && keep > step->taken / 16)
        keep = step->taken / 16;
    struct branch *share = ncont__branch_cut(branch->steps, last, keep);
    if (!share)
        return;
    share->cargo = branch->cargo;
    if (share->cargo)
        share->cargo->references++;
    ncont__branch_insert(frontier->contents, branch, share);
}

struct branch *ncont__queue_next(struct frontier *frontier) {
    if (frontier->run.wanted_branches)
        return ncont__parts_next(frontier);
    struct branch *branch = queue_pick(frontier);
    if (branch)
        queue_leave_share(frontier, branch);
    return branch;
}

/* Leaves a branch at the seat, or returns false. */
static bool seat_await(struct seat *seat) {
    struct frontier *frontier = seat->frontier;
    for (;; ncont__condition_wait(&frontier->work, &frontier->lock, NCONT_NEVER)) {
        ncont__run_notice_stop(frontier);
        if (attention_has(frontier, ATTENTION_HALT) || is_exhausted(frontier))
            return false;
        if (seat->branch)
            return true;
        if (attention_has(frontier, ATTENTION_PAUSE))
            continue;
        struct branch *branch = ncont__queue_next(frontier);
        if (branch) {
            branch->taken = true;
            frontier->contents->queued--;
            seat->branch = branch;
            seat->settled = 0;
            seat->weight = ncont__path_weight(branch->steps, branch->length);
            return true;
        }
        if (frontier->run.wanted_branches && !frontier->run.busy) {
            attention_set(frontier, ATTENTION_HALT, true); /* opened up far enough */
            ncont__condition_broadcast(&frontier->work);
            ncont__run_wake_watcher(frontier);
            return false;
        }
    }
}

bool ncont__seat_take(struct seat *seat, struct assignment *assignment) {
    struct frontier *frontier = seat->frontier;
    ncont__mutex_lock(&frontier->lock);
    ncont__delivery_serve(seat);
    bool kept = seat->branch != NULL;
    bool found = seat_await(seat);
    if (found) {
        const struct branch *branch = seat->branch;
        *assignment = (struct assignment){branch->steps, branch->length, branch->cargo, kept};
        frontier->run.busy++;
        ncont__queue_changed(frontier);
    }
    ncont__mutex_unlock(&frontier->lock);
    return found;
}

static bool seat_has_credit(struct seat *seat) {
    if (seat->credit > 0)
        return true;
    if (seat->refusals++ % REFUSALS_PER_CLOCK_READ)
        return false;
    uint64_t earned = (ncont__now() - seat->credit_time) / NANOSECONDS_PER_CREDIT;
    bool full = !seat->credit_time || earned >= (uint64_t)(FULL_CREDIT - seat->credit);
    seat->credit = full ? FULL_CREDIT : seat->credit + (int64_t)earned;
    seat->credit_time += earned * NANOSECONDS_PER_CREDIT;
    if (seat->credit > 0)
        seat->refusals = 0;
    return seat->credit > 0;
}

static void seat_report(struct seat *seat, const struct step *steps, size_t length) {
    double weight = ncont__path_weight(steps, length);
    ncont__mutex_lock(&seat->frontier->lock);
    seat->weight = weight;
    ncont__totals_collect(seat);
    ncont__run_wake_watcher(seat->frontier);
    ncont__mutex_unlock(&seat->frontier->lock);
}

enum order ncont__seat_attend(struct seat *seat, const struct step *steps, size_t length,
                              size_t *oldest) {
    uint32_t attention = atomic_load_explicit(&seat->frontier->attention, memory_order_relaxed);
    if (attention & ~(uint32_t)(ATTENTION_HUNGRY | ATTENTION_REPORT))
        return ORDER_SUSPEND;
    if (atomic_load_explicit(&seat->owes_report, memory_order_relaxed))
        seat_report(seat, steps, length);
    if (!(attention & ATTENTION_HUNGRY))
        return ORDER_GO_ON;
    /* Backtracking never goes above the oldest step with a rest, so the mark stays good. */
    while (seat->settled < length && !ncont__step_has_rest(&steps[seat->settled]))
        seat->settled++;
    *oldest = seat->settled;
    return seat->settled < length && seat_has_credit(seat) ? ORDER_DONATE : ORDER_GO_ON;
}

bool ncont__seat_donate(struct seat *seat, struct step *steps, size_t oldest, struct cargo *cargo) {
    struct frontier *frontier = seat->frontier;
    seat->credit -= (int64_t)(DONATION_COST + oldest + (cargo ? cargo->size / 64 : 0));
    struct branch *branch = ncont__branch_cut(steps, oldest, 0);
    if (!branch) {
        ncont__cargo_release(cargo);
        return false;
    }
    branch->cargo = cargo;
    double weight = ncont__path_weight(branch->steps, branch->length);
    ncont__mutex_lock(&frontier->lock);
    seat->weight = seat->weight > weight ? seat->weight - weight : 0;
    ncont__branch_insert(frontier->contents, seat->branch, branch);
    frontier->contents->totals.handoffs++;
    ncont__queue_changed(frontier);
    ncont__mutex_unlock(&frontier->lock);
    return true;
}

/* Unlocks. */
static void seat_leave(struct seat *seat) {
    struct frontier *frontier = seat->frontier;
    ncont__totals_collect(seat);
    frontier->run.busy--;
    ncont__run_notice_stop(frontier);
    ncont__delivery_release(frontier);
    ncont__queue_changed(frontier);
    ncont__mutex_unlock(&frontier->lock);
}

static void seat_drop_branch(struct seat *seat) {
    struct run *run = &seat->frontier->run;
    if (run->cursor == seat->branch)
        run->cursor = seat->branch->previous;
    ncont__branch_remove(seat->branch);
    seat->branch = NULL;
}

void ncont__seat_finish(struct seat *seat) {
    ncont__mutex_lock(&seat->frontier->lock);
    seat_drop_branch(seat);
    seat_leave(seat);
}

void ncont__seat_keep(struct seat *seat) {
    ncont__mutex_lock(&seat->frontier->lock);
    seat_leave(seat);
}

void ncont__seat_suspend(struct seat *seat, const struct step *steps, size_t length) {
    struct branch *left = ncont__branch_create(steps, length);
    if (!left) {
        ncont__seat_fail(seat, NCONT_ENOMEM, "no memory to put a branch back", steps, length);
        return;
    }
    ncont__mutex_lock(&seat->frontier->lock);
    ncont__branch_insert(seat->frontier->contents, seat->branch, left);
    if (seat->frontier->run.cursor == seat->branch)
        seat->frontier->run.cursor = left;
    seat_drop_branch(seat);
    seat_leave(seat);
}

void ncont__seat_fail(struct seat *seat, ncont_status status, const char *cause,
                      const struct step *steps, size_t length) {
    struct frontier *frontier = seat->frontier;
    char path[80];
    const size_t too_many = sizeof path; /* every step takes a character at least */
    bool cut =
        ncont__path_print(steps, ncont__min(length, too_many), path, sizeof path) >= too_many;
    char located[NCONT_ERROR_SIZE];
    snprintf(located, sizeof located, "%s, at depth %zu, on path %s%s", cause,
             ncont__path_depth(steps, length), path, cut ? "..." : "");
    ncont__mutex_lock(&frontier->lock);
    ncont__run_fail(frontier, status, located);
    /* The lost branch stays in the ring, so that no later solution passes for the next in order. */
    seat_leave(seat);
}

void ncont__seat_diverge(struct seat *seat, const struct step *steps, size_t length,
                         const struct step *expected, const struct step *met) {
    char wanted[64], found[64] = "the end of the branch", cause[192];
    if (expected)
        ncont__step_describe(expected, wanted, sizeof wanted);
    if (met)
        ncont__step_describe(met, found, sizeof found);
    if (expected)
        snprintf(cause, sizeof cause, "replay diverged: it met %s in place of %s", found, wanted);
    else
        snprintf(cause, sizeof cause, "the given path does not fit the body, which met %s", found);
    ncont__seat_fail(seat, NCONT_EDIVERGED, cause, steps, length);
}
