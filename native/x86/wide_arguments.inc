/* Keeps vector arguments of 32 or 64 bytes across a call of C, for the trampolines of call_in_stack
   on x86 and x64. C clears their upper parts if it is compiled for AVX, or calls a sanitizer.

       64 bytes for each register    <- area

   `bytes` is the record's vector_bytes, which is not zero. `n` lists the argument registers. */
#define WIDE_ARGUMENT_SIZE 64

.macro SAVE_WIDE_ARGUMENTS bytes, area, n:vararg
    cmpb $32, \bytes
    je 7f
    .irp i, \n
    vmovups %zmm\i, WIDE_ARGUMENT_SIZE * \i(\area)
    .endr
    jmp 8f
7:  .irp i, \n
    vmovups %ymm\i, WIDE_ARGUMENT_SIZE * \i(\area)
    .endr
8:  vzeroupper
.endm

/* Changes the registers numbered `all` and `half`. The argument may have been a plain struct, and
   fn SSE code, which is slow until a vzeroupper. So one follows if it loses nothing. */
.macro LOAD_WIDE_ARGUMENTS bytes, area, all, half, n:vararg
    vpxor %xmm\all, %xmm\all, %xmm\all
    vpxor %xmm\half, %xmm\half, %xmm\half
    cmpb $32, \bytes
    je 7f
    .irp i, \n
    vmovups WIDE_ARGUMENT_SIZE * \i(\area), %zmm\i
    vpord %zmm\i, %zmm\all, %zmm\all
    .endr
    vextracti64x4 $1, %zmm\all, %ymm\half
    jmp 8f
7:  .irp i, \n
    vmovups WIDE_ARGUMENT_SIZE * \i(\area), %ymm\i
    vorps %ymm\i, %ymm\all, %ymm\all
    .endr
8:  vextractf128 $1, %ymm\all, %xmm\all
    vorps %ymm\half, %ymm\all, %ymm\all
    vptest %ymm\all, %ymm\all
    jnz 9f
    vzeroupper
9:
.endm
