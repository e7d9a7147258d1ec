/* A recursive-descent parser that knows nothing of ncont.

       list = "[" [ item { "," item } ] "]"
       item = list | digit { digit } */
#ifndef NESTED_H
#define NESTED_H

#include <stddef.h>

struct node;

struct parser {
    const char *text; /* ends in a NUL */
    size_t position;
    const char *error; /* what was expected at the position, or null */
    size_t depth;      /* of the deepest list */
    size_t node_count;
    /* Every node is reachable from here, and not only from the stack. So they can all be freed even
       if the parser's frames are abandoned. */
    struct node *newest;
};

void parse(struct parser *parser);
void free_nodes(struct parser *parser);

#endif
