#include "domain_lock.h"

#include "scheduler.h"

#include <stdlib.h>

/* A short call on another core ends sooner than a wait could begin. */
#define DOMAIN_SPINS 40

ncont_status ncont_domain_create_sized(ncont_domain **domain, const ncont_domain_options *given,
                                       size_t options_size) {
    if (!domain)
        return NCONT_NULL_ARGUMENT("ncont_domain_create");
    *domain = NULL;
    ncont_domain_options options;
    ncont_status status = ncont__read_options(&options, sizeof options, given, options_size);
    if (status != NCONT_OK)
        return status;
    ncont_domain *made = calloc(1, sizeof *made);
    if (!made)
        return NCONT_ERROR(NCONT_ENOMEM, "no memory for a domain");
    atomic_init(&made->state, DOMAIN_REFERENCE);
    made->options = options;
    *domain = made;
    return NCONT_OK;
}

void ncont_domain_retain(ncont_domain *domain) {
    if (domain)
        domain->state += DOMAIN_REFERENCE;
}

NCONT_NOINLINE void ncont_domain_release(ncont_domain *domain) {
    struct runner *runner = ncont__runner_on_entry();
    if (!domain)
        return;
    ncont__released(&domain->state);
    size_t state = atomic_fetch_sub(&domain->state, DOMAIN_REFERENCE) - DOMAIN_REFERENCE;
    if (state >= DOMAIN_REFERENCE)
        return;
    if (state)
        ncont__abort(__func__, "the domain was released more often than it was retained");
    ncont__acquired(&domain->state);
    if (domain->options.finalize)
        ncont__call_under(runner, ACTIVATION_CALLBACK, domain->options.finalize,
                          domain->options.data);
    free(domain);
}

/* Enters, or else returns false with the spinlock held, for the caller to join the queue. */
static bool enter_or_lock_queue(ncont_domain *domain) {
    ncont__spin_lock(&domain->lock);
    while (!ncont__domain_try_enter(domain, 0)) {
        size_t state = domain->state | DOMAIN_HELD;
        if (atomic_compare_exchange_strong(&domain->state, &state, state | DOMAIN_QUEUED))
            return false;
    }
    ncont__spin_unlock(&domain->lock);
    return true;
}

bool ncont__domain_admit(ncont_domain *domain, ncont_task *task) {
    if (ncont__domain_try_enter(domain, DOMAIN_REFERENCE))
        return true;
    ncont_domain_retain(domain);
    if (enter_or_lock_queue(domain))
        return true;
    task->for_domain.runner = NULL;
    task->for_domain.value = task;
    ncont__wait_queue_push(&domain->waiters, &task->for_domain);
    ncont__spin_unlock(&domain->lock);
    return false;
}

NCONT_NOINLINE void ncont__domain_leave_with_care(struct runner *runner, ncont_domain *domain,
                                                  size_t reference) {
    ncont__spin_lock(&domain->lock);
    struct waiter *heir = ncont__wait_queue_pop(&domain->waiters);
    if (!domain->waiters.first)
        domain->state &= ~(DOMAIN_QUEUED | (heir ? 0 : DOMAIN_HELD));
    ncont__spin_unlock(&domain->lock);
    if (heir && heir->runner)
        ncont__wake(runner->worker, heir, NCONT_OK);
    else if (heir)
        ncont__make_ready(runner->worker, heir->value);
    if (reference)
        ncont_domain_release(domain);
}

static ncont_status enter_domain(struct runner *runner, ncont_domain *domain, uint64_t deadline,
                                 enum wait_ending ending) {
    for (int spins = 0; spins < DOMAIN_SPINS; spins++) {
        if (ncont__domain_try_enter(domain, 0))
            return NCONT_OK;
        if (domain->state & DOMAIN_QUEUED)
            break;
        ncont__pause();
    }
    if (enter_or_lock_queue(domain))
        return NCONT_OK;
    struct wait wait;
    ncont__wait_begin(&wait, runner, &domain->lock, &domain->waiters, deadline, ending);
    return ncont__wait_bare(&wait);
}

ncont_status ncont__domains_enter(struct runner *runner, const struct holding *holding,
                                  uint64_t deadline, enum wait_ending ending) {
    for (size_t i = 0; i < holding->count; i++) {
        ncont_status status = enter_domain(runner, holding->domains[i], deadline, ending);
        if (status != NCONT_OK) {
            ncont__domains_leave(runner, &(struct holding){holding->domains, i});
            return status;
        }
    }
    return NCONT_OK;
}

void ncont__domains_leave(struct runner *runner, const struct holding *holding) {
    for (size_t i = holding->count; i-- > 0;)
        ncont__domain_leave(runner, holding->domains[i], 0);
}
