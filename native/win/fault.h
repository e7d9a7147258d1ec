#ifndef NCONT_WIN_FAULT_H
#define NCONT_WIN_FAULT_H

#include "../base/os_stack.h"
#include "api.h"

struct fault {
    CONTEXT *context;
};

/* Finds out where the system's code is, before any fault. */
void ncont__frames_prepare(void);

#endif
