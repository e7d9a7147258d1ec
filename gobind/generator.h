/* The C side of Generator. An address that is C's own travels as an integer, which cgo does not
   check. */
#ifndef NCONT_GOBIND_GENERATOR_H
#define NCONT_GOBIND_GENERATOR_H

#include "frontier.h"

struct made_generator {
    struct verdict verdict;
    uintptr_t coro;
};

struct made_generator ncont_go_generator_create(uintptr_t fn, size_t stack_size);

struct generated {
    void *value;      /* if it has yielded */
    uintptr_t result; /* if it has returned: this need not be a pointer */
    ncont_status status;
};

struct generated ncont_go_generator_next(uintptr_t coro, uintptr_t in);

/* Asks one that is suspended to return, and then destroys it in any case. Returns its result. */
uintptr_t ncont_go_generator_end(uintptr_t coro);

#endif
