/* The floating-point modes of arm64. The exception flags are not among them. */
#ifndef NCONT_ARM64_FP_MODES_H
#define NCONT_ARM64_FP_MODES_H

#include <stdint.h>

struct fp_modes {
    uint64_t fpcr;
};

static inline struct fp_modes ncont__fp_modes(void) {
    struct fp_modes modes;
    __asm__ volatile("mrs %0, fpcr" : "=r"(modes.fpcr));
    return modes;
}

/* Exchanges the thread's modes with these. */
static inline void ncont__fp_modes_swap(struct fp_modes *modes) {
    struct fp_modes before = ncont__fp_modes();
    if (modes->fpcr != before.fpcr)
        __asm__ volatile("msr fpcr, %0" : : "r"(modes->fpcr));
    *modes = before;
}

#endif
