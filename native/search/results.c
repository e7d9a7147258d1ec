/* What a body reports, and the values that it has remembered for replay. */
#include "worker.h"

/* For the calls that a body may make at every node. */
static NCONT_ALWAYS_INLINE struct worker *worker_on_entry(const char *call) {
    struct activation *top = ncont__activation_on_entry();
    if (NCONT_UNLIKELY(!top || top->kind != ACTIVATION_SEARCH))
        return ncont__worker_current(call);
    return (struct worker *)top;
}

static void check_data(const char *call, const void *data, size_t size) {
    if (size && !data)
        ncont__abort(call, "the data is null, but the size is %zu", size);
}

void ncont_emit(const void *data, size_t size) {
    struct worker *worker = ncont__worker_current("ncont_emit");
    check_data("ncont_emit", data, size);
    if (is_muted(worker))
        return;
    if (worker->settings->options.record_tree)
        ncont__seat_mark(worker->seat, worker->path, path_length(worker), MARK_SOLUTION);
    if (!worker->settings->needs_emits)
        worker->tally->solutions++;
    else if (!ncont__seat_emit(worker->seat, data, size))
        ncont__worker_fail(worker, NCONT_ENOMEM, "no memory for a solution of %zu bytes", size);
}

NCONT_NOINLINE void ncont_sum(size_t slot, int64_t amount) {
    struct worker *worker = worker_on_entry("ncont_sum");
    size_t count = worker->settings->options.sum_count;
    if (slot >= count)
        ncont__abort("ncont_sum", "there is no sum %zu: sum_count is %zu", slot, count);
    if (!is_muted(worker))
        ncont__sum_add(&worker->tally->sums[slot],
                       (struct sum){(uint64_t)amount, amount < 0 ? UINT64_MAX : 0});
}

static NCONT_NOINLINE uint64_t remember_carefully(struct worker *worker, enum value_source source,
                                                  uint64_t value) {
    struct step step = {.kind = STEP_VALUE, .domain = (uint64_t)source, .taken = value};
    return worker->interrupted ? value : ncont__steps_pass(worker, step)->taken;
}

static NCONT_ALWAYS_INLINE uint64_t remember(struct worker *worker, enum value_source source,
                                             uint64_t value) {
    if (NCONT_UNLIKELY(wants_attention(worker) || worker->path_end >= worker->path_limit))
        return remember_carefully(worker, source, value);
    push_step(worker,
              (struct step){.kind = STEP_VALUE, .domain = (uint64_t)source, .taken = value});
    return value;
}

NCONT_NOINLINE uint64_t ncont_remember(uint64_t value) {
    return remember(worker_on_entry("ncont_remember"), VALUE_USER, value);
}

NCONT_NOINLINE int64_t ncont_bound(void) {
    struct worker *worker = worker_on_entry("ncont_bound");
    return (int64_t)remember(worker, VALUE_BOUND,
                             (uint64_t)__atomic_load_n(worker->bound, __ATOMIC_RELAXED));
}

bool ncont_offer(int64_t cost, const void *data, size_t size) {
    struct worker *worker = ncont__worker_current("ncont_offer");
    check_data("ncont_offer", data, size);
    bool improved = false;
    if (!is_muted(worker) && !ncont__seat_offer(worker->seat, cost, data, size, &improved))
        ncont__worker_fail(worker, NCONT_ENOMEM, "no memory for a solution of %zu bytes", size);
    return remember(worker, VALUE_OFFER, improved) != 0;
}

bool ncont_replaying(void) {
    const struct worker *worker = (struct worker *)ncont__activation_find(ACTIVATION_SEARCH);
    return worker && worker->replay_length;
}

bool ncont_branch_counts_(void) {
    return !ncont__worker_current(__func__)->interrupted;
}

void ncont_body_threw_(void) {
    ncont__worker_fail(ncont__worker_current(__func__), NCONT_ESTATE,
                       "the body threw an exception");
}

void *ncont_worker_state(void) {
    return ncont__worker_current("ncont_worker_state")->state;
}

size_t ncont_path(char *text, size_t size) {
    const struct worker *worker = ncont__worker_current("ncont_path");
    return ncont__path_print(worker->path, path_length(worker), text, text ? size : 0);
}
