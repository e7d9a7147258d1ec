/* How a stack is entered and switched. The build picks one backend; asm is the default.

   Each defines struct backend_context, which says where suspended code goes on, and:

   void ncont__backend_enter(struct backend_context *from, struct backend_context *to,
                             struct stack_memory *stack,
                             struct backend_context *(*entry)(void *), void *arg);
   void ncont__backend_switch(struct backend_context *from, struct backend_context *to);

   context/context.h has their contracts. */
#ifndef NCONT_BASE_BACKEND_H
#define NCONT_BASE_BACKEND_H

#if defined(NCONT_BACKEND_UCONTEXT)
#include "../posix/ucontext_backend.h"
#elif defined(NCONT_BACKEND_FIBER)
#include "../win/fiber_backend.h"
#else
#include "asm_backend.h"
#endif

#endif
