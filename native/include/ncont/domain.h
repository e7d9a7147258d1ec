/* Domains: locks that cannot deadlock. docs/domains.md is the manual.

   A call into another domain, and any wait, leaves the current domain and re-enters it afterwards,
   whatever the deadline and even if cancelled. So its data can change across any such call. */
#ifndef NCONT_DOMAIN_H
#define NCONT_DOMAIN_H

#include "sched.h"
#include "value.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NCONT_MAX_HELD_DOMAINS 16

typedef struct {
    void *data;                   /* for finalize and ncont_domain_call_copying */
    void (*finalize)(void *data); /* a callback, on whichever thread drops the last reference */
} ncont_domain_options;

NCONT_API ncont_status ncont_domain_create_sized(ncont_domain **domain,
                                                 const ncont_domain_options *options,
                                                 size_t options_size);

/* Makes a domain with one reference. It belongs to no scheduler. options may be null. On an error
 *domain is null. */
static inline ncont_status ncont_domain_create(ncont_domain **domain,
                                               const ncont_domain_options *options) {
    return ncont_domain_create_sized(domain, options, sizeof(ncont_domain_options));
}

/* Calls in flight and tasks hold references of their own. Any thread. Null does nothing. */
NCONT_API void ncont_domain_retain(ncont_domain *domain);
NCONT_API void ncont_domain_release(ncont_domain *domain);

/* Whether the caller is inside it. */
NCONT_API bool ncont_domain_is_held(const ncont_domain *domain);

/* Calling. In each of these fn must return: no exception, longjmp or coroutine yield may leave it.
   After an error it has not run. */

/* Waits for the domain, in order of arrival, and calls fn inside it. If the caller is inside it
   already, that is no wait, and leaves nothing. */
NCONT_API ncont_status ncont_domain_call(ncont_domain *domain, void (*fn)(void *), void *arg);
NCONT_API ncont_status ncont_domain_call_until(ncont_domain *domain, void (*fn)(void *), void *arg,
                                               uint64_t deadline);

/* Calls fn inside all of 1 to NCONT_MAX_HELD_DOMAINS domains, given in any order and with any
   repeats. A wait in fn, or a call to a domain that is not among them, leaves them all. */
NCONT_API ncont_status ncont_domain_call_all(ncont_domain *const *domains, size_t count,
                                             void (*fn)(void *), void *arg, uint64_t deadline);

/* Calls fn in a no-crossing section, where whatever could leave the caller's domain returns
   NCONT_ESTATE. NCONT_ESTATE outside any domain. Never waits. */
NCONT_API ncont_status ncont_domain_no_crossing(void (*fn)(void *), void *arg);

/* Has a detached task of sched call fn inside the domain. Posts to one domain start in the order
   in which they were made. Any thread; never waits. */
NCONT_API ncont_status ncont_domain_post(ncont_domain *domain, ncont_sched *sched,
                                         void (*fn)(void *), void *arg);

/* A call that shares nothing. fn gets the domain's data and a copy of *argument, which is made
   before the caller's domain is left and destroyed after the call. It returns the address of a
   value, perhaps within either, which is copied before its own domain is left. The caller owns that
   copy in *result. A null type means no argument, or no result.

   Two errors come after fn has run: that of the result's copy function, and NCONT_ENOTFOUND if fn
   returned null for a result. *result is unchanged after any error. */
NCONT_API ncont_status ncont_domain_call_copying(ncont_domain *domain,
                                                 const void *(*fn)(void *data, void *argument),
                                                 const ncont_value_type *argument_type,
                                                 const void *argument,
                                                 const ncont_value_type *result_type, void *result,
                                                 uint64_t deadline);

#ifdef __cplusplus
}
#endif

#endif
