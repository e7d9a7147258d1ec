/* A call made with known values in every register that the ABI has a callee preserve. */
#ifndef NCONT_TESTS_PROBE_H
#define NCONT_TESTS_PROBE_H

#include <stdint.h>

#if defined(__aarch64__)
#define PROBE_WORDS 19
#elif defined(_WIN64)
#define PROBE_WORDS 28
#elif defined(__x86_64__)
#define PROBE_WORDS 6
#else
#define PROBE_WORDS 4
#endif

struct probe {
    void (*function)(void);
    uintptr_t arguments[3];
    uintptr_t registers[PROBE_WORDS]; /* loaded before the call, and stored after it */
};

/* Returns what the function does. No compiled code runs in between, so nothing else can save a
   register that the function loses. */
uintptr_t probe_call(struct probe *probe);

#endif
