#include "cookies.h"

#include "api.h"

#if defined(NCONT_NO_STACK_COOKIES)

bool ncont__binds_stack_cookies(void) {
    return false;
}

#elif defined(_MSC_VER) ||                                                                         \
    (defined(__clang__) && (defined(__SSP__) || defined(__SSP_STRONG__) || defined(__SSP_ALL__)))

bool ncont__binds_stack_cookies(void) {
    return true;
}

#else

/* A program that was linked with Microsoft's runtime tells the loader where its cookie is. */
bool ncont__binds_stack_cookies(void) {
    const char *program = (const char *)GetModuleHandleW(NULL);
    const IMAGE_NT_HEADERS *headers =
        (const IMAGE_NT_HEADERS *)(program + ((const IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD at =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_LOAD_CONFIG].VirtualAddress;
    const IMAGE_LOAD_CONFIG_DIRECTORY *config = (const IMAGE_LOAD_CONFIG_DIRECTORY *)(program + at);
    return at && config->Size > offsetof(IMAGE_LOAD_CONFIG_DIRECTORY, SecurityCookie) &&
           config->SecurityCookie;
}

#endif
