/* The floating-point modes of x86 and x64. The exception flags are not among them. */
#ifndef NCONT_X86_FP_MODES_H
#define NCONT_X86_FP_MODES_H

#include <stdint.h>

#define MXCSR_FLAGS 0x3FU

struct fp_modes {
    uint32_t mxcsr;
    uint16_t x87_control;
};

static inline struct fp_modes ncont__fp_modes(void) {
    struct fp_modes modes;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(modes.mxcsr), "=m"(modes.x87_control));
    return modes;
}

/* Exchanges the thread's modes with these. Loading a register is slow, so it is done only if it
   would change something. */
static inline void ncont__fp_modes_swap(struct fp_modes *modes) {
    struct fp_modes before = ncont__fp_modes();
    uint32_t mxcsr = (modes->mxcsr & ~MXCSR_FLAGS) | (before.mxcsr & MXCSR_FLAGS);
    if (mxcsr != before.mxcsr)
        __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr));
    if (modes->x87_control != before.x87_control)
        __asm__ volatile("fldcw %0" : : "m"(modes->x87_control));
    *modes = before;
}

#endif
