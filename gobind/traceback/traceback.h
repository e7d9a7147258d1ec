/* The functions and structures of runtime.SetCgoTraceback, version 0. */
#ifndef NCONT_TRACEBACK_H
#define NCONT_TRACEBACK_H

#include <stdint.h>
#include <ucontext.h>

struct gathering {
    uintptr_t context;
    const ucontext_t *interrupted; /* null outside a signal handler */
    uintptr_t *addresses;
    uintptr_t room;
};

struct symbol {
    uintptr_t address;
    const char *file;
    uintptr_t line;
    const char *function;
    uintptr_t entry;
    uintptr_t more;
    uintptr_t inline_level; /* ours: how many were already given for this address */
};

void ncont_traceback_init(void);
void ncont_traceback_gather(struct gathering *gathering);
void ncont_traceback_symbolize(struct symbol *symbol);

#endif
