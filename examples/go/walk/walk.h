#ifndef WALK_H
#define WALK_H

#include <stdint.h>

struct file {
    const char *path;
    int64_t size;
};

/* Yields a struct file for each file under the folder. Returns zero, or an errno. */
void *yield_files(void *folder);

#endif
