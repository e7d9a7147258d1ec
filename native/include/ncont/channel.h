/* Queues of values between tasks, of any scheduler, and plain threads. */
#ifndef NCONT_CHANNEL_H
#define NCONT_CHANNEL_H

#include "sched.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As the deadline of a send or a receive: it succeeds at once or returns NCONT_ETIMEDOUT. That is
   no wait and no safepoint, so it is allowed anywhere, in a cancelled task too. */
#define NCONT_NO_WAIT UINT64_C(0)

typedef struct ncont_channel ncont_channel;

/* Holds up to capacity values of value_size bytes. With no capacity a sender waits for a receiver.
   On an error *channel is null. */
NCONT_API ncont_status ncont_channel_create(ncont_channel **channel, size_t value_size,
                                            size_t capacity);

/* These wait, and are served in order of arrival. After an error nothing was sent or received.
   value may be null if the size is zero. */
NCONT_API ncont_status ncont_channel_send(ncont_channel *channel, const void *value,
                                          uint64_t deadline);
NCONT_API ncont_status ncont_channel_receive(ncont_channel *channel, void *value,
                                             uint64_t deadline);

/* Sends return NCONT_ECLOSED, those that are waiting too; so do receives, once the channel is
   empty, and so does closing it again. Any thread; never waits. */
NCONT_API ncont_status ncont_channel_close(ncont_channel *channel);

/* Null does nothing. Aborts if anyone is waiting on it. */
NCONT_API void ncont_channel_destroy(ncont_channel *channel);

#ifdef __cplusplus
}
#endif

#endif
