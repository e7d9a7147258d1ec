#ifndef NCONT_POSIX_TYPES_H
#define NCONT_POSIX_TYPES_H

#include <pthread.h>

struct os_mutex {
    pthread_mutex_t handle;
};

struct os_condition {
    pthread_cond_t handle;
};

struct os_thread {
    pthread_t handle;
    void (*run)(void *);
    void *arg;
};

#endif
