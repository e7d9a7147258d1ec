/* Read-only cells and parallel tables. */
#include "tasks.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A deep value, whose halves must always agree. */
struct pair {
    int number;
    int *twin;
};

static atomic_int live_pairs, copies_made;
static ncont_cell *cell;
static ncont_table *table;

static ncont_status copy_pair(void *to, const void *from) {
    int number = ((const struct pair *)from)->number;
    if (number < 0)
        return NCONT_EIO;
    int *twin = malloc(sizeof *twin);
    CHECK(twin);
    *twin = number;
    *(struct pair *)to = (struct pair){number, twin};
    live_pairs++;
    copies_made++;
    return NCONT_OK;
}

static void destroy_pair(void *self) {
    struct pair *pair = self;
    free(pair->twin);
    *(volatile int *)&pair->number = -1;
    live_pairs--;
}

static const ncont_value_type pair_type = {sizeof(struct pair), copy_pair, destroy_pair};

static void get_number(const void *value, void *number) {
    const struct pair *pair = value;
    CHECK_EQ(*pair->twin, pair->number);
    *(int *)number = pair->number;
}

static ncont_status increment(void *copy, void *status) {
    struct pair *pair = copy;
    *pair->twin = ++pair->number;
    return (ncont_status)(intptr_t)status;
}

static int cell_number(void) {
    int number;
    CHECK_OK(ncont_cell_read(cell, get_number, &number));
    return number;
}

static int slot_number(ncont_slot slot) {
    int number;
    ncont_status status = ncont_table_read(table, slot, get_number, &number);
    return status == NCONT_OK ? number : status;
}

static ncont_slot named(const char *key) {
    return ncont_slot_of(key, strlen(key));
}

static void write_while_reading(const void *value, void *unused) {
    for (int i = 0; i < 5; i++)
        CHECK_OK(ncont_cell_write(cell, increment, unused));
    int number;
    get_number(value, &number);
    CHECK_EQ(cell_number(), number + 5);
    CHECK_EQ(live_pairs, 2);
}

TEST(a_version_lives_exactly_as_long_as_it_can_be_seen) {
    CHECK_OK(ncont_cell_create(&cell, &pair_type, &(struct pair){10, NULL}));
    CHECK_OK(ncont_cell_read(cell, write_while_reading, NULL));
    CHECK_EQ(live_pairs, 1);
    CHECK_ERROR(ncont_cell_write(cell, increment, as_result(NCONT_STOPPED)), NCONT_STOPPED,
                "declined");
    CHECK_EQ(cell_number(), 15);
    ncont_cell_destroy(cell);
    CHECK_EQ(live_pairs, 0);
}

static ncont_status write_while_writing(void *copy, void *unused) {
    CHECK_ERROR(ncont_cell_write(cell, increment, NULL), NCONT_ESTATE, "during another write");
    CHECK_EQ(ncont_task_yield(), NCONT_ESTATE);
    CHECK_EQ(cell_number(), 0);
    return increment(copy, unused);
}

static void read_ever_deeper(const void *value, void *depth) {
    (void)value;
    ++*(int *)depth;
    ncont_status status = ncont_cell_read(cell, read_ever_deeper, depth);
    CHECK(status == NCONT_OK || status == NCONT_ELIMIT);
}

TEST(misuse_of_a_cell_is_refused) {
    struct pair zero = {0, NULL}, bad = {-1, NULL};
    CHECK_EQ(ncont_cell_create(&cell, &pair_type, &bad), NCONT_EIO);
    CHECK_EQ(ncont_cell_create(&cell, &pair_type, NULL), NCONT_EINVAL);
    CHECK_ERROR(ncont_cell_create(&cell, &(ncont_value_type){0}, &zero), NCONT_EINVAL, "0 bytes");
    CHECK_ERROR(ncont_cell_create(&cell, &(ncont_value_type){8, NULL, destroy_pair}, &zero),
                NCONT_EINVAL, "needs copy");
    CHECK_EQ(ncont_cell_read(cell, get_number, NULL), NCONT_EINVAL);
    CHECK_OK(ncont_cell_create(&cell, &pair_type, &zero));
    CHECK_OK(ncont_cell_write(cell, write_while_writing, NULL));
    int depth = 0;
    CHECK_OK(ncont_cell_read(cell, read_ever_deeper, &depth));
    CHECK_EQ(depth, NCONT_MAX_NESTED_READS);
    CHECK_EQ(cell_number(), 1);
    ncont_cell_destroy(cell);
}

static void append_digit(ncont_slot slot, const void *value, void *digits) {
    int number;
    get_number(value, &number);
    CHECK_EQ(slot_number(slot), number);
    *(int *)digits = *(int *)digits * 10 + number;
}

static void remove_while_reading(const void *value, void *number) {
    int before = live_pairs;
    CHECK_OK(ncont_table_remove(table, named("a")));
    CHECK_EQ(live_pairs, before);
    get_number(value, number);
}

TEST(slots_go_by_index_or_key_and_adding_one_copies_no_other_value) {
    CHECK_OK(ncont_table_create(&table, &pair_type, 2, &(struct pair){1, NULL}));
    copies_made = 0;
    CHECK_OK(ncont_table_add(table, "a", 1, &(struct pair){3, NULL}));
    CHECK_OK(ncont_table_add(table, "a\0b", 3, &(struct pair){5, NULL}));
    CHECK_OK(ncont_table_add(table, "", 0, &(struct pair){7, NULL}));
    CHECK_OK(ncont_table_write(table, ncont_slot_at(1), increment, NULL));
    CHECK_OK(ncont_table_write(table, named("a"), increment, NULL));
    CHECK_EQ(copies_made, 5);
    CHECK_ERROR(ncont_table_add(table, "a", 1, &(struct pair){0, NULL}), NCONT_ESTATE, "that key");
    CHECK_EQ(ncont_table_add(table, "c", 1, &(struct pair){-1, NULL}), NCONT_EIO);
    int digits = 0, number;
    CHECK_OK(ncont_table_each(table, append_digit, &digits));
    CHECK_EQ(digits, 12457);
    CHECK_OK(ncont_table_read(table, named("a"), remove_while_reading, &number));
    CHECK(number == 4 && live_pairs == 4);
    CHECK_ERROR(slot_number(named("a")), NCONT_ENOTFOUND, "no slot has that key");
    CHECK_ERROR(slot_number(ncont_slot_at(4)), NCONT_ENOTFOUND, "no slot has that index");
    CHECK_EQ(slot_number(ncont_slot_of(NULL, 0)), NCONT_ENOTFOUND);
    CHECK_EQ(ncont_table_remove(table, named("a")), NCONT_ENOTFOUND);
    CHECK_EQ(slot_number(ncont_slot_at(2)), 5);
    CHECK_EQ(slot_number(named("")), 7);
    ncont_table_destroy(table);
    CHECK_EQ(live_pairs, 0);
    CHECK_ERROR(ncont_table_create(&table, &pair_type, SIZE_MAX, ""), NCONT_ELIMIT, "at most");
}

static atomic_int editors;

static ncont_status meet_other_editor(void *copy, void *unused) {
    editors++;
    SPIN_UNTIL(editors == 2);
    return increment(copy, unused);
}

static void write_slot(void *index) {
    CHECK_OK(ncont_table_write(table, ncont_slot_at((size_t)index), meet_other_editor, NULL));
}

TEST(writers_of_different_slots_overlap_and_readers_pass_both) {
    CHECK_OK(ncont_table_create(&table, &pair_type, 2, &(struct pair){0, NULL}));
    struct test_thread *other = test_thread_start(write_slot, as_result(1));
    SPIN_UNTIL(editors == 1);
    CHECK_EQ(slot_number(ncont_slot_at(1)), 0);
    CHECK_OK(ncont_table_add(table, NULL, 0, &(struct pair){0, NULL}));
    write_slot(NULL);
    test_thread_join(other);
    CHECK_EQ(slot_number(ncont_slot_at(1)), 1); /* though the table was copied meanwhile */
    ncont_table_destroy(table);
}

#define STRESSERS 6
#define ROUNDS test_scale(3000, 150)

static void *read_and_write(void *id) {
    int last = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int key[2] = {(int)(intptr_t)id, round % 20};
        int neighbours[2] = {(key[0] + 1) % STRESSERS, key[1]};
        ncont_slot own = ncont_slot_of(key, sizeof key);
        CHECK_OK(ncont_cell_write(cell, increment, NULL));
        CHECK_OK(ncont_table_write(table, ncont_slot_at((size_t)round % 3), increment, NULL));
        CHECK(cell_number() > last);
        last++;
        if (round / 20 % 2) {
            CHECK_EQ(slot_number(own), round - 20);
            CHECK_OK(ncont_table_remove(table, own));
        } else {
            CHECK_OK(ncont_table_add(table, key, sizeof key, &(struct pair){round, NULL}));
        }
        int seen = slot_number(ncont_slot_of(neighbours, sizeof neighbours));
        CHECK(seen == NCONT_ENOTFOUND || seen % 20 == key[1]);
        if (round % 16 == 0)
            CHECK_OK(ncont_task_yield());
    }
    return NULL;
}

TEST(no_write_is_lost_no_read_is_torn_and_no_version_is_left) {
    ncont_sched *sched = start_sched(3);
    CHECK_OK(ncont_cell_create(&cell, &pair_type, &(struct pair){0, NULL}));
    CHECK_OK(ncont_table_create(&table, &pair_type, 3, &(struct pair){0, NULL}));
    for (intptr_t i = 1; i < STRESSERS; i++)
        ncont_task_detach(spawn(sched, read_and_write, as_result(i)));
    read_and_write(NULL);
    CHECK_OK(ncont_sched_wait(sched, FOREVER));
    CHECK_EQ(cell_number(), STRESSERS * ROUNDS);
    for (size_t i = 0; i < 3; i++)
        CHECK_EQ(slot_number(ncont_slot_at(i)), STRESSERS * ROUNDS / 3);
    size_t count;
    CHECK_OK(ncont_table_count(table, &count));
    CHECK_EQ(live_pairs, count + 1);
    ncont_table_destroy(table);
    ncont_cell_destroy(cell);
    CHECK_EQ(live_pairs, 0);
    ncont_sched_destroy(sched);
}
