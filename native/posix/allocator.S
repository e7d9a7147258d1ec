/* uintptr_t ncont__allocator_address(void): an address in the code of whoever provides malloc.

       return address   <- the stack pointer, but on arm64

   C cannot ask. If it is not position-independent, the address of a function is that of a stub in
   the program. For the same reason this is posix_memalign's, which few programs take. */
FUNCTION ncont__allocator_address
#if defined(__x86_64__)
    mov posix_memalign@GOTPCREL(%rip), %rax
#elif defined(__i386__)
    call 1f
1:  .cfi_adjust_cfa_offset 4
    pop %eax
    .cfi_adjust_cfa_offset -4
2:  add $_GLOBAL_OFFSET_TABLE_ + (2b - 1b), %eax
    mov posix_memalign@GOT(%eax), %eax
#else
    adrp x0, :got:posix_memalign
    ldr x0, [x0, :got_lo12:posix_memalign]
#endif
    ret
END ncont__allocator_address
