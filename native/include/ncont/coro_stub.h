/* Part of <ncont/coro.h>: the inline switch of Linux x64. Not for direct use.

   A stub jumps into the library, which jumps back. With no call the processor's return predictor
   stays right, and the compiler saves only the registers that are live.

   So a stub must declare every register that the compiler may use, and gcc refuses the names of
   those that the function's target lacks. A target attribute can add some that no macro tells of:

   - AVX-512's. gcc writes %~ as "i" in a function that has AVX2, and there the stub goes to an
   entry that saves them. That tells nothing if the whole file has AVX2.
   - APX's, from gcc 14 and clang 18. Nothing tells of these.

   Where it cannot be known the switch is a plain call, unless NCONT_FAST_SWITCH promises that no
   function's target is wider than its file's. */
#ifndef NCONT_CORO_STUB_H
#define NCONT_CORO_STUB_H

#include "coro.h"

#if !defined(__x86_64__) || !defined(__ELF__) || !defined(__GNUC__) || !defined(__OPTIMIZE__) ||   \
    !defined(__SSE2__) || !defined(__MMX__) || defined(_SOFT_FLOAT) ||                             \
    defined(__clang_analyzer__) || defined(NCONT_PLAIN_SWITCH)
/* a plain call */
#elif defined(NCONT_FAST_SWITCH)
#define NCONT_STUB_ENTRY_ "stub_"
#elif !defined(__APX_F__) && (defined(__clang__) ? __clang_major__ >= 18 : __GNUC__ >= 14)
/* a plain call */
#elif defined(__clang__) || defined(__AVX512F__)
#define NCONT_STUB_ENTRY_ "stub_"
#elif !defined(__AVX2__)
#define NCONT_STUB_ENTRY_ "stub_%~_"
#endif

#ifdef NCONT_STUB_ENTRY_

#if defined(__clang__) || defined(__AVX512F__)
#define NCONT_AVX512_REGISTERS_                                                                    \
    , "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",    \
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",  \
        "k6", "k7"
#else
#define NCONT_AVX512_REGISTERS_
#endif

#ifdef __APX_F__
#define NCONT_APX_REGISTERS_                                                                       \
    , "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28",   \
        "r29", "r30", "r31"
#else
#define NCONT_APX_REGISTERS_
#endif

/* The entries are ncont_coro_resume_stub_, ncont_coro_yield_stub_ and ncont_coro_transfer_stub_.
   For gcc each has two more names:

       ncont_coro_resume_stub_f_, ncont_coro_yield_stub_f_, ncont_coro_transfer_stub_f_: the same
       ncont_coro_resume_stub_i_, ncont_coro_yield_stub_i_, ncont_coro_transfer_stub_i_: saving

   They take the address to go on at in rdx. They keep the red zone, and rbp and rbx, which a
   compiler may need for its frame. */
#define NCONT_STUB_(name, status, coro, value)                                                     \
    __asm__ volatile("{lea .Lncont%=(%%rip), %%rdx|lea rdx, [rip + .Lncont%=]}\n\t"                \
                     "{jmp *ncont_coro_" name NCONT_STUB_ENTRY_ "@GOTPCREL(%%rip)"                 \
                     "|jmp QWORD PTR [rip + ncont_coro_" name NCONT_STUB_ENTRY_ "@GOTPCREL]}\n"    \
                     ".Lncont%=:"                                                                  \
                     : "=a"(status), coro, "+S"(value)                                             \
                     :                                                                             \
                     : "memory", "cc", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13",       \
                       "r14", "r15", "st", "st(1)", "st(2)", "st(3)", "st(4)", "st(5)", "st(6)",   \
                       "st(7)", "mm0", "mm1", "mm2", "mm3", "mm4", "mm5", "mm6", "mm7", "xmm0",    \
                       "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",     \
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",                                \
                       "xmm15" NCONT_AVX512_REGISTERS_ NCONT_APX_REGISTERS_)

/* False, at the cost of no instruction. gcc takes a function that makes no call to leave the file's
   static variables alone, whatever its assembly clobbers. So each stub must have a call beside it.
 */
static inline __attribute__((always_inline)) bool ncont_coro_seems_to_call_(void) {
#ifdef __clang__
    return false;
#else
    __asm__ goto("" : : : : calls);
    return false;
calls:
    return true;
#endif
}

static inline ncont_status ncont_coro_resume_inline_(ncont_coro *coro, void *in, void **out) {
    ncont_status status;
    if (__builtin_expect(!coro || ncont_coro_seems_to_call_(), 0)) {
        status = ncont_coro_resume(NULL, NULL, NULL);
        in = NULL;
    } else {
        NCONT_STUB_("resume_", status, "+D"(coro), in);
    }
    if (out)
        *out = in;
    return status;
}

static inline void *ncont_coro_yield_inline_(void *out) {
    if (__builtin_expect(ncont_coro_seems_to_call_(), 0))
        return ncont_coro_yield(NULL);
    ncont_status status;
    ncont_coro *coro;
    NCONT_STUB_("yield_", status, "=D"(coro), out);
    return out;
}

static inline ncont_status ncont_coro_transfer_inline_(ncont_coro *to, void *in, void **out) {
    ncont_status status;
    if (__builtin_expect(!to || ncont_coro_seems_to_call_(), 0)) {
        status = ncont_coro_transfer(NULL, NULL, NULL);
        in = NULL;
    } else {
        NCONT_STUB_("transfer_", status, "+D"(to), in);
    }
    if (out)
        *out = in;
    return status;
}

#define ncont_coro_resume(...) ncont_coro_resume_inline_(__VA_ARGS__)
#define ncont_coro_yield(...) ncont_coro_yield_inline_(__VA_ARGS__)
#define ncont_coro_transfer(...) ncont_coro_transfer_inline_(__VA_ARGS__)

#endif

#endif
