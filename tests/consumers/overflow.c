/* An outside program that recovers from an overflow. */
#include <ncont/ncont.h>

static volatile int goes_on = 1;

static void descend(void *unused) {
    volatile char frame[100] = {0};
    if (goes_on)
        descend(unused);
    frame[0]++;
}

int main(void) {
    ncont_stack *stack;
    return ncont_stack_create(&stack, 65536) != NCONT_OK ||
           ncont_stack_try(stack, descend, NULL) != NCONT_EOVERFLOW;
}
