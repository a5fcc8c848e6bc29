/* An intrusive pairing heap, least key at the root: a counter's waiters, and timers. */
#ifndef WEFT_HEAP_H
#define WEFT_HEAP_H

#include <stdint.h>

struct heap_node {
    int64_t key;
    struct heap_node *child, *next;
    struct heap_node *previous; /* the parent, for a first child */
};

/* Both return the new root; NULL is the empty heap. */
struct heap_node *wf_heap_insert(struct heap_node *root, struct heap_node *node);
struct heap_node *wf_heap_remove(struct heap_node *root, struct heap_node *node);

#endif
