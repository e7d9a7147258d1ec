// Each task has its own C++ exception state, on whichever thread.
#include "tasks.h"

#include <exception>

namespace {

ncont_sched *sched;

void move_or_yield(bool moves) {
    if (moves)
        test_change_thread(sched);
    else
        CHECK_OK(ncont_task_yield());
}

struct waits_while_unwinding {
    bool moves;
    ~waits_while_unwinding() {
        move_or_yield(moves);
        CHECK_EQ(std::uncaught_exceptions(), 1);
    }
};

// A null argument makes it change threads at each wait.
void *throw_wait_and_rethrow(void *arg) {
    auto own = reinterpret_cast<intptr_t>(arg);
    for (int round = 0; round < (own ? 20 : 2); round++) {
        CHECK(!std::current_exception() && std::uncaught_exceptions() == 0);
        try {
            try {
                waits_while_unwinding local{!own};
                throw static_cast<intptr_t>(own);
            } catch (intptr_t) {
                move_or_yield(!own);
                throw;
            }
        } catch (intptr_t caught) {
            CHECK_EQ(caught, own);
        }
    }
    return nullptr;
}

} // namespace

TEST(tasks_that_wait_in_handlers_each_rethrow_their_own) {
    sched = start_sched(2);
    join(spawn(sched, throw_wait_and_rethrow, nullptr));
    for (intptr_t i = 1; i <= 6; i++)
        ncont_task_detach(spawn(sched, throw_wait_and_rethrow, as_result(i)));
    CHECK_OK(ncont_sched_wait(sched, FOREVER));
    ncont_sched_destroy(sched);
}
