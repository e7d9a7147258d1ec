#include "nested.h"

#include <stdbool.h>
#include <stdlib.h>

struct node {
    struct node *first_item;
    struct node *next_item;
    struct node *older;
};

static struct node *refuse(struct parser *parser, const char *expected) {
    parser->error = expected;
    return NULL;
}

static bool skip(struct parser *parser, char lowest, char highest) {
    char next = parser->text[parser->position];
    bool matches = next >= lowest && next <= highest;
    parser->position += matches;
    return matches;
}

static struct node *parse_item(struct parser *parser, size_t depth) {
    struct node *node = malloc(sizeof *node);
    if (!node)
        return refuse(parser, "more memory");
    *node = (struct node){.older = parser->newest};
    parser->newest = node;
    parser->node_count++;

    if (skip(parser, '0', '9')) {
        while (skip(parser, '0', '9')) {
        }
        return node;
    }
    if (!skip(parser, '[', '['))
        return refuse(parser, "a number or a list");
    if (++depth > parser->depth)
        parser->depth = depth;
    if (skip(parser, ']', ']'))
        return node;
    struct node **last = &node->first_item;
    do {
        *last = parse_item(parser, depth);
        if (!*last)
            return NULL;
        last = &(*last)->next_item;
    } while (skip(parser, ',', ','));
    return skip(parser, ']', ']') ? node : refuse(parser, "a comma or a bracket");
}

void parse(struct parser *parser) {
    if (parse_item(parser, 0) && parser->text[parser->position])
        refuse(parser, "the end");
}

void free_nodes(struct parser *parser) {
    while (parser->newest) {
        struct node *node = parser->newest;
        parser->newest = node->older;
        free(node);
    }
}
