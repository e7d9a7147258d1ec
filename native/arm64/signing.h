/* Pointer authentication, which binds a return address to the stack pointer that it was saved at.
 */
#ifndef NCONT_ARM64_SIGNING_H
#define NCONT_ARM64_SIGNING_H

#include <stdbool.h>
#include <sys/auxv.h>

/* How the library was compiled says nothing about the body, so this asks about the processor. */
static inline bool ncont__signs_return_addresses(void) {
    return getauxval(AT_HWCAP) & HWCAP_PACA;
}

#endif
