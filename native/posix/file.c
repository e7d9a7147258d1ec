#include "../base/error.h"
#include "../base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_all(int file, const char *data, size_t size) {
    while (size) {
        ssize_t written = write(file, data, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            data += written;
            size -= (size_t)written;
        }
    }
    return true;
}

/* Makes a rename durable. Not every file system can, and the file is whole either way. */
static void sync_folder_of(char *name) {
    int folder = open(dirname(name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

/* Returns 0 or an errno value. */
static int write_durably(const char *name, const void *data, size_t size) {
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file < 0)
        return errno;
    int error = write_all(file, data, size) && fsync(file) == 0 ? 0 : errno;
    if (close(file) != 0 && !error)
        error = errno;
    return error;
}

ncont_status ncont__file_replace(const char *name, const void *data, size_t size) {
    struct stat existing;
    if (stat(name, &existing) == 0 && !S_ISREG(existing.st_mode))
        return NCONT_ERROR(NCONT_EIO, "cannot write %s: it is not a regular file", name);
    /* A fixed name, so that crashes leave one stray file at most. */
    char *temporary;
    if (asprintf(&temporary, "%s.ncont-tmp", name) < 0)
        return NCONT_ERROR(NCONT_ENOMEM, "no memory to write %s", name);
    int error = write_durably(temporary, data, size);
    if (!error && rename(temporary, name) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    else
        sync_folder_of(temporary);
    free(temporary);
    if (error)
        return NCONT_ERROR(NCONT_EIO, "cannot write %s: %s", name, strerror(error));
    return NCONT_OK;
}

static ncont_status read_open_file(FILE *file, const char *name, size_t limit, unsigned char **data,
                                   size_t *size) {
    struct stat about;
    if (fstat(fileno(file), &about) != 0 || !S_ISREG(about.st_mode))
        return NCONT_ERROR(NCONT_EIO, "cannot read %s: it is not a regular file", name);
    size_t wanted = (uint64_t)about.st_size < limit ? (size_t)about.st_size : limit;
    *data = malloc(ncont__max(wanted, 1));
    if (!*data)
        return NCONT_ERROR(NCONT_ENOMEM, "no memory to read %s", name);
    *size = fread(*data, 1, wanted, file);
    if (!ferror(file))
        return NCONT_OK;
    ncont__set_error("cannot read %s: %s", name, strerror(errno));
    free(*data);
    return NCONT_EIO;
}

ncont_status ncont__file_read(const char *name, size_t limit, unsigned char **data, size_t *size) {
    FILE *file = fopen(name, "rbe");
    if (!file)
        return NCONT_ERROR(NCONT_EIO, "cannot read %s: %s", name, strerror(errno));
    ncont_status status = read_open_file(file, name, limit, data, size);
    fclose(file);
    return status;
}
