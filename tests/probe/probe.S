/* probe_call for each ABI. Each version keeps this on the stack:

       return address
       the caller's preserved registers
       the probe
       arguments, or room for them, where the ABI asks for that */

#define WORD __SIZEOF_POINTER__
#define REGISTERS (4 * WORD)

#if defined(_WIN32) && defined(__i386__)
#define probe_call _probe_call
#endif

    .text
    .globl probe_call
#ifdef __ELF__
    .type probe_call, %function
#endif
    .p2align 4
probe_call:

#if defined(__aarch64__)

.macro MOVE_REGISTERS single, pair, base, at
    \pair x19, x20, [\base, #\at]
    \pair x21, x22, [\base, #\at + 16]
    \pair x23, x24, [\base, #\at + 32]
    \pair x25, x26, [\base, #\at + 48]
    \pair x27, x28, [\base, #\at + 64]
    \pair d8, d9, [\base, #\at + 80]
    \pair d10, d11, [\base, #\at + 96]
    \pair d12, d13, [\base, #\at + 112]
    \pair d14, d15, [\base, #\at + 128]
    \single x29, [\base, #\at + 144]
.endm

    hint #34 /* bti c */
    stp x0, x30, [sp, #-176]!
    MOVE_REGISTERS str, stp, sp, 16
    MOVE_REGISTERS ldr, ldp, x0, REGISTERS
    ldp x1, x2, [x0, #2 * WORD]
    ldp x9, x0, [x0]
    blr x9
    ldp x9, x30, [sp]
    MOVE_REGISTERS str, stp, x9, REGISTERS
    MOVE_REGISTERS ldr, ldp, sp, 16
    add sp, sp, #176
    ret

#else

#if defined(_WIN64)
#define PRESERVED rbx, rbp, rdi, rsi, r12, r13, r14, r15
#elif defined(__x86_64__)
#define PRESERVED rbx, rbp, r12, r13, r14, r15
#else
#define PRESERVED ebx, ebp, edi, esi
#endif

.macro MOVE instruction, loads, register, base, size
    .if \loads
    \instruction .Lat(\base), \register
    .else
    \instruction \register, .Lat(\base)
    .endif
    .set .Lat, .Lat + \size
.endm

.macro MOVE_REGISTERS loads, base, at
    .set .Lat, \at
    .irp register, PRESERVED
    MOVE mov, \loads, %\register, \base, WORD
    .endr
#ifdef _WIN64
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    MOVE movups, \loads, %xmm\number, \base, 16
    .endr
#endif
.endm

#define LOAD_REGISTERS MOVE_REGISTERS 1,
#define STORE_REGISTERS MOVE_REGISTERS 0,

#if defined(_WIN64)
    sub $264, %rsp
    mov %rcx, 32(%rsp)
    STORE_REGISTERS %rsp, 40
    LOAD_REGISTERS %rcx, REGISTERS
    mov (%rcx), %rax
    mov 24(%rcx), %r8
    mov 16(%rcx), %rdx
    mov 8(%rcx), %rcx
    call *%rax
    mov 32(%rsp), %rcx
    STORE_REGISTERS %rcx, REGISTERS
    LOAD_REGISTERS %rsp, 40
    add $264, %rsp
#elif defined(__x86_64__)
    sub $56, %rsp
    mov %rdi, (%rsp)
    STORE_REGISTERS %rsp, 8
    LOAD_REGISTERS %rdi, REGISTERS
    mov (%rdi), %rax
    mov 24(%rdi), %rdx
    mov 16(%rdi), %rsi
    mov 8(%rdi), %rdi
    call *%rax
    mov (%rsp), %rcx
    STORE_REGISTERS %rcx, REGISTERS
    LOAD_REGISTERS %rsp, 8
    add $56, %rsp
#else
    sub $16, %esp
    STORE_REGISTERS %esp, 0
    mov 20(%esp), %eax
    LOAD_REGISTERS %eax, REGISTERS
    push 12(%eax)
    push 8(%eax)
    push 4(%eax)
    call *(%eax)
    add $12, %esp
    mov 20(%esp), %ecx
    STORE_REGISTERS %ecx, REGISTERS
    LOAD_REGISTERS %esp, 0
    add $16, %esp
#endif
    ret

#endif

#ifdef __ELF__
    .size probe_call, . - probe_call
    .section .note.GNU-stack, "", %progbits
#endif
