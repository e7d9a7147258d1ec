#include "api.h"

static SRWLOCK process_mutex = SRWLOCK_INIT;

void ncont__process_lock(void) {
    AcquireSRWLockExclusive(&process_mutex);
}

void ncont__process_unlock(void) {
    ReleaseSRWLockExclusive(&process_mutex);
}
