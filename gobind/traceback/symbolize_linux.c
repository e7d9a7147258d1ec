//go:build amd64 || arm64

/* libbacktrace takes its memory from mmap, so this works even when malloc has crashed. */
#include "traceback.h"

#include <stddef.h>

/* Its header lies in gcc's own folder, where clang finds the library but does not look for that. */
struct backtrace_state;
typedef void error_report(void *self, const char *message, int number);
typedef int line_report(void *self, uintptr_t address, const char *file, int line,
                        const char *function);
typedef void function_report(void *self, uintptr_t address, const char *name, uintptr_t entry,
                             uintptr_t size);
struct backtrace_state *backtrace_create_state(const char *program, int is_threaded, error_report *,
                                               void *self);
int backtrace_pcinfo(struct backtrace_state *, uintptr_t address, line_report *, error_report *,
                     void *self);
int backtrace_syminfo(struct backtrace_state *, uintptr_t address, function_report *,
                      error_report *, void *self);

static struct backtrace_state *debug_info;

/* What cannot be read stays unnamed. */
static void ignore_error(void *unused, const char *message, int number) {
    (void)unused, (void)message, (void)number;
}

void ncont_traceback_init(void) {
    debug_info = backtrace_create_state(NULL, 1, ignore_error, NULL);
}

struct lookup {
    struct symbol *symbol;
    uintptr_t level;
};

/* Called for each function that is inlined at the address, innermost first. */
static int note_line(void *self, uintptr_t address, const char *file, int line,
                     const char *function) {
    struct lookup *lookup = self;
    struct symbol *symbol = lookup->symbol;
    (void)address;
    if (lookup->level == symbol->inline_level) {
        symbol->file = file;
        symbol->line = (uintptr_t)line;
        symbol->function = function;
    }
    symbol->more = lookup->level++ > symbol->inline_level;
    return (int)symbol->more;
}

static void note_function(void *self, uintptr_t address, const char *name, uintptr_t entry,
                          uintptr_t size) {
    struct symbol *symbol = self;
    (void)address, (void)size;
    symbol->entry = entry;
    if (!symbol->function)
        symbol->function = name;
}

void ncont_traceback_symbolize(struct symbol *symbol) {
    *symbol = (struct symbol){.address = symbol->address,
                              .inline_level = symbol->more ? symbol->inline_level + 1 : 0};
    if (!symbol->address || !debug_info)
        return;
    backtrace_pcinfo(debug_info, symbol->address, note_line, ignore_error,
                     &(struct lookup){.symbol = symbol});
    backtrace_syminfo(debug_info, symbol->address, note_function, ignore_error, symbol);
}
