/* Every kind of wait at random, while a thread suspends, interrupts, cancels and replaces the
   tasks, and the watchdog samples them. Plain data shows a sanitizer whether each promise of order
   holds. */
#include "tasks.h"

#include <call_in_stack.h>
#include <stdatomic.h>

#define ACTORS 8
#define ROOMS 3

static ncont_sched *sched;
static ncont_channel *tokens;
static atomic_long tokens_in_transit;

static struct room {
    ncont_domain *domain;
    unsigned visits;
} rooms[ROOMS];

static atomic_uint all_visits;

static struct actor {
    ncont_task *task;
    uint64_t seed;
    struct room *home;
    unsigned steps;
    unsigned interrupts_sent, interrupts_run;
    char buffer[96 * 1024];
} actors[ACTORS];

static void visit(void *self) {
    struct room *room = self;
    CHECK(ncont_domain_is_held(room->domain));
    unsigned visits = room->visits;
    atomic_fetch_add_explicit(&all_visits, 1, memory_order_relaxed);
    room->visits = visits + 1;
}

static void visit_around_a_yield(void *room) {
    visit(room);
    ncont_task_yield();
    visit(room);
}

static void join_child(void *child) {
    CHECK_EQ(join(child), 7);
}

static ncont_status wait_for_child(uint64_t deadline, struct room *room) {
    ncont_task *child =
        spawn_with(sched, echo, as_result(7), &(ncont_task_options){.domain = room->domain});
    ncont_status status = ncont_task_join_until(child, NULL, deadline);
    if (status != NCONT_OK)
        CHECK_OK(ncont_task_shield(join_child, child));
    return status;
}

static ncont_status pass_token(bool sends, uint64_t deadline) {
    long token = 3;
    ncont_status status = sends ? ncont_channel_send(tokens, &token, deadline)
                                : ncont_channel_receive(tokens, &token, deadline);
    if (status == NCONT_OK)
        atomic_fetch_add_explicit(&tokens_in_transit, sends ? 3 : -token, memory_order_relaxed);
    return status;
}

static ncont_status wait_somehow(uint64_t random) {
    uint64_t deadline = random >> 8 & 1 ? FOREVER : ncont_now() + (random >> 9) % 50000;
    struct room *room = &rooms[(random >> 32) % ROOMS];
    ncont_domain *two[] = {rooms[(random >> 40) % ROOMS].domain, room->domain};
    switch (random % 11) {
    case 0:
    case 1:
        return pass_token(random % 11, deadline);
    case 2:
        return ncont_task_yield();
    case 3:
        return ncont_task_sleep((random >> 9) % 50000);
    case 4:
        return ncont_domain_call_until(room->domain, visit, room, deadline);
    case 5:
        return ncont_domain_call_all(two, 2, visit_around_a_yield, room, deadline);
    case 6:
        return ncont_domain_post(room->domain, sched, visit, room);
    case 7:
        return ncont_task_offload(do_nothing, NULL);
    case 8:
        return ncont_sched_synchronize(sched, deadline);
    case 9:
        return wait_for_child(deadline, room);
    default:
        return ncont_safepoint_pass();
    }
}

/* Returns whether to go on. */
static int step(struct actor *actor) {
    ncont_status status = wait_somehow(test_random(&actor->seed));
    CHECK(status == NCONT_OK || status == NCONT_ETIMEDOUT || status == NCONT_ECANCELED);
    actor->steps++;
    if (actor->home)
        visit(actor->home);
    return status != NCONT_ECANCELED;
}

static void *step_in_coroutine(void *actor) {
    while (step(actor))
        ncont_coro_yield(NULL);
    return NULL;
}

static void *act(void *self) {
    struct actor *actor = self;
    ncont_coro *coro;
    CHECK_OK(ncont_coro_create(&coro, step_in_coroutine, NULL));
    while (step(actor) && call_in_stack(actor->buffer, sizeof actor->buffer, step, actor) &&
           ncont_coro_resume(coro, actor, NULL) == NCONT_YIELDED) {
    }
    ncont_coro_destroy(coro);
    return NULL;
}

static void start_actor(struct actor *actor, uint64_t random) {
    actor->seed = random;
    actor->home = random % 3 ? NULL : &rooms[(random >> 8) % ROOMS];
    ncont_task_options options = {.domain = actor->home ? actor->home->domain : NULL,
                                  .placement = placed((intptr_t)(random >> 16 & 7) % 5 % 3),
                                  .stack_size = random >> 24 & 3 ? 0 : 128 << 10,
                                  .name = random >> 28 & 1 ? "actor" : NULL};
    CHECK_OK(ncont_task_spawn(&actor->task, sched, act, actor, &options));
}

static void join_actor(struct actor *actor) {
    join(actor->task);
    CHECK_EQ(actor->interrupts_run, actor->interrupts_sent);
}

static void count_interrupt(void *self) {
    struct actor *actor = self;
    actor->interrupts_run++;
    actor->steps++;
}

static void interrupt(struct actor *actor) {
    CHECK_OK(ncont_task_interrupt(actor->task, count_interrupt, actor));
    actor->interrupts_sent++;
}

static void hold_still(struct actor *actor) {
    CHECK_OK(ncont_task_suspend(actor->task, in_ms(120000)));
    unsigned steps = ++actor->steps;
    interrupt(actor);
    for (int i = 0; i < ROOMS; i++)
        CHECK_OK(ncont_domain_call_until(rooms[i].domain, visit, &rooms[i], in_ms(120000)));
    CHECK_EQ(actor->steps, steps);
    CHECK_OK(ncont_task_resume(actor->task));
}

static void ignore_stall(const ncont_stall *stall, void *unused) {
    (void)stall, (void)unused;
}

static void direct_actors(int workers, uint64_t seed) {
    ncont_sched_options options = {
        .workers = workers, .watchdog = true, .stall_seconds = 0.002, .on_stall = ignore_stall};
    CHECK_OK(ncont_sched_create(&sched, &options));
    for (int i = 0; i < ACTORS; i++)
        start_actor(&actors[i], test_random(&seed));
    for (int round = 0; round < test_scale(300, 40); round++) {
        struct actor *actor = &actors[test_random(&seed) % ACTORS];
        uint64_t random = test_random(&seed);
        if (round % 4 == 0) {
            CHECK_OK(ncont_task_cancel(actor->task));
            join_actor(actor);
            start_actor(actor, random);
        } else if (round % 4 == 1) {
            interrupt(actor);
            pass_token(random % 2, NCONT_NO_WAIT);
        } else {
            hold_still(actor);
        }
    }
    CHECK_OK(ncont_task_suspend(actors[0].task, FOREVER));
    ncont_sched_destroy(sched);
    for (int i = 0; i < ACTORS; i++)
        join_actor(&actors[i]);
}

TEST(no_value_visit_or_interrupt_is_lost_and_a_suspended_task_stays_still) {
    for (int i = 0; i < ROOMS; i++)
        rooms[i].domain = make_domain();
    for (int workers = 1; workers <= 4; workers++) {
        tokens = make_channel(sizeof(long), (size_t)workers / 3);
        direct_actors(workers, (uint64_t)workers);
        while (pass_token(false, NCONT_NO_WAIT) == NCONT_OK) {
        }
        CHECK_EQ(tokens_in_transit, 0);
        ncont_channel_destroy(tokens);
    }
    unsigned visits = 0;
    for (int i = 0; i < ROOMS; i++) {
        visits += rooms[i].visits;
        ncont_domain_release(rooms[i].domain);
    }
    CHECK_EQ(visits, all_visits);
}
