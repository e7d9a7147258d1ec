/* Thread-local variables that MinGW does not emulate:

       static NCONT_THREAD_LOCAL int count;
       NCONT_THIS_THREAD(count)++; */
#ifndef NCONT_BASE_THREAD_LOCAL_H
#define NCONT_BASE_THREAD_LOCAL_H

#ifdef _WIN32
#include "../win/thread_block.h"
#define NCONT_INITIAL_EXEC
#else
/* For a variable that must be reached with no call into the dynamic linker, which would want
   kilobytes of stack. */
#define NCONT_INITIAL_EXEC __attribute__((tls_model("initial-exec")))
#endif

#ifndef NCONT_THREAD_LOCAL
#define NCONT_THREAD_LOCAL _Thread_local
#define NCONT_THIS_THREAD(variable) (variable)
#endif

#endif
