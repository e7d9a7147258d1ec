/* Whose frames lie above a fault. The unwinder gives their addresses, and the dynamic linker says
   which of those are the system's. */
#include "fault.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#define MAX_SYSTEM_RANGES 32

/* allocator.S */
NCONT_HIDDEN uintptr_t ncont__allocator_address(void);

/* divert.S */
NCONT_HIDDEN extern const char ncont__diverted_return[];

/* Every sanitizer has this, and keeps a frame for each call of its allocator. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak)) void __sanitizer_print_stack_trace(void);

static struct code_range system_code[MAX_SYSTEM_RANGES];
static size_t system_range_count;

/* As in a static program. Its frames then look like the user's. */
static bool allocator_is_in_program;

static bool is_system_module(const char *path) {
    static const char *const prefixes[] = {
        "libc.so",  "libc-",     "ld-",    "ld.so",      "libpthread", "libdl.so", "libdl-",
        "libgcc_s", "libstdc++", "libc++", "linux-vdso", "linux-gate", "vgpreload"};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int note_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    uintptr_t allocator = ncont__allocator_address();
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        struct code_range range = {module->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        bool allocates = ncont__range_holds(range, allocator);
        if (allocates && !module->dlpi_name[0])
            allocator_is_in_program = true;
        else if ((allocates || is_system_module(module->dlpi_name)) &&
                 system_range_count < MAX_SYSTEM_RANGES)
            system_code[system_range_count++] = range;
    }
    return 0;
}

static _Unwind_Reason_Code stop_at_once(struct _Unwind_Context *frame, void *unused) {
    (void)frame, (void)unused;
    return _URC_END_OF_STACK;
}

static void find_system_code(void) {
    dl_iterate_phdr(note_module, NULL);
    _Unwind_Backtrace(stop_at_once, NULL); /* its first call takes a lock */
}

void ncont__frames_prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_system_code);
}

static bool is_in_system_module(uintptr_t pc) {
    for (size_t i = 0; i < system_range_count; i++)
        if (ncont__range_holds(system_code[i], pc))
            return true;
    return false;
}

bool ncont__may_be_system_code(uintptr_t pc) {
    return allocator_is_in_program || is_in_system_module(pc);
}

static bool is_system_frame(struct _Unwind_Context *frame, uintptr_t pc) {
    if (is_in_system_module(pc))
        return true;
    if (!allocator_is_in_program)
        return false;
    uintptr_t function = _Unwind_GetRegionStart(frame);
    return function == (uintptr_t)malloc || function == (uintptr_t)calloc ||
           function == (uintptr_t)realloc || function == (uintptr_t)free;
}

struct frame_walk {
    const struct fault *fault;
    uintptr_t boundary;
    struct code_range go_code;
    bool has_begun; /* the handler's own frames are behind */
    bool callee_is_system;
    struct fault_frames found;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *self) {
    struct frame_walk *walk = self;
    struct fault_frames *found = &walk->found;
    int was_interrupted = 0;
    uintptr_t pc = _Unwind_GetIPInfo(frame, &was_interrupted);
    uintptr_t sp = _Unwind_GetCFA(frame); /* that of its callee */
    if (!walk->has_begun) {
        if (pc != (uintptr_t)FAULT_PC(walk->fault))
            return _URC_NO_REASON;
        walk->has_begun = true;
        sp = (uintptr_t)FAULT_SP(walk->fault);
    } else if (sp > walk->boundary) {
        found->obstacle = NULL;
        return _URC_END_OF_STACK;
    } else if (was_interrupted) {
        found->obstacle = "it struck inside a signal handler";
        return _URC_END_OF_STACK;
    }
    if (walk->callee_is_system) {
        found->system_low = found->top;
        found->system_high = (char *)sp;
        found->system_return = pc;
    }
    found->top = (char *)sp;
    if (pc == (uintptr_t)ncont__diverted_return || ncont__range_holds(walk->go_code, pc)) {
        found->obstacle = NULL;
        return _URC_END_OF_STACK;
    }
    walk->callee_is_system = is_system_frame(frame, pc);
    found->in_system |= walk->callee_is_system;
    return _URC_NO_REASON;
}

struct fault_frames ncont__fault_frames(struct fault *fault, const char *boundary,
                                        struct code_range go_code) {
    if (fault->lost_a_signal)
        return (struct fault_frames){.obstacle = "a signal found no room on it, and is lost"};
    if (ncont__range_holds(go_code, (uintptr_t)FAULT_PC(fault)))
        return (struct fault_frames){.obstacle = "it struck in Go's own code"};
    if (allocator_is_in_program && !__sanitizer_print_stack_trace)
        return (struct fault_frames){.obstacle = "malloc is linked into the program"};
    struct frame_walk walk = {.fault = fault, .boundary = (uintptr_t)boundary, .go_code = go_code};
    walk.found.obstacle = "a frame has no unwind tables";
    _Unwind_Backtrace(visit_frame, &walk);
    return walk.found;
}

void ncont__frames_forget(const char *boundary) {
    (void)boundary; /* the unwinder keeps no list of them */
}

#ifdef FAULT_LINK
/* The return address is somewhere in the frame, or still in its register. One that is signed is not
   found. */
bool ncont__fault_divert(struct fault *fault, const struct fault_frames *frames) {
    bool is_innermost = frames->system_low == (char *)(uintptr_t)FAULT_SP(fault);
    bool found = is_innermost && FAULT_LINK(fault) == frames->system_return;
    if (found)
        FAULT_SET(FAULT_LINK(fault), ncont__diverted_return);
    for (uintptr_t *word = (uintptr_t *)frames->system_low; (char *)word < frames->system_high;
         word++)
        if (*word == frames->system_return) {
            *word = (uintptr_t)ncont__diverted_return;
            found = true;
        }
    return found;
}
#else
bool ncont__fault_divert(struct fault *fault, const struct fault_frames *frames) {
    (void)fault;
    return ncont__divert_slot(frames, (uintptr_t)ncont__diverted_return);
}
#endif
