#define _XOPEN_SOURCE 700
#ifndef _WIN32 /* MinGW's nftw has only the narrow struct stat */
#define _FILE_OFFSET_BITS 64
#endif

#include "walk.h"

#include <ncont/coro.h>

#include <errno.h>
#include <ftw.h>

enum {
    OPEN_FOLDERS = 16
};

/* If the loop has been left, the result makes nftw close its folders and return. */
static int visit(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)place;
    return kind == FTW_F && ncont_coro_yield(&(struct file){path, status->st_size});
}

void *yield_files(void *folder) {
    return (void *)(intptr_t)(nftw(folder, visit, OPEN_FOLDERS, FTW_PHYS) < 0 ? errno : 0);
}
