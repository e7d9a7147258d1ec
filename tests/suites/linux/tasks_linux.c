/* Idle workers, forks, backtraces, and a lack of address space. */
#include "tasks.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unwind.h>

static ncont_sched *sched;
static ncont_task *sleeper;

static bool is_skipped_under_tools(const char *reason) {
    if (test_scale(0, 1))
        test_skip(reason);
    return test_scale(0, 1);
}

TEST(no_kind_of_task_installs_a_signal_handler) {
    struct sigaction before, after;
    CHECK_EQ(sigaction(SIGSEGV, NULL, &before), 0);
    sched = start_sched(1);
    for (int i = 0; i < 3; i++)
        join(spawn_with(sched, echo, NULL, &(ncont_task_options){.placement = placed(i)}));
    ncont_sched_destroy(sched);
    CHECK_EQ(sigaction(SIGSEGV, NULL, &after), 0);
    CHECK(after.sa_handler == before.sa_handler);
}

TEST(idle_workers_neither_spin_nor_keep_waking) {
    if (is_skipped_under_tools("tools and emulators have threads of their own"))
        return;
    sched = start_sched(4);
    for (int i = 0; i < 8; i++)
        ncont_task_detach(spawn(sched, sleep_forever, NULL));
    settle(sched);
    test_sleep_ms(30);
    struct rusage before, after;
    clock_t start = clock();
    getrusage(RUSAGE_SELF, &before);
    test_sleep_ms(150);
    getrusage(RUSAGE_SELF, &after);
    CHECK(clock() - start < CLOCKS_PER_SEC / 100);
    CHECK(after.ru_nvcsw - before.ru_nvcsw < 30);
    ncont_sched_destroy(sched);
}

static void check_in_child(void (*run)(void)) {
    char errors[4096];
    bool passed = test_run_child(&(struct test_case){.run = run}, errors, sizeof errors);
    fputs(errors, stderr);
    CHECK(passed);
}

static void use_inherited_scheduler(void) {
    CHECK(!ncont_task_self());
    CHECK_ERROR(ncont_task_spawn(NULL, sched, echo, NULL, NULL), NCONT_ESTATE, "fork");
    CHECK_ERROR(ncont_sched_wait(sched, FOREVER), NCONT_ESTATE, "fork");
    CHECK_ERROR(ncont_sched_synchronize(sched, FOREVER), NCONT_ESTATE, "fork");
    CHECK_ERROR(ncont_task_join(sleeper, NULL), NCONT_ESTATE, "fork");
    CHECK_ERROR(ncont_task_cancel(sleeper), NCONT_ESTATE, "fork");
    ncont_sched_destroy(sched);
    CHECK_OK(ncont_task_sleep(1000));
    CHECK(run_in_task(2, echo));
}

static void *fork_from_task(void *arg) {
    check_in_child(use_inherited_scheduler);
    return arg;
}

TEST(the_child_of_a_fork_refuses_an_inherited_scheduler_and_runs_a_new_one) {
    if (is_skipped_under_tools("emulators and sanitizers may fork with their own locks held"))
        return;
    sched = start_sched(2);
    sleeper = spawn(sched, sleep_forever, NULL);
    fork_from_task(NULL);
    join(spawn(sched, fork_from_task, NULL));
    ncont_sched_destroy(sched);
    CHECK_EQ(join(sleeper), NCONT_ECANCELED);
}

static void run_out_of_stacks(void) {
    sched = start_sched(1);
    settle(sched);
    CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}), 0);
    ncont_domain *domain = make_domain();
    ncont_task_options options = {.stack_size = 1 << 30, .domain = domain};
    CHECK_ERROR(ncont_task_join(spawn_with(sched, echo, NULL, &options), NULL), NCONT_ENOMEM,
                "never ran");
    options.placement = NCONT_TASK_OWN_THREAD;
    ncont_task_detach(spawn_with(sched, echo, NULL, &options));
    CHECK_ERROR(ncont_sched_wait(sched, FOREVER), NCONT_ENOMEM, "2 of the tasks never ran");
    CHECK_OK(ncont_sched_wait(sched, FOREVER));
    options.stack_size = 0;
    CHECK_EQ(join(spawn_with(sched, echo, as_result(3), &options)), 3);
    ncont_sched_destroy(sched);
}

TEST(a_task_with_no_stack_is_reported_and_frees_its_domain) {
    if (!is_skipped_under_tools("tools and emulators need the address space"))
        check_in_child(run_out_of_stacks);
}

static _Unwind_Reason_Code count_frame(struct _Unwind_Context *frame, void *count) {
    (void)frame;
    return ++*(int *)count < 100 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void *trace_on_both_threads(void *own_sched) {
    int first = 0, second = 0;
    _Unwind_Backtrace(count_frame, &first);
    test_change_thread(own_sched);
    _Unwind_Backtrace(count_frame, &second);
    CHECK(first == second && first >= 2 && first < 12);
    return NULL;
}

TEST(a_backtrace_ends_at_the_bottom_of_its_task) {
    run_in_task(2, trace_on_both_threads);
}
