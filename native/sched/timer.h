/* The deadlines of parked tasks. A thread of their own keeps them, so that no worker needs to read
   the clock, and a busy one delays none. */
#ifndef NCONT_SCHED_TIMER_H
#define NCONT_SCHED_TIMER_H

#include "runner.h"

/* A node of a pairing heap, which needs no memory of its own. */
struct timer {
    uint64_t deadline;
    struct runner *runner; /* to poke */
    struct timer *child, *sibling;
    struct timer **link; /* what points to it; null outside the heap */
};

struct timers {
    struct os_mutex lock;
    struct os_condition changed;
    struct timer *earliest;
    uint64_t alarm; /* when the thread will next look */
    bool is_stopping;
    struct os_thread thread;
};

/* After an error there is nothing to close. */
ncont_status ncont__timers_open(struct timers *timers);
void ncont__timers_close(struct timers *timers);

/* The timer is all zero but for its first two fields, and must be stopped even if it has fired. */
void ncont__timer_start(struct timers *timers, struct timer *timer);
void ncont__timer_stop(struct timers *timers, struct timer *timer);

#endif
