/* A running thread's call stack, taken while it is suspended. Nothing meanwhile may need a lock
   that the thread could hold. */
#include "../base/os_sched.h"
#include "api.h"

#include <stdio.h>

/* All zero if there is none. */
static MEMORY_BASIC_INFORMATION region_at(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region = {0};
    VirtualQuery((void *)address, &region, sizeof region);
    return region;
}

/* Where the readable memory above a stack pointer ends. */
static uintptr_t end_of_stack(uintptr_t pointer) {
    MEMORY_BASIC_INFORMATION region = region_at(pointer);
    bool is_readable = region.State == MEM_COMMIT && region.Protect == PAGE_READWRITE;
    return is_readable ? (uintptr_t)region.BaseAddress + region.RegionSize : 0;
}

#ifdef _WIN64

/* The tables of functions have a lock, which only ntdll's code holds. */
static size_t walk_sampled(CONTEXT *context, const void *ntdll, uintptr_t *frames, size_t limit) {
    uintptr_t end = end_of_stack(context->Rsp);
    size_t count = 0;
    frames[count++] = context->Rip;
    if (region_at(context->Rip).AllocationBase == ntdll)
        return count;
    while (count < limit && context->Rsp + sizeof(uintptr_t) <= end) {
        DWORD64 base, frame, below = context->Rsp;
        void *handler_data;
        RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(context->Rip, &base, NULL);
        if (function) {
            RtlVirtualUnwind(0, base, context->Rip, function, context, &handler_data, &frame, NULL);
        } else if (count == 1) { /* a leaf */
            context->Rip = *(const DWORD64 *)context->Rsp;
            context->Rsp += sizeof(DWORD64);
        }
        if (context->Rsp <= below || region_at(context->Rip).Type != MEM_IMAGE)
            break;
        frames[count++] = context->Rip;
    }
    return count;
}

#else

/* By frame pointers, as far as there are any. */
static size_t walk_sampled(CONTEXT *context, const void *ntdll, uintptr_t *frames, size_t limit) {
    (void)ntdll;
    uintptr_t low = context->Esp, end = end_of_stack(low), link = context->Ebp;
    size_t count = 0;
    frames[count++] = context->Eip;
    while (count < limit && link >= low && link < end && end - link >= 8 && link % 4 == 0) {
        const uintptr_t *record = (const uintptr_t *)link;
        if (region_at(record[1]).Type != MEM_IMAGE)
            break;
        frames[count++] = record[1];
        low = link + 8;
        link = record[0];
    }
    return count;
}

#endif

size_t ncont__sample_thread(const struct os_thread *thread, uintptr_t *frames, size_t limit) {
    const void *ntdll = GetModuleHandleW(L"ntdll.dll");
    /* NOLINTNEXTLINE(misc-redundant-expression): both flags include the processor's bit */
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER};
    if (SuspendThread(thread->handle) == (DWORD)-1)
        return 0;
    size_t count = GetThreadContext(thread->handle, &context)
                       ? walk_sampled(&context, ntdll, frames, limit)
                       : 0;
    ResumeThread(thread->handle);
    return count;
}

void ncont__describe_code(uintptr_t address, char *text, size_t size) {
    char name[MAX_PATH];
    HMODULE module = region_at(address).AllocationBase;
    if (module && GetModuleFileNameA(module, name, sizeof name))
        snprintf(text, size, "%s+0x%zx", name, (size_t)(address - (uintptr_t)module));
    else
        snprintf(text, size, "0x%zx", (size_t)address);
}
