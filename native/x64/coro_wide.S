/* The entries for a stub that could not declare the registers of AVX-512. See coro_stub.S.

       as for any call of C
       how many bytes a mask register has
       k0 to k7
       zmm16 to zmm31   <- rsp */
#define SAVED_MASKS 1024
#define SAVED_MASK_BYTES (SAVED_MASKS + 64)
#define SAVED_WIDE_SIZE (SAVED_MASK_BYTES + 16)

.macro MOVE_ONE instruction, direction, register, offset
    .ifc \direction, save
    \instruction %\register, \offset(%rsp)
    .else
    \instruction \offset(%rsp), %\register
    .endif
.endm

.macro MOVE_MASKS instruction, direction
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    MOVE_ONE \instruction, \direction, k\n, (8+SAVED_MASKS+8*\n)
    .endr
.endm

/* Called with rsp at the saved registers. Changes no other. */
.macro WIDE_MOVER direction
FUNCTION ncont__coro_\direction\()_wide
    cmpl $2, 8 + SAVED_MASK_BYTES(%rsp)
    jb 2f
    .irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    MOVE_ONE vmovups, \direction, zmm\n, (8+64*(\n-16))
    .endr
    je 1f
    MOVE_MASKS kmovq, \direction
    ret
1:  MOVE_MASKS kmovw, \direction
2:  ret
END ncont__coro_\direction\()_wide
.endm

WIDE_MOVER save
WIDE_MOVER load

.macro WIDE_ENTRY name
PUBLIC_FUNCTION ncont_coro_\name\()_stub_i_
    OPEN_CALL_FROM_STUB
    sub $SAVED_WIDE_SIZE, %rsp
    mov ncont__avx512_mask_bytes(%rip), %eax
    mov %eax, SAVED_MASK_BYTES(%rsp)
    call ncont__coro_save_wide
    vzeroupper /* as a compiler does before a call */
    CALL_GENERAL_CASE \name
    call ncont__coro_load_wide
    CLOSE_CALL RED_ZONE
END ncont_coro_\name\()_stub_i_
.endm

WIDE_ENTRY resume
WIDE_ENTRY yield
WIDE_ENTRY transfer
