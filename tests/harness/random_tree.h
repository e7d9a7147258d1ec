/* Seeded random search trees, each walked both by plain recursion and as the body of a search. */
#ifndef NCONT_TESTS_RANDOM_TREE_H
#define NCONT_TESTS_RANDOM_TREE_H

#include "harness.h"

#include <stdatomic.h>

struct id_list {
    uint64_t *ids;
    size_t count;
};

/* The arg of a search. Every node has an id, and some emit theirs, inner nodes among them. */
struct random_tree {
    uint64_t seed;
    int depth;
    /* By plain recursion: */
    struct id_list expected;
    uint64_t nodes;
    int64_t sum; /* of a number that each node adds to slot 0 */
    /* By the search: */
    struct id_list found;
    atomic_uint visits; /* of nodes, outside replay */
    atomic_uint replayed_visits;
    atomic_bool delivering;
    /* If set, called at each visit outside replay. */
    void (*on_visit)(struct random_tree *tree, unsigned visit);
    ncont_search *search;
};

/* Between 100 and some thousands of nodes. */
void random_tree_init(struct random_tree *tree, uint64_t seed);
void random_tree_body(void *self);
ncont_status random_tree_collect(const void *data, size_t size, void *self);

/* Makes tree->search, collecting its solutions. */
void random_tree_create_search(struct random_tree *tree, ncont_search_options options);

/* Checks that each solution was found once, in order if asked, and frees the lists. */
void random_tree_check_solutions(struct random_tree *tree, bool in_order);

/* The same, with every count of tree->search, which is then destroyed. */
void random_tree_check(struct random_tree *tree, bool in_order);

#endif
