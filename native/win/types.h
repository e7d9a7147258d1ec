/* Portable code sees no <windows.h>: each handle here is one pointer, as the system's type is. */
#ifndef NCONT_WIN_TYPES_H
#define NCONT_WIN_TYPES_H

#define NCONT_IS_ONLY_THREAD() false

struct os_mutex {
    void *handle; /* SRWLOCK */
};

struct os_condition {
    void *handle; /* CONDITION_VARIABLE */
};

struct os_thread {
    void *handle;
    void (*run)(void *);
    void *arg;
};

/* A stack's reservation. Windows commits it downwards, as guard pages are touched, but only while
   the thread block describes it.

       top
       committed
       limit
       guard pages, committed with PAGE_GUARD
       reserved
       bottom */
struct os_stack {
    char *top;
    char *limit; /* null from when code enters the stack until that code returns */
    char *bottom;
    struct fiber *fiber; /* under that backend */
};

#endif
