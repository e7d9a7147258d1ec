/* The library's assembly as one file, to be built with ncont.c beside it. */
#ifdef __ELF__
    .section .note.GNU-stack, "", %progbits
#endif
