/* fast_visit.h has the contracts. All three come to one call instruction, so that the return
   address in an image is the one that the return predictor expects. */

/* The CFA is **base + FRAME_SIZE. */
.macro CFI_VISIT_BASE_IN breg
    .cfi_escape DW_CFA_def_cfa_expression, 6, \breg, VISIT_BASE_FROM, DW_OP_deref, DW_OP_deref, DW_OP_plus_uconst, FRAME_SIZE
    CFI_FRAME_REGISTERS
.endm

/* rdi: base, rdx: the argument; the function to call under the base is in rax.

       caller's stack
       frame            <- *base->from */
.macro VISIT
    PUSH_FRAME
    mov VISIT_BASE_FROM(%rdi), %r8
    mov %rsp, (%r8)
    jmp ncont__fast_visit_bottom
.endm

FUNCTION ncont__fast_visit_start
    mov %rsi, %rax
    VISIT
END ncont__fast_visit_start

FUNCTION ncont__fast_visit_fill
    lea ncont__fast_visit_refill(%rip), %rax
    VISIT
END ncont__fast_visit_fill

FUNCTION ncont__fast_visit_copy
    lea ncont__fast_visit_recopy(%rip), %rax
    VISIT
END ncont__fast_visit_copy

/* The outermost frame, marked for gdb as ncont__arch_stack_bottom is.

       outcome
       from             <- base, and rsp at the call
       return address */
FUNCTION ncont__fast_visit_bottom
    .cfi_signal_frame
    CFI_STOP_EXCEPTIONS
    CFI_VISIT_BASE_IN DW_OP_breg_rdi
    mov %rdi, %rsp
    CFI_VISIT_BASE_IN DW_OP_breg_rsp
    mov %rdx, %rdi
    xor %ebp, %ebp
    call *%rax
    mov VISIT_BASE_OUTCOME(%rsp), %rcx
    mov %rax, VISIT_OUTCOME_VALUE(%rcx)
    movb $1, VISIT_OUTCOME_HAS_RETURNED(%rcx)
    mov VISIT_BASE_FROM(%rsp), %rcx
    mov (%rcx), %rsp
    POP_FRAME
    ret
END ncont__fast_visit_bottom

/* rdi: value, rsi: frame, rcx: the image's top. The frame itself is read from the image.

       base             <- r8
       dead, until the loop has written it
                        <- rsp
       frame, in the red zone, into which the last block may reach */
FUNCTION ncont__fast_visit_recopy
    lea 8(%rsp), %r8
    CFI_VISIT_BASE_IN DW_OP_breg_r8
    lea FRAME_SIZE(%rsi), %rsp
    sub %r8, %rcx
    mov %r8, %rdx
    mov %rdi, %rax
1:  sub $32, %rdx
    movups 16(%rdx, %rcx), %xmm0
    movups (%rdx, %rcx), %xmm1
    movaps %xmm0, 16(%rdx)
    movaps %xmm1, (%rdx)
    cmp %rsp, %rdx
    ja 1b
    add %rcx, %rsi
    mov (%rsi), %r15
    mov 8(%rsi), %r14
    mov 16(%rsi), %r13
    mov 24(%rsi), %r12
    mov 32(%rsi), %rbx
    mov 40(%rsi), %rbp
    jmp *48(%rsi)
END ncont__fast_visit_recopy

/* rdi: arg, rsi: frame, rcx: fill

       base             <- rbx
       dead, until fill has written it
       frame
       padding          <- rsp, at the call of fill */
FUNCTION ncont__fast_visit_refill
    lea 8(%rsp), %rbx
    CFI_VISIT_BASE_IN DW_OP_breg_rbx
    lea -8(%rsi), %rsp
    call *%rcx
    add $8, %rsp
    POP_FRAME
    RETURN_BY_JUMP
END ncont__fast_visit_refill
