/* Faults that are not overflows. Each case is a child of a process that has no handler yet. */
#include "stacks.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static char *forbidden;

static void write_forbidden(void *arg) {
    (void)arg;
    *(volatile char *)forbidden = 1;
}

static void allow_writing(int number, siginfo_t *info, void *context) {
    (void)context;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (number == SIGSEGV && info->si_addr == forbidden && sigismember(&blocked, SIGUSR1))
        mprotect(forbidden, 1, PROT_READ | PROT_WRITE);
    else
        _exit(3);
}

static ncont_stack *stack_after_handler(struct sigaction action) {
    forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGSEGV, &action, NULL);
    ncont_stack *stack = test_stack(64 * KIB);
    CHECK_EQ(ncont_stack_try(stack, test_overflow, NULL), NCONT_EOVERFLOW);
    sigaction(SIGSEGV, NULL, &action);
    CHECK(action.sa_flags & SA_ONSTACK);
    return stack;
}

ABORT_TEST(other_faults_reach_the_earlier_handler, "mended") {
    ncont_stack *stack = stack_after_handler(
        (struct sigaction){.sa_sigaction = allow_writing, .sa_flags = SA_SIGINFO});
    CHECK_OK(ncont_stack_try(stack, write_forbidden, NULL));
    CHECK_EQ(*forbidden, 1);
    fputs("mended", stderr);
    _exit(1);
}

static void announce_fault(int number) {
    CHECK(write(STDERR_FILENO, "announced", 9) == 9 && number == SIGSEGV);
}

ABORT_TEST(a_handler_for_one_fault_gets_one, "announced") {
    ncont_stack *stack = stack_after_handler(
        (struct sigaction){.sa_handler = announce_fault, .sa_flags = (int)SA_RESETHAND});
    ncont_stack_try(stack, write_forbidden, NULL);
}

ABORT_TEST(with_no_earlier_handler_another_fault_ends_the_process, "writing") {
    ncont_stack *stack = stack_after_handler((struct sigaction){.sa_handler = SIG_DFL});
    fputs("writing", stderr);
    ncont_stack_try(stack, write_forbidden, NULL);
}

ABORT_TEST(so_does_a_signal_that_is_sent, "raising") {
    stack_after_handler((struct sigaction){.sa_handler = SIG_DFL});
    fputs("raising", stderr);
    raise(SIGSEGV);
}
