/* Built with -fsanitize=safe-stack: whatever would suspend or copy a stack must refuse, by name. */
#include <ncont/ncont.h>

#include <stdio.h>
#include <string.h>

static void body(void *unused) {
    (void)unused;
}

static void *identity(void *value) {
    return value;
}

static int is_accepted(const char *what, ncont_status status) {
    if (status == NCONT_ENOTSUP && strstr(ncont_last_error(), "-fsanitize=safe-stack"))
        return 0;
    printf("%s was not refused\n", what);
    return 1;
}

int main(void) {
    static char memory[65536];
    const ncont_coro_options on_memory = {.stack_memory = memory, .stack_size = sizeof memory};
    ncont_search *search;
    ncont_coro *coro;
    ncont_sched *sched;
    void *result;
    return is_accepted("a search", ncont_search_create(&search, body, NULL, NULL)) ||
           is_accepted("a reset", ncont_reset(identity, NULL, &result)) ||
           is_accepted("a coroutine", ncont_coro_create(&coro, identity, NULL)) ||
           is_accepted("one on own memory", ncont_coro_create(&coro, identity, &on_memory)) ||
           is_accepted("a scheduler", ncont_sched_create(&sched, NULL));
}
