/* Running one search on several ranks, over any transport. The library exports this for the MPI
   component alone; it is no part of the public interface. */
#ifndef NCONT_LINK_H
#define NCONT_LINK_H

#include "search.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Messages from one rank to another arrive whole and in order. Neither call waits or fails. */
struct ncont_link {
    int rank;
    int size;
    /* Sends a copy of head and then body, as one message. */
    void (*send)(struct ncont_link *link, int rank, const void *head, size_t head_size,
                 const void *body, size_t body_size);
    /* Null if no message is waiting. The bytes last until the next call. */
    const unsigned char *(*receive)(struct ncont_link *link, int *rank, size_t *size);
};

/* As ncont_mpi_run. */
NCONT_API ncont_status ncont_search_run_linked_(ncont_search *search, struct ncont_link *link);

#ifdef __cplusplus
}
#endif

#endif
