/* Visits to a reset's stack in one step, with each return paired with its call. They replace
   ncont__arch_enter, run and resume, and share no base with those. */
#ifndef NCONT_X64_FAST_VISIT_H
#define NCONT_X64_FAST_VISIT_H

#if defined(__x86_64__) && defined(__ELF__)
#define NCONT_FAST_VISIT 1
#else
#define NCONT_FAST_VISIT 0
#endif

#define VISIT_BASE_FROM 0
#define VISIT_BASE_OUTCOME 8
#define VISIT_OUTCOME_VALUE 0
#define VISIT_OUTCOME_HAS_RETURNED 8

#ifndef __ASSEMBLER__

#include "../base/arch.h"

struct visit_outcome {
    void *value; /* for the call that is resumed, or from the function that has returned */
    bool has_returned;
};

/* What lies above the base. */
struct visit_base {
    struct frame **from;
    struct visit_outcome *outcome;
};

/* Each suspends the caller into *base->from. When the function under the base returns, the outcome
   is written, and whatever *base->from then holds is resumed. */
NCONT_HIDDEN void ncont__fast_visit_start(struct visit_base *base, void *(*fn)(void *), void *arg);
/* Restores a plain image, and has frame return value. */
NCONT_HIDDEN void ncont__fast_visit_copy(struct visit_base *base, struct frame *frame, void *value,
                                         const char *image_top);
/* As ncont__arch_resume. */
NCONT_HIDDEN void ncont__fast_visit_fill(struct visit_base *base, struct frame *frame, void *arg,
                                         uintptr_t (*fill)(void *));

#endif
#endif
