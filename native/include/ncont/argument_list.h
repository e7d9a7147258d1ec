/* Part of <call_in_stack.h>: takes the list `fn, args...` apart. Not for direct use. */
#ifndef NCONT_ARGUMENT_LIST_H
#define NCONT_ARGUMENT_LIST_H

#define NCONT_PASTE_(a, b) NCONT_PASTE_NOW_(a, b)
#define NCONT_PASTE_NOW_(a, b) a##b

/* The list pushes the candidates that follow it to the right, so its length picks one. */
#define NCONT_PICK_(fn, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16,     \
                    a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31,     \
                    a32, a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46,     \
                    a47, a48, picked, ...)                                                         \
    picked

/* fn */
#define NCONT_FUNCTION_(...) NCONT_FIRST_(__VA_ARGS__, ~)
#define NCONT_FIRST_(first, ...) first

/* (args...) */
#define NCONT_ARGUMENTS_(...)                                                                      \
    NCONT_PASTE_(NCONT_ARGUMENTS_,                                                                 \
                 NCONT_PICK_(__VA_ARGS__, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME,    \
                             SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME,     \
                             SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME,     \
                             SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME, SOME,     \
                             SOME, SOME, SOME, SOME, SOME, SOME, NONE, ~))                         \
    (__VA_ARGS__)
#define NCONT_ARGUMENTS_NONE(fn) ()
#define NCONT_ARGUMENTS_SOME(fn, ...) (__VA_ARGS__)

/* f(x, a) for each a of args */
#define NCONT_EACH_(f, x, ...)                                                                     \
    NCONT_PASTE_(NCONT_EACH_,                                                                      \
                 NCONT_PICK_(__VA_ARGS__, OVER, OVER, OVER, OVER, OVER, OVER, OVER, OVER, OVER,    \
                             OVER, OVER, OVER, OVER, OVER, OVER, OVER, 32, 31, 30, 29, 28, 27, 26, \
                             25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, \
                             7, 6, 5, 4, 3, 2, 1, 0, ~))                                           \
    (f, x, __VA_ARGS__)
#define NCONT_EACH_0(f, x, fn)
#define NCONT_EACH_1(f, x, fn, a) f(x, a)
#define NCONT_EACH_2(f, x, fn, a, ...) f(x, a) NCONT_EACH_1(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_3(f, x, fn, a, ...) f(x, a) NCONT_EACH_2(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_4(f, x, fn, a, ...) f(x, a) NCONT_EACH_3(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_5(f, x, fn, a, ...) f(x, a) NCONT_EACH_4(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_6(f, x, fn, a, ...) f(x, a) NCONT_EACH_5(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_7(f, x, fn, a, ...) f(x, a) NCONT_EACH_6(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_8(f, x, fn, a, ...) f(x, a) NCONT_EACH_7(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_9(f, x, fn, a, ...) f(x, a) NCONT_EACH_8(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_10(f, x, fn, a, ...) f(x, a) NCONT_EACH_9(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_11(f, x, fn, a, ...) f(x, a) NCONT_EACH_10(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_12(f, x, fn, a, ...) f(x, a) NCONT_EACH_11(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_13(f, x, fn, a, ...) f(x, a) NCONT_EACH_12(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_14(f, x, fn, a, ...) f(x, a) NCONT_EACH_13(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_15(f, x, fn, a, ...) f(x, a) NCONT_EACH_14(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_16(f, x, fn, a, ...) f(x, a) NCONT_EACH_15(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_17(f, x, fn, a, ...) f(x, a) NCONT_EACH_16(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_18(f, x, fn, a, ...) f(x, a) NCONT_EACH_17(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_19(f, x, fn, a, ...) f(x, a) NCONT_EACH_18(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_20(f, x, fn, a, ...) f(x, a) NCONT_EACH_19(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_21(f, x, fn, a, ...) f(x, a) NCONT_EACH_20(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_22(f, x, fn, a, ...) f(x, a) NCONT_EACH_21(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_23(f, x, fn, a, ...) f(x, a) NCONT_EACH_22(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_24(f, x, fn, a, ...) f(x, a) NCONT_EACH_23(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_25(f, x, fn, a, ...) f(x, a) NCONT_EACH_24(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_26(f, x, fn, a, ...) f(x, a) NCONT_EACH_25(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_27(f, x, fn, a, ...) f(x, a) NCONT_EACH_26(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_28(f, x, fn, a, ...) f(x, a) NCONT_EACH_27(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_29(f, x, fn, a, ...) f(x, a) NCONT_EACH_28(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_30(f, x, fn, a, ...) f(x, a) NCONT_EACH_29(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_31(f, x, fn, a, ...) f(x, a) NCONT_EACH_30(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_32(f, x, fn, a, ...) f(x, a) NCONT_EACH_31(f, x, fn, __VA_ARGS__)
#define NCONT_EACH_OVER(...) _Static_assert(0, "call_in_stack takes at most 32 arguments in C");

#endif
