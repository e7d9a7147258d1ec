/* A domain as a lock. Its references share one word with the lock, so that an uncontended call is
   two atomic operations. It is handed straight to the longest waiter, so none starves. */
#ifndef NCONT_SCHED_DOMAIN_LOCK_H
#define NCONT_SCHED_DOMAIN_LOCK_H

#include "../include/ncont/domain.h"
#include "task.h"

#define DOMAIN_HELD ((size_t)1)
#define DOMAIN_QUEUED ((size_t)2) /* only while held; changed under the spinlock */
#define DOMAIN_REFERENCE ((size_t)4)

struct ncont_domain {
    atomic_size_t state;
    struct spinlock lock;
    struct wait_queue waiters;
    ncont_domain_options options;
    char gap[NCONT_CACHE_LINE / 2]; /* from the next domain's word */
};

/* In these two, reference is DOMAIN_REFERENCE to take or drop one in the same step, or zero. */

static NCONT_ALWAYS_INLINE bool ncont__domain_try_enter(ncont_domain *domain, size_t reference) {
    size_t state = atomic_load_explicit(&domain->state, memory_order_relaxed);
    if (NCONT_UNLIKELY((state & DOMAIN_HELD) ||
                       !atomic_compare_exchange_strong(&domain->state, &state,
                                                       state + DOMAIN_HELD + reference)))
        return false;
    ncont__acquired(&domain->state);
    return true;
}

void ncont__domain_leave_with_care(struct runner *runner, ncont_domain *domain, size_t reference);

static NCONT_ALWAYS_INLINE void ncont__domain_leave(struct runner *runner, ncont_domain *domain,
                                                    size_t reference) {
    ncont__released(&domain->state);
    size_t state = atomic_load_explicit(&domain->state, memory_order_relaxed);
    size_t after = state - DOMAIN_HELD - reference;
    if (NCONT_UNLIKELY((state & DOMAIN_QUEUED) || !after ||
                       !atomic_compare_exchange_strong(&domain->state, &state, after)))
        ncont__domain_leave_with_care(runner, domain, reference);
}

/* Takes a reference for a task that has not started. True if the task now holds the domain;
   otherwise it will be made ready when it does. */
bool ncont__domain_admit(ncont_domain *domain, ncont_task *task);

/* A bare wait for each in turn. After an error none is held. The caller has references. */
ncont_status ncont__domains_enter(struct runner *runner, const struct holding *holding,
                                  uint64_t deadline, enum wait_ending ending);
void ncont__domains_leave(struct runner *runner, const struct holding *holding);

/* Before a wait: leaves the runner's domains, and returns them. */
static NCONT_ALWAYS_INLINE const struct holding *ncont__step_out(struct runner *runner) {
    const struct holding *holding = runner->holding;
    if (holding) {
        runner->holding = NULL;
        ncont__domains_leave(runner, holding);
    }
    return holding;
}

static NCONT_ALWAYS_INLINE void ncont__reenter(struct runner *runner,
                                               const struct holding *holding) {
    if (holding) {
        ncont__domains_enter(runner, holding, NCONT_NEVER, ENDS_BY_NOTHING);
        runner->holding = holding;
    }
}

/* After it. The safepoint comes last, since the runner may be suspended during any wait. */
static NCONT_ALWAYS_INLINE void ncont__step_in(struct runner *runner,
                                               const struct holding *holding) {
    ncont__reenter(runner, holding);
    ncont__pass_safepoint(runner);
}

#endif
