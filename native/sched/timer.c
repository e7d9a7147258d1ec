#include "timer.h"

#include "wait.h"

static void link_timer(struct timer **link, struct timer *timer) {
    *link = timer;
    if (timer)
        timer->link = link;
}

/* Of two heaps, either of which may be empty. The result's own links are left to the caller. */
static struct timer *merge_timers(struct timer *a, struct timer *b) {
    if (!a || !b)
        return a ? a : b;
    struct timer *root = b->deadline < a->deadline ? b : a, *other = root == a ? b : a;
    link_timer(&other->sibling, root->child);
    link_timer(&root->child, other);
    return root;
}

static struct timer *merge_siblings(struct timer *first) {
    struct timer *pairs = NULL, *heap = NULL;
    while (first) {
        struct timer *second = first->sibling, *rest = second ? second->sibling : NULL;
        struct timer *pair = merge_timers(first, second);
        pair->sibling = pairs;
        pairs = pair;
        first = rest;
    }
    for (struct timer *rest; pairs; pairs = rest) {
        rest = pairs->sibling;
        pairs->sibling = NULL;
        heap = merge_timers(heap, pairs);
    }
    return heap;
}

static void remove_timer(struct timers *timers, struct timer *timer) {
    link_timer(timer->link, timer->sibling);
    timer->link = NULL;
    link_timer(&timers->earliest, merge_timers(timers->earliest, merge_siblings(timer->child)));
}

static void keep_timers(void *self) {
    struct timers *timers = self;
    ncont__mutex_lock(&timers->lock);
    while (!timers->is_stopping) {
        struct timer *timer = timers->earliest;
        if (timer && timer->deadline <= ncont__now()) {
            remove_timer(timers, timer);
            ncont__poke(NULL, timer->runner);
        } else {
            timers->alarm = timer ? timer->deadline : NCONT_NEVER;
            ncont__condition_wait(&timers->changed, &timers->lock, timers->alarm);
        }
    }
    ncont__mutex_unlock(&timers->lock);
}

void ncont__timer_start(struct timers *timers, struct timer *timer) {
    ncont__mutex_lock(&timers->lock);
    link_timer(&timers->earliest, merge_timers(timers->earliest, timer));
    if (timer->deadline < timers->alarm) {
        timers->alarm = timer->deadline;
        ncont__condition_signal(&timers->changed);
    }
    ncont__mutex_unlock(&timers->lock);
}

void ncont__timer_stop(struct timers *timers, struct timer *timer) {
    ncont__mutex_lock(&timers->lock);
    if (timer->link)
        remove_timer(timers, timer);
    ncont__mutex_unlock(&timers->lock);
}

static void destroy_timers(struct timers *timers) {
    ncont__condition_destroy(&timers->changed);
    ncont__mutex_destroy(&timers->lock);
}

ncont_status ncont__timers_open(struct timers *timers) {
    ncont__mutex_init(&timers->lock);
    ncont__condition_init(&timers->changed);
    ncont_status status = ncont__thread_start(&timers->thread, keep_timers, timers);
    if (status != NCONT_OK)
        destroy_timers(timers);
    return status;
}

void ncont__timers_close(struct timers *timers) {
    ncont__mutex_lock(&timers->lock);
    timers->is_stopping = true;
    ncont__condition_signal(&timers->changed);
    ncont__mutex_unlock(&timers->lock);
    ncont__thread_join(&timers->thread);
    destroy_timers(timers);
}
