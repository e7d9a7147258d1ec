#ifndef NCONT_POSIX_TYPES_H
#define NCONT_POSIX_TYPES_H

#include <pthread.h>
#include <stdbool.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define NCONT_IS_ONLY_THREAD() ((bool)__libc_single_threaded)
#else
#define NCONT_IS_ONLY_THREAD() false
#endif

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
