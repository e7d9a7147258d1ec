#include "api.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define MAX_TRANSFER (64 * NCONT_MIB)

/* A virus scanner or an indexer may hold a new file open for a moment, which blocks a rename. */
#define RENAME_TRIES 8

/* A fixed name, so that crashes leave one stray file at most. */
static const wchar_t temporary_suffix[] = L".ncont-tmp";

static ncont_status file_error(const char *verb, const char *name, DWORD error) {
    return NCONT_ERROR(NCONT_EIO, "cannot %s %s: %s", verb, name, ncont__error_text(error).text);
}

static ncont_status not_regular(const char *verb, const char *name) {
    return NCONT_ERROR(NCONT_EIO, "cannot %s %s: it is not a regular file", verb, name);
}

/* name and then suffix, in a block that the caller frees. */
static ncont_status widen(wchar_t **wide, const char *verb, const char *name,
                          const wchar_t *suffix) {
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name, -1, NULL, 0);
    if (!length)
        return NCONT_ERROR(NCONT_EIO, "cannot %s %s: its name is not UTF-8", verb, name);
    size_t suffix_length = wcslen(suffix);
    *wide = malloc(((size_t)length + suffix_length) * sizeof **wide);
    if (!*wide)
        return NCONT_ERROR(NCONT_ENOMEM, "no memory to %s %s", verb, name);
    MultiByteToWideChar(CP_UTF8, 0, name, -1, *wide, length);
    memcpy(*wide + length - 1, suffix, (suffix_length + 1) * sizeof *suffix);
    return NCONT_OK;
}

/* Opens folders too, so that they can be named as such. */
static HANDLE open_existing(const wchar_t *name, DWORD access) {
    return CreateFileW(name, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                       OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

static bool is_regular(HANDLE file, uint64_t *size) {
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &about))
        return false;
    *size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow;
    return !(about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
}

static bool is_replaceable(const wchar_t *name) {
    HANDLE file = open_existing(name, FILE_READ_ATTRIBUTES);
    if (file == INVALID_HANDLE_VALUE)
        return true;
    uint64_t size;
    bool regular = is_regular(file, &size);
    CloseHandle(file);
    return regular;
}

static bool write_all(HANDLE file, const char *data, size_t size) {
    for (DWORD written; size; data += written, size -= written)
        if (!WriteFile(file, data, (DWORD)ncont__min(size, MAX_TRANSFER), &written, NULL))
            return false;
    return true;
}

/* These two return 0 or an error code. */
static DWORD write_durably(const wchar_t *name, const void *data, size_t size) {
    HANDLE file = CreateFileW(name, GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError();
    DWORD error = write_all(file, data, size) && FlushFileBuffers(file) ? 0 : GetLastError();
    CloseHandle(file);
    return error;
}

static DWORD rename_durably(const wchar_t *from, const wchar_t *to) {
    for (int tries = 1;; tries++) {
        if (MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
            return 0;
        DWORD error = GetLastError();
        if (tries == RENAME_TRIES ||
            (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION))
            return error;
        Sleep(1U << tries);
    }
}

static ncont_status replace_through(const wchar_t *temporary, const wchar_t *target,
                                    const char *name, const void *data, size_t size) {
    if (!is_replaceable(target))
        return not_regular("write", name);
    DWORD error = write_durably(temporary, data, size);
    if (!error)
        error = rename_durably(temporary, target);
    if (!error)
        return NCONT_OK;
    DeleteFileW(temporary);
    return file_error("write", name, error);
}

ncont_status ncont__file_replace(const char *name, const void *data, size_t size) {
    wchar_t *target = NULL, *temporary = NULL;
    ncont_status status = widen(&target, "write", name, L"");
    if (status == NCONT_OK)
        status = widen(&temporary, "write", name, temporary_suffix);
    if (status == NCONT_OK)
        status = replace_through(temporary, target, name, data, size);
    free(temporary);
    free(target);
    return status;
}

static ncont_status read_open_file(HANDLE file, const char *name, size_t limit,
                                   unsigned char **data, size_t *size) {
    uint64_t file_size;
    if (!is_regular(file, &file_size))
        return not_regular("read", name);
    size_t wanted = file_size < limit ? (size_t)file_size : limit;
    *data = malloc(ncont__max(wanted, 1));
    if (!*data)
        return NCONT_ERROR(NCONT_ENOMEM, "no memory to read %s", name);
    DWORD got = 1;
    for (*size = 0; *size < wanted && got; *size += got)
        if (!ReadFile(file, *data + *size, (DWORD)ncont__min(wanted - *size, MAX_TRANSFER), &got,
                      NULL)) {
            ncont_status status = file_error("read", name, GetLastError());
            free(*data);
            return status;
        }
    return NCONT_OK;
}

ncont_status ncont__file_read(const char *name, size_t limit, unsigned char **data, size_t *size) {
    wchar_t *wide;
    ncont_status status = widen(&wide, "read", name, L"");
    if (status != NCONT_OK)
        return status;
    HANDLE file = open_existing(wide, GENERIC_READ);
    if (file == INVALID_HANDLE_VALUE) {
        status = file_error("read", name, GetLastError());
    } else {
        status = read_open_file(file, name, limit, data, size);
        CloseHandle(file);
    }
    free(wide);
    return status;
}
