#include "base/heap.h"

#include <stddef.h>

static struct heap_node *meld(struct heap_node *a, struct heap_node *b)
{
    if (!a || !b)
        return a ? a : b;
    struct heap_node *parent = b->key < a->key ? b : a;
    struct heap_node *child = parent == a ? b : a;
    child->next = parent->child;
    if (child->next)
        child->next->previous = child;
    child->previous = parent;
    parent->child = child;
    return parent;
}

/* Pairs from left to right, then melds the pairs from right to left. */
static struct heap_node *meld_siblings(struct heap_node *first)
{
    struct heap_node *pairs = NULL;
    while (first) {
        struct heap_node *second = first->next;
        struct heap_node *rest = second ? second->next : NULL;
        struct heap_node *pair = meld(first, second);
        pair->next = pairs;
        pairs = pair;
        first = rest;
    }
    struct heap_node *root = NULL;
    while (pairs) {
        struct heap_node *pair = pairs;
        pairs = pair->next;
        root = meld(root, pair);
    }
    return root;
}

struct heap_node *wf_heap_insert(struct heap_node *root, struct heap_node *node)
{
    node->child = NULL;
    return meld(root, node);
}

struct heap_node *wf_heap_remove(struct heap_node *root, struct heap_node *node)
{
    struct heap_node *children = meld_siblings(node->child);
    if (node == root)
        return children;
    *(node->previous->child == node ? &node->previous->child : &node->previous->next) = node->next;
    if (node->next)
        node->next->previous = node->previous;
    return meld(root, children);
}
