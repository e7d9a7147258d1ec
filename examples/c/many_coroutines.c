/* 100,000 coroutines on stacks of 2 KiB. snprintf needs more than that, so they call it on one
   scratch stack that they share. A sanitizer needs larger stacks: many_coroutines [COUNT BYTES]. */
#include <call_in_stack.h>
#include <ncont/ncont.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    LINES_EACH = 3,
    LINE_SIZE = 40
};

static char scratch[128 * 1024];

/* Yields lines that lie on its own stack. A yield from the scratch stack would abort. */
static void *write_lines(void *first) {
    int number = *(const int *)first;
    char line[LINE_SIZE];
    for (int i = LINES_EACH; i > 0; i--) {
        call_in_stack_safe(scratch, sizeof scratch, snprintf, line, sizeof line, "%d: %.3f", number,
                           number * i / 8.0);
        ncont_coro_yield(line);
    }
    return NULL;
}

/* Gives each a turn until all have finished. */
static int take_turns(ncont_coro **coros, int count, char last[LINE_SIZE]) {
    int lines = 0;
    for (int turn = 0; turn <= LINES_EACH; turn++)
        for (int number = 0; number < count; number++) {
            void *line;
            if (ncont_coro_resume(coros[number], &number, &line) == NCONT_YIELDED) {
                snprintf(last, LINE_SIZE, "%s", (const char *)line);
                lines++;
            }
        }
    return lines;
}

static int run(ncont_coro **coros, int count, char *stacks, size_t stack_size) {
    for (int i = 0; i < count; i++) {
        ncont_coro_options options = {.stack_memory = stacks + (size_t)i * stack_size,
                                      .stack_size = stack_size};
        if (ncont_coro_create(&coros[i], write_lines, &options) != NCONT_OK) {
            fprintf(stderr, "%s\n", ncont_last_error());
            return 1;
        }
    }
    char last[LINE_SIZE] = "";
    int lines = take_turns(coros, count, last);
    printf("%d coroutines wrote %d lines; the last was %s\n", count, lines, last);
    return 0;
}

int main(int argc, char **argv) {
    long count = argc == 3 ? strtol(argv[1], NULL, 10) : 100000;
    long stack_size = argc == 3 ? strtol(argv[2], NULL, 10) : 2048;
    if ((argc != 1 && argc != 3) || count < 1 || count > 10000000 || stack_size < 2048) {
        fputs("usage: many_coroutines [COUNT BYTES], with up to 10000000 of 2048 or more\n",
              stderr);
        return 2;
    }
    ncont_coro **coros = calloc((size_t)count, sizeof(ncont_coro *));
    char *stacks = calloc((size_t)count, (size_t)stack_size);
    int status = 1;
    if (coros && stacks)
        status = run(coros, (int)count, stacks, (size_t)stack_size);
    else
        fputs("no memory for the stacks\n", stderr);
    for (long i = 0; coros && i < count; i++)
        ncont_coro_destroy(coros[i]);
    free(stacks);
    free(coros);
    return status;
}
