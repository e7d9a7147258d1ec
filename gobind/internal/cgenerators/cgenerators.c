#include "cgenerators.h"

#include "_cgo_export.h"

#include <ncont/ncont.h>

#ifdef _WIN32
#include <windows.h>
#define THREAD_ID() GetCurrentThreadId()
#else
#include <sys/syscall.h>
#include <unistd.h>
#define THREAD_ID() syscall(SYS_gettid)
#endif

void *cgenerators_count(void *arg) {
    struct tally *tally = arg;
    int32_t count = 0;
    while (count < tally->limit) {
        count++;
        tally->yields++;
        if (ncont_coro_yield(&count))
            break;
    }
    tally->endings++;
    return (void *)(intptr_t)count;
}

static void note_ending(void *tally) {
    ((struct tally *)tally)->endings++;
}

void *cgenerators_count_deafly(void *arg) {
    struct tally *tally = arg;
    ncont_coro_cleanup cleanup;
    ncont_coro_push_cleanup(&cleanup, note_ending, tally);
    for (;;) {
        tally->yields++;
        ncont_coro_yield(&tally->yields);
    }
}

void *cgenerators_yield_null(void *tally) {
    cgenerators_count(tally);
    return (void *)(intptr_t)(ncont_coro_yield(NULL) ? 7 : 0);
}

void *cgenerators_count_moves(void *unused) {
    const ncont_coro *self = ncont_coro_current();
    int32_t moves = 0;
    for (uint64_t thread = THREAD_ID(); !ncont_coro_yield(&moves); thread = THREAD_ID()) {
        moves += thread != (uint64_t)THREAD_ID();
        if (ncont_coro_current() != self || !ncont_stack_remaining())
            moves = -1;
    }
    return unused;
}

__attribute__((noinline)) static void yield_and_descend(int32_t depth) {
    volatile char frame[1024];
    frame[0] = frame[sizeof frame - 1] = 1;
    if (!ncont_coro_yield(&depth))
        yield_and_descend(depth + 1);
    frame[0]++;
}

void *cgenerators_descend(void *unused) {
    yield_and_descend(1);
    return unused;
}

static void call_go(void *handle) {
    cgeneratorsCall(*(uintptr_t *)handle);
}

void *cgenerators_call_back(void *handle) {
    int32_t count = 0;
    do {
        ncont_call_on_thread_stack(call_go, handle);
        count++;
    } while (!ncont_coro_yield(&count));
    return NULL;
}
