/* Windows has no fork, and no weak reference that reaches into a DLL. */
#include "../base/os_sched.h"

void *(*ncont__linked_exception_state(void))(void) {
    return NULL;
}

ncont_status ncont__call_after_fork(void (*run)(void)) {
    (void)run;
    return NCONT_OK;
}
