/* A search, for those that drive a run themselves: Go and MPI. */
#ifndef NCONT_SEARCH_SEARCH_H
#define NCONT_SEARCH_SEARCH_H

#include "../frontier/frontier.h"

/* ncont_search_create, with delivery and progress as given and not as the callbacks imply. */
ncont_status ncont__search_create(ncont_search **search, void (*body)(void *), void *arg,
                                  const ncont_search_options *options, enum delivery delivery,
                                  bool wants_progress);

struct frontier *ncont__search_frontier(ncont_search *search);

/* The body's arg. */
void *ncont__search_arg(const ncont_search *search);

/* Begins a run, with every worker on a thread of its own. After NCONT_OK the caller must call
   ncont__frontier_watch until EVENT_DONE, and then ncont__search_end for the run's result. */
ncont_status ncont__search_begin(ncont_search *search, size_t parts);
ncont_status ncont__search_end(ncont_search *search);

/* The second half of ncont__search_begin, for a run that is already begun. */
void ncont__search_start_workers(ncont_search *search);

#endif
