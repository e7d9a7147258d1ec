#include "api.h"

#include <stdio.h>

struct error_text ncont__error_text(DWORD error) {
    struct error_text result;
    wchar_t wide[sizeof result.text / 3]; /* a UTF-16 unit takes at most three bytes */
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, error, 0, wide, sizeof wide / sizeof *wide, NULL);
    while (length && (wide[length - 1] == L' ' || wide[length - 1] == L'.'))
        wide[--length] = L'\0';
    if (!length ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, result.text, sizeof result.text, NULL, NULL))
        snprintf(result.text, sizeof result.text, "Windows error %lu", (unsigned long)error);
    return result;
}

#define GCC_THROW 0x20474343 /* libgcc's code for a C++ exception in search of a handler */
#define UNWINDING_FLAGS 0x6  /* EXCEPTION_UNWINDING and EXCEPTION_EXIT_UNWIND */

/* Does what the outermost frame of a thread does, so that crash reporters and std::terminate work
   on our stacks as they do on any other. */
EXCEPTION_DISPOSITION ncont__stop_exception(EXCEPTION_RECORD *exception, void *frame,
                                            CONTEXT *context, void *dispatcher) {
    (void)frame, (void)dispatcher;
    if (exception->ExceptionFlags & UNWINDING_FLAGS)
        return ExceptionContinueSearch;
    if (exception->ExceptionCode == GCC_THROW)
        return ExceptionContinueExecution; /* the throw returns, and calls std::terminate */
    LONG verdict = UnhandledExceptionFilter(&(EXCEPTION_POINTERS){exception, context});
    if (verdict == EXCEPTION_CONTINUE_EXECUTION)
        return ExceptionContinueExecution;
    if (!IsDebuggerPresent())
        TerminateProcess(GetCurrentProcess(), exception->ExceptionCode);
    return ExceptionContinueSearch; /* to the debugger's second chance */
}
