#include "tasks.h"

#include <stdatomic.h>
#include <stdlib.h>

static ncont_sched *sched;
static ncont_domain *first, *second;
static atomic_int stage;
static int changes; /* the first's */

static void open_domains(int workers) {
    sched = start_sched(workers);
    first = make_domain();
    second = make_domain();
    stage = changes = 0;
}

static void close_domains(void) {
    CHECK_OK(ncont_sched_wait(sched, FOREVER));
    ncont_sched_destroy(sched);
    ncont_domain_release(first);
    ncont_domain_release(second);
}

static void change(void *unused) {
    (void)unused;
    CHECK(ncont_domain_is_held(first));
    changes++;
}

static void be_in_second_alone(void *unused) {
    CHECK(ncont_domain_is_held(second) && !ncont_domain_is_held(first));
    CHECK_OK(ncont_domain_call(first, change, unused));
    CHECK(ncont_domain_is_held(second));
}

/* A post that is queued behind the caller runs exactly when the domain is left. */
static void leave_in_each_way(void *unused) {
    CHECK_OK(ncont_domain_post(first, sched, change, NULL));
    CHECK_OK(ncont_domain_call(first, do_nothing, unused));
    CHECK_OK(ncont_domain_call_all(&first, 1, do_nothing, NULL, 0));
    CHECK_EQ(changes, 0);
    CHECK_OK(ncont_domain_call(second, be_in_second_alone, NULL));
    CHECK_EQ(changes, 2);
    for (int way = 0; way < 5; way++) {
        CHECK_OK(ncont_domain_post(first, sched, change, NULL));
        CHECK_OK(way == 0   ? ncont_task_yield()
                 : way == 1 ? ncont_task_sleep(NCONT_MILLISECOND)
                 : way == 2 ? ncont_task_offload(do_nothing, NULL)
                 : way == 3 ? ncont_sched_synchronize(sched, FOREVER)
                            : ncont_task_join(spawn_with(sched, echo, NULL,
                                                         &(ncont_task_options){.domain = first}),
                                              NULL));
        CHECK(ncont_domain_is_held(first));
        CHECK_EQ(changes, 3 + way);
    }
}

TEST(a_wait_or_a_call_elsewhere_leaves_the_domain_and_a_call_into_it_does_not) {
    for (int in_task = 0; in_task < 2; in_task++) {
        open_domains(1);
        CHECK_OK(in_task ? ncont_domain_post(first, sched, leave_in_each_way, NULL)
                         : ncont_domain_call(first, leave_in_each_way, NULL));
        CHECK(!ncont_domain_is_held(first));
        close_domains();
    }
}

static void *call_first(void *deadline) {
    return as_result(ncont_domain_call_until(first, change, NULL, deadline ? in_ms(2) : FOREVER));
}

static void hold_until_stage_two(void *unused) {
    (void)unused;
    stage = 1;
    SPIN_UNTIL(stage == 2);
}

static void hold_first(void *unused) {
    CHECK_OK(ncont_domain_call(first, hold_until_stage_two, unused));
}

static struct test_thread *have_first_held(void) {
    struct test_thread *holder = test_thread_start(hold_first, NULL);
    SPIN_UNTIL(stage == 1);
    return holder;
}

static void *call_both_in_vain(void *unused) {
    (void)unused;
    ncont_domain *both[] = {second, first};
    return as_result(ncont_domain_call_all(both, 2, change, NULL, in_ms(2)));
}

TEST(a_task_that_waits_for_a_domain_frees_its_worker_and_can_give_up) {
    open_domains(1);
    struct test_thread *holder = have_first_held();
    ncont_task *patient = spawn(sched, call_first, NULL), *doomed = spawn(sched, call_first, NULL);
    CHECK_EQ(join(spawn(sched, call_first, "soon")), NCONT_ETIMEDOUT);
    CHECK_EQ((intptr_t)call_first("soon"), NCONT_ETIMEDOUT);
    CHECK_EQ(join(spawn(sched, call_both_in_vain, NULL)), NCONT_ETIMEDOUT);
    CHECK_OK(ncont_domain_call_until(second, do_nothing, NULL, 0));
    CHECK_OK(ncont_task_cancel(doomed));
    CHECK_EQ(join(doomed), NCONT_ECANCELED);
    stage = 2;
    CHECK_OK(join(patient));
    test_thread_join(holder);
    CHECK_EQ(changes, 1);
    close_domains();
}

static void *sleep_in_first(void *deadline) {
    ncont_channel *silent = make_channel(0, 0);
    ncont_status status = ncont_channel_receive(silent, NULL, deadline ? in_ms(5) : FOREVER);
    change(NULL);
    ncont_channel_destroy(silent);
    return as_result(status);
}

TEST(the_way_back_ignores_cancellation_and_deadlines) {
    open_domains(1);
    ncont_task_options options = {.domain = first};
    ncont_task *cancelled = spawn_with(sched, sleep_in_first, NULL, &options);
    ncont_task *late = spawn_with(sched, sleep_in_first, "soon", &options);
    struct test_thread *holder = have_first_held();
    CHECK_OK(ncont_task_cancel(cancelled));
    CHECK_EQ(ncont_task_join_until(cancelled, NULL, in_ms(20)), NCONT_ETIMEDOUT);
    stage = 2;
    CHECK_EQ(join(cancelled), NCONT_ECANCELED);
    CHECK_EQ(join(late), NCONT_ETIMEDOUT);
    test_thread_join(holder);
    close_domains();
}

static void try_to_cross(void *channel) {
    ncont_domain *both[] = {first, second};
    CHECK_ERROR(ncont_domain_call(second, do_nothing, NULL), NCONT_ESTATE, "no-crossing");
    CHECK_EQ(ncont_domain_call_all(both, 2, do_nothing, NULL, FOREVER), NCONT_ESTATE);
    CHECK_EQ(ncont_task_yield(), NCONT_ESTATE);
    CHECK_EQ(ncont_task_sleep(1), NCONT_ESTATE);
    CHECK_EQ(ncont_task_offload(do_nothing, NULL), NCONT_ESTATE);
    CHECK_EQ(ncont_channel_send(channel, NULL, FOREVER), NCONT_ESTATE);
    CHECK_OK(ncont_channel_send(channel, NULL, NCONT_NO_WAIT));
    CHECK_OK(ncont_domain_post(first, sched, change, NULL));
    CHECK_OK(ncont_domain_call(first, change, NULL));
    CHECK_EQ(changes, 1);
}

static void enter_section(void *unused) {
    ncont_channel *channel = make_channel(0, 1);
    CHECK_OK(ncont_domain_no_crossing(try_to_cross, channel));
    CHECK_OK(ncont_domain_call(second, do_nothing, unused));
    CHECK_EQ(changes, 2);
    ncont_channel_destroy(channel);
}

TEST(a_no_crossing_section_refuses_all_that_would_leave) {
    open_domains(2);
    CHECK_ERROR(ncont_domain_no_crossing(do_nothing, NULL), NCONT_ESTATE, "in no domain");
    CHECK_OK(ncont_domain_post(first, sched, enter_section, NULL));
    close_domains();
}

static void expect_turn(void *turn) {
    CHECK_EQ(changes++, (intptr_t)turn);
}

static void meet_the_other(void *unused) {
    (void)unused;
    stage++;
    SPIN_UNTIL(stage == 2);
}

TEST(tasks_of_one_domain_run_in_turn_and_those_of_two_in_parallel) {
    open_domains(3);
    CHECK_OK(ncont_domain_post(first, sched, meet_the_other, NULL));
    for (intptr_t i = 0; i < test_scale(50000, 1000); i++)
        CHECK_OK(ncont_domain_post(first, sched, expect_turn, as_result(i)));
    CHECK_OK(ncont_domain_post(second, sched, meet_the_other, NULL));
    close_domains();
    CHECK_EQ(changes, test_scale(50000, 1000));
}

static void note_finalized(void *count) {
    ++*(int *)count;
}

static void release_first(void *finalized) {
    ncont_domain_release(first);
    CHECK_OK(ncont_task_yield());
    CHECK_EQ(*(int *)finalized, 0);
}

TEST(calls_in_flight_and_tasks_keep_a_released_domain) {
    sched = start_sched(1);
    for (int in_task = 0; in_task < 2; in_task++) {
        int finalized = 0;
        CHECK_OK(ncont_domain_create(
            &first, &(ncont_domain_options){.data = &finalized, .finalize = note_finalized}));
        ncont_domain_retain(first);
        ncont_domain_release(first);
        CHECK_OK(in_task ? ncont_domain_post(first, sched, release_first, &finalized)
                         : ncont_domain_call(first, release_first, &finalized));
        CHECK_OK(ncont_sched_wait(sched, FOREVER));
        CHECK_EQ(finalized, 1);
    }
    ncont_sched_destroy(sched);
}

static int live_texts;

static ncont_status copy_text(void *to, const void *from) {
    const char *text = *(char *const *)from;
    if (!strcmp(text, "bad"))
        return NCONT_EIO;
    char *copy = *(char **)to = malloc(strlen(text) + 1);
    CHECK(copy);
    memcpy(copy, text, strlen(text) + 1);
    live_texts++;
    return NCONT_OK;
}

static void destroy_text(void *text) {
    free(*(char **)text);
    live_texts--;
}

static const ncont_value_type text_type = {sizeof(char *), copy_text, destroy_text};

/* Scribbles on its argument, and answers with the domain's own text. */
static const void *look_up(void *data, void *argument) {
    CHECK(ncont_domain_is_held(first));
    char *text = *(char **)argument, letter = text[0];
    text[0] = '!';
    return letter == 'n' ? NULL : letter == 'e' ? argument : (char **)data + (letter == 'f');
}

static ncont_status ask(char *question, char **answer) {
    return ncont_domain_call_copying(first, look_up, &text_type, &question, &text_type, answer,
                                     FOREVER);
}

TEST(a_copying_call_shares_nothing_and_leaks_nothing) {
    char *own[] = {"secret", "bad"}, question[] = "what", *answer = NULL;
    CHECK_OK(ncont_domain_create(&first, &(ncont_domain_options){.data = own}));
    CHECK_ERROR(ask("bad", &answer), NCONT_EIO, "copy function failed");
    CHECK_ERROR(ask("fail", &answer), NCONT_EIO, "the function ran");
    CHECK_ERROR(ask("nothing", &answer), NCONT_ENOTFOUND, "the function ran");
    CHECK(!answer && !live_texts);
    CHECK_OK(ask(question, &answer));
    CHECK(answer != own[0] && !strcmp(answer, "secret") && !strcmp(question, "what"));
    destroy_text(&answer);
    CHECK_OK(ask("echo", &answer));
    CHECK(!strcmp(answer, "!cho"));
    destroy_text(&answer);
    CHECK_OK(ncont_domain_call_copying(first, look_up, &text_type, own, NULL, NULL, FOREVER));
    CHECK_EQ(live_texts, 0);
    CHECK_EQ(ask(question, NULL), NCONT_EINVAL);
    ncont_domain_release(first);
}

TEST(bad_lists_of_domains_are_refused) {
    ncont_domain *domains[NCONT_MAX_HELD_DOMAINS + 1] = {make_domain()};
    CHECK_ERROR(ncont_domain_call_all(domains, 0, do_nothing, NULL, 0), NCONT_EINVAL, "0 domains");
    CHECK_ERROR(ncont_domain_call_all(domains, 2, do_nothing, NULL, 0), NCONT_EINVAL, "is null");
    CHECK_ERROR(ncont_domain_call_all(domains, 17, do_nothing, NULL, 0), NCONT_ELIMIT, "1 to 16");
    ncont_domain_release(domains[0]);
}

#define ACCOUNTS 5

static struct account {
    ncont_domain *domain;
    int balance;
} accounts[ACCOUNTS];

struct transfer {
    struct account *from, *to;
    bool yields;
};

/* The gap between reading and writing lets a second holder show. */
static void add_to(struct account *account, int amount) {
    CHECK(ncont_domain_is_held(account->domain));
    int balance = account->balance;
    ncont_now();
    account->balance = balance + amount;
}

static void deposit(void *account) {
    add_to(account, 1);
}

static void transfer(void *self) {
    const struct transfer *order = self;
    add_to(order->from, -1);
    if (order->yields)
        CHECK_OK(ncont_task_yield());
    CHECK_OK(ncont_domain_call(order->to->domain, deposit, order->to));
    add_to(order->from, 0);
}

static void *transfer_at_random(void *seed_value) {
    uint64_t seed = (uintptr_t)seed_value;
    for (int i = 0; i < test_scale(1000, 80); i++) {
        uint64_t random = test_random(&seed);
        struct transfer order = {&accounts[random % ACCOUNTS], &accounts[(random >> 8) % ACCOUNTS],
                                 (random >> 16) % 8 == 0};
        ncont_domain *both[] = {order.from->domain, order.to->domain};
        uint64_t deadline = i % 5 ? FOREVER : ncont_now() + 5000;
        ncont_status status = i % 2 ? ncont_domain_call_until(both[0], transfer, &order, deadline)
                                    : ncont_domain_call_all(both, 2, transfer, &order, deadline);
        CHECK(status == NCONT_OK || (status == NCONT_ETIMEDOUT && deadline != FOREVER));
    }
    return NULL;
}

TEST(calls_in_every_order_from_tasks_and_threads_never_deadlock_or_overlap) {
    sched = start_sched(3);
    for (int i = 0; i < ACCOUNTS; i++)
        accounts[i] = (struct account){make_domain(), 0};
    for (intptr_t i = 1; i <= 12; i++) {
        ncont_task_options options = {.placement = placed(i < 3 ? i : 0),
                                      .domain = i % 2 ? NULL : accounts[i % ACCOUNTS].domain};
        CHECK_OK(ncont_task_spawn(NULL, sched, transfer_at_random, as_result(i), &options));
    }
    transfer_at_random(NULL);
    CHECK_OK(ncont_sched_wait(sched, in_ms(120000)));
    int total = 0;
    for (int i = 0; i < ACCOUNTS; i++) {
        total += accounts[i].balance;
        ncont_domain_release(accounts[i].domain);
    }
    CHECK_EQ(total, 0);
    ncont_sched_destroy(sched);
}
