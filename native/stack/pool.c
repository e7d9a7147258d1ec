/* Each thread's pool of stacks. It takes no lock, so the child of a fork finds it usable. */
#include "stack.h"

#include "../base/thread_local.h"

#include <string.h>

#define POOL_SLOTS 16
#define POOL_ADDRESS_SPACE ((sizeof(void *) == 8 ? 256 : 32) * NCONT_MIB)

/* Trimming is a system call, so stacks go in untrimmed while their sizes add up to less. */
#define POOL_UNTRIMMED (4 * NCONT_MIB)
#define POOL_TRIMMED_TO (64 * NCONT_KIB)

struct pool_slot {
    ncont_stack *stack;
    size_t untrimmed; /* its span, or zero */
};

struct pool {
    struct pool_slot slots[POOL_SLOTS]; /* oldest first */
    size_t count;
    size_t span;
    size_t untrimmed;
    struct thread_exit exit;
};

/* A call, so that code which changes threads cannot keep the address. */
static NCONT_NOINLINE struct pool *thread_pool(void) {
    static NCONT_THREAD_LOCAL struct pool pool;
    __asm__ volatile("" ::: "memory");
    return &NCONT_THIS_THREAD(pool);
}

static ncont_stack *pool_take(struct pool *pool, size_t index) {
    struct pool_slot slot = pool->slots[index];
    if (index < --pool->count)
        memmove(&pool->slots[index], &pool->slots[index + 1], (pool->count - index) * sizeof slot);
    pool->span -= ncont__stack_span(slot.stack);
    pool->untrimmed -= slot.untrimmed;
    return slot.stack;
}

void ncont_stack_clear_pool(void) {
    struct pool *pool = thread_pool();
    while (pool->count)
        ncont_stack_destroy(pool_take(pool, pool->count - 1));
}

/* A much larger stack would hide an overflow that a fresh one would show. */
static bool pooled_stack_fits(const ncont_stack *stack, size_t size) {
    return stack->size >= size && stack->size / 2 < size;
}

ncont_status ncont_stack_acquire(ncont_stack **stack, size_t size) {
    struct pool *pool = thread_pool();
    for (size_t i = pool->count; stack && i-- > 0;)
        if (pooled_stack_fits(pool->slots[i].stack, size)) {
            *stack = pool_take(pool, i);
            return NCONT_OK;
        }
    return ncont_stack_create(stack, size);
}

void ncont_stack_release(ncont_stack *stack) {
    if (!stack)
        return;
    ncont__stack_check_idle(stack, __func__);
    struct pool *pool = thread_pool();
    size_t span = ncont__stack_span(stack);
    if (span > POOL_ADDRESS_SPACE / 2 ||
        !(pool->exit.run || ncont__at_thread_exit(&pool->exit, ncont_stack_clear_pool))) {
        ncont_stack_destroy(stack);
        return;
    }
    while (pool->count == POOL_SLOTS || pool->span + span > POOL_ADDRESS_SPACE)
        ncont_stack_destroy(pool_take(pool, 0));
    struct pool_slot slot = {stack, pool->untrimmed + span <= POOL_UNTRIMMED ? span : 0};
    if (!slot.untrimmed)
        ncont__stack_trim(&stack->memory, POOL_TRIMMED_TO);
    stack->name[0] = '\0';
    pool->slots[pool->count++] = slot;
    pool->span += span;
    pool->untrimmed += slot.untrimmed;
}
