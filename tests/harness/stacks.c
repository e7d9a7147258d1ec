#include "stacks.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

ncont_stack *test_stack(size_t size) {
    ncont_stack *stack;
    CHECK_OK(ncont_stack_create(&stack, size));
    return stack;
}

bool test_runs_within(ncont_bounds bounds) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here >= (uintptr_t)bounds.low && here < (uintptr_t)bounds.high;
}

bool test_is_mapped(const char *address) {
#ifdef _WIN32
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(address, &region, sizeof region) && region.State != MEM_FREE;
#else
    uintptr_t page = (uintptr_t)address & -(uintptr_t)sysconf(_SC_PAGESIZE);
    unsigned char resident;
    return mincore((void *)page, 1, &resident) == 0;
#endif
}

bool test_mapped_count_is(int expected, const ncont_bounds *stacks, int count) {
    int mapped = 0;
    for (int i = 0; i < count; i++)
        mapped += test_is_mapped(stacks[i].high - 1);
    return mapped >= expected && mapped <= expected + test_scale(0, 8);
}

__attribute__((noinline)) static void descend_to(uintptr_t floor) {
    volatile char frame[400];
    frame[0] = frame[floor % sizeof frame] = 1; /* by constants, clang keeps just those elements */
    if ((uintptr_t)__builtin_frame_address(0) > floor)
        descend_to(floor);
    frame[0]++;
}

void test_use_stack(void *bytes) {
    descend_to((uintptr_t)__builtin_frame_address(0) - *(size_t *)bytes);
}

void test_overflow(void *unused) {
    (void)unused;
    static volatile uintptr_t never;
    descend_to(never);
}

#ifdef __ELF__
__attribute__((weak)) void __lsan_disable(void); /* NOLINT(bugprone-reserved-identifier) */
#endif

void test_leak_from_here_on(void) {
#ifdef __ELF__
    if (__lsan_disable)
        __lsan_disable();
#endif
}

__attribute__((noinline)) void test_call_lower(size_t bytes, void (*fn)(void *), void *arg) {
    volatile char *gap = __builtin_alloca(bytes + 1);
    gap[0] = 1;
    fn(arg);
    gap[0]++;
}
