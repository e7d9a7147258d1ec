/* call_in_stack among unwinders, signals and the dynamic linker. */
#include "unwinding.h"
#include "whereabouts.h"

#include <call_in_stack.h>

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

/* Backtraces */

static CALLED void check_backtraces(uintptr_t address, void *const *callers_frame) {
    CHECK(unwinds_to(address));
    void *const *frame = __builtin_frame_address(0);
    void *const *trampoline = frame[0];
    CHECK(trampoline[0] == callers_frame);
}

static CALLED void trace_from(char *memory, size_t size) {
    memset(memory, 0x5A, size);
    call_in_stack(memory, size, check_backtraces, (uintptr_t)__builtin_return_address(0),
                  __builtin_frame_address(0));
}

static CALLED void trace_from_above_and_below(char *outer) {
    char local[64 * 1024];
    trace_from(local, sizeof local);
    trace_from(outer, sizeof local);
}

TEST(backtraces_reach_the_caller) {
    char local[64 * 1024];
    trace_from_above_and_below(scratch);
    IN_BUFFER(trace_from_above_and_below, local);
}

/* Signals */

static atomic_int signals; /* ThreadSanitizer holds signals back until an atomic is used */
static volatile sig_atomic_t signals_in_buffer, lost_backtraces;
static uintptr_t backtrace_goal;

static void use_much_stack(int number) {
    volatile char scribble[2048];
    for (size_t i = 0; i < sizeof scribble; i++)
        scribble[i] = (char)number;
    signals_in_buffer +=
        (uintptr_t)__builtin_frame_address(0) - (uintptr_t)scratch < sizeof scratch;
    if (backtrace_goal)
        lost_backtraces += loses_the_way_to(backtrace_goal);
    signals++;
}

static CALLED uint64_t weigh(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f,
                             uint64_t g, uint64_t h, uint64_t i, double j) {
    return a + b + c + d + e + f + g + h + 2 * i + (uint64_t)j;
}

static CALLED void call_under_signals(void) {
    /* Only our own frames are known to unwind from any instruction. */
    if (test_scale(1, 0) && unwinds_to((uintptr_t)__builtin_return_address(0)))
        backtrace_goal = (uintptr_t)__builtin_return_address(0);
    int enough = signals + test_scale(1500, 20);
    for (uint64_t n = 0; signals < enough; n++)
        if (IN_BUFFER(weigh, n, 1, 2, 3, 4, 5, 6, 7, n, 8) != 3 * n + 36)
            test_fail(__FILE__, __LINE__, "weigh");
    backtrace_goal = 0;
}

TEST(a_signal_may_arrive_at_any_instruction) {
    static char other[BUFFER_SIZE];
    struct sigaction action = {.sa_handler = use_much_stack};
    CHECK_EQ(sigaction(SIGALRM, &action, NULL), 0);
    const struct timeval interval = {0, test_scale(100, 5000)};
    CHECK_EQ(setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL), 0);
    call_under_signals();
    call_in_stack(other, sizeof other, call_under_signals);
    CHECK_EQ(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL), 0);
    signal(SIGALRM, SIG_IGN); /* valgrind may have one more to deliver */
    CHECK(signals_in_buffer > 0 || test_scale(0, 1));
    CHECK_EQ(lost_backtraces, 0);
}

/* Small stacks */

static CALLED int print_on_the_scratch_stack(char *text) {
    return call_in_stack_safe(scratch, sizeof scratch, snprintf, text, 64,
                              "%g %d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d", 0.5, 0, 1, 2, 3, 4, 5,
                              6, 7, 8, 9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
}

/* The arguments' bound reaches past the top of the stack, and lazy binding past its bottom. */
TEST(a_caller_needs_no_slack_above_and_little_room_below) {
#ifdef __OPTIMIZE__
    const size_t tiny = (size_t)test_scale(2048, 32768); /* a sanitizer needs more */
#else
    const size_t tiny = 32768;
#endif
    size_t size = 65536 + (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), text[64];
    CHECK(memory != MAP_FAILED && mprotect(memory, 65536, PROT_READ | PROT_WRITE) == 0);
    memset(memory, 0x5A, 65536);
    CHECK_EQ(call_in_stack(memory + 65536 - tiny, tiny, print_on_the_scratch_stack, text), 24);
    CHECK_EQ(strcmp(text, "0.5 01234567890123456789"), 0);
    for (size_t i = 0; i < 65536 - tiny; i++)
        CHECK_EQ(memory[i], 0x5A);
    munmap(memory, size);
}
