/* A thread's own stack, and its end. */
#include "../base/os_stack.h"
#include "../base/thread_local.h"
#include "api.h"

#include <errno.h>
#include <process.h>
#include <string.h>

/* For the system's frames at the top, and for the calls between this file's code and the user's. */
#define THREAD_START_ROOM (64 * NCONT_KIB)
#define CALL_SLACK (16 * NCONT_KIB)

/* The thread block also describes a fiber that someone else made. */
ncont_bounds ncont__thread_stack_bounds(void) {
    ULONG guaranteed = 0;
    SetThreadStackGuarantee(&guaranteed); /* zero only asks */
    return (ncont_bounds){*ncont__stack_field(TEB_DEALLOCATION_STACK) + NCONT_MIN_GUARD_SIZE +
                              guaranteed,
                          *ncont__stack_field(TEB_STACK_BASE)};
}

static NCONT_THREAD_LOCAL struct thread_exit *exit_hooks;

static void NTAPI run_exit_hooks(void *module, DWORD reason, void *unused) {
    (void)module, (void)unused;
    while (reason == DLL_THREAD_DETACH && NCONT_THIS_THREAD(exit_hooks)) {
        struct thread_exit *hook = NCONT_THIS_THREAD(exit_hooks);
        void (*run)(void) = hook->run;
        NCONT_THIS_THREAD(exit_hooks) = hook->next;
        hook->run = NULL;
        run();
    }
}

/* The loader calls what is in this section. FlsAlloc would follow the fiber, not the thread. */
__attribute__((section(".CRT$XLB"), used)) static const PIMAGE_TLS_CALLBACK on_thread_event =
    run_exit_hooks;

bool ncont__at_thread_exit(struct thread_exit *hook, void (*run)(void)) {
    if (!hook->run) {
        *hook = (struct thread_exit){run, NCONT_THIS_THREAD(exit_hooks)};
        NCONT_THIS_THREAD(exit_hooks) = hook;
    }
    return true;
}

/* The system may reserve more than was asked. That joins the guard. */
static unsigned __stdcall stack_thread_main(void *self) {
    struct stack_thread *thread = self;
    struct os_stack stack = {.top = *ncont__stack_field(TEB_STACK_BASE),
                             .bottom = *ncont__stack_field(TEB_DEALLOCATION_STACK)};
    size_t room = (size_t)((char *)__builtin_frame_address(0) - stack.bottom);
    size_t guard_size = (room - thread->size - CALL_SLACK) & ~(NCONT_PAGE_SIZE - 1);
    thread->memory =
        (struct stack_memory){stack.bottom + guard_size, stack.top, guard_size, &stack};
    ncont__stack_thread_trim(thread);
    ncont__stack_fence(&thread->memory);
    thread->thread.run(thread->thread.arg);
    *ncont__stack_field(TEB_DEALLOCATION_STACK) = stack.bottom; /* which the system now frees */
    return 0;
}

ncont_status ncont__stack_thread_start(struct stack_thread *thread, size_t size,
                                       void (*run)(void *), void *arg) {
    size_t reserved = size + NCONT_GUARD_WITH_RESERVE + THREAD_START_ROOM;
    if (reserved != (unsigned)reserved)
        return NCONT_ERROR(NCONT_ENOMEM, "the stack of a Windows thread must be below 4 GiB");
    thread->size = size;
    thread->thread.run = run;
    thread->thread.arg = arg;
    thread->thread.handle = (HANDLE)_beginthreadex(NULL, (unsigned)reserved, stack_thread_main,
                                                   thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread->thread.handle)
        return NCONT_ERROR(NCONT_ETHREAD, "cannot start a thread with a stack of %zu bytes: %s",
                           size, strerror(errno));
    return NCONT_OK;
}

void ncont__stack_thread_join(struct stack_thread *thread) {
    ncont__thread_join(&thread->thread);
}

void ncont__stack_thread_trim(struct stack_thread *thread) {
    const char *here = __builtin_frame_address(0);
    ncont__stack_trim_running(&thread->memory, (size_t)(thread->memory.high - here) + CALL_SLACK);
}
