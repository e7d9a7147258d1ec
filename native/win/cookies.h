/* Microsoft's stack cookies are mixed with the stack pointer, so a frame that holds one fails its
   check at any other address. clang does the same on Windows; gcc's cookies are plain values. */
#ifndef NCONT_WIN_COOKIES_H
#define NCONT_WIN_COOKIES_H

#include <stdbool.h>

/* Whether a body may have such cookies. How the library was compiled is only part of the answer. */
bool ncont__binds_stack_cookies(void);

#endif
