/* The kernels that the authors of runtimes quote, written once for every runtime in C and C++.
 * docs/costs.md defines them for the others. None has a cut-off: every task is forked. */
#ifndef BENCH_RUNNER_KERNELS_H
#define BENCH_RUNNER_KERNELS_H

#include "runner/patterns.h"
#include "work.h"

enum { LONG_CHANNEL_SLOTS = 1024 };

/* ---- Three trees. A node is 64 bits, and the result is the sum of the leaves' values. ---- */

/* skynet: a node is its number, times 8, plus the levels below it. */
PATTERN uint64_t skynet_root(int64_t levels)
{
    return (uint64_t)levels;
}

PATTERN unsigned skynet_children(uint64_t node)
{
    return node % 8 ? 10 : 0;
}

PATTERN uint64_t skynet_child(uint64_t node, unsigned i)
{
    return (node / 8 * 10 + i) * 8 + node % 8 - 1;
}

PATTERN uint64_t skynet_value(uint64_t node)
{
    return node / 8;
}

/* The binomial tree of the Unbalanced Tree Search, with a cheap hash. The root is the number of
 * its children. Any other node has four with a chance of 0.2475, and otherwise none. */
PATTERN uint64_t unbalanced_root(int64_t children)
{
    return (uint64_t)children;
}

PATTERN unsigned unbalanced_children(uint64_t node)
{
    return node >> 32 == 0 ? (unsigned)node : node >> 48 < 16220 ? 4 : 0;
}

PATTERN uint64_t unbalanced_child(uint64_t node, unsigned i)
{
    return work_hash(node + i + 1) | UINT64_C(1) << 32;
}

PATTERN uint64_t unbalanced_value(uint64_t node)
{
    return node >> 48;
}

/* n queens: a node has 16 bits each for the free columns and the two attacked diagonals. */
PATTERN uint64_t queens_root(int64_t n)
{
    return (UINT64_C(1) << n) - 1;
}

PATTERN unsigned queens_places(uint64_t node)
{
    return node & ~(node >> 16) & ~(node >> 32) & 0xffff;
}

PATTERN unsigned queens_children(uint64_t node)
{
    unsigned count = 0;
    for (unsigned places = queens_places(node); places; places &= places - 1)
        count++;
    return count;
}

PATTERN uint64_t queens_child(uint64_t node, unsigned i)
{
    uint64_t places = queens_places(node);
    for (; i > 0; i--)
        places &= places - 1;
    uint64_t queen = places & -places;
    return ((node & 0xffff) ^ queen) | ((node >> 16 | queen) << 1 & 0xffff) << 16 |
           (node >> 32 | queen) >> 1 << 32;
}

PATTERN uint64_t queens_value(uint64_t node)
{
    return (node & 0xffff) == 0;
}

/* ---- Forking ---- */

/* Some children of a node, and the sum below them. */
struct branch {
    uint64_t node;
    unsigned begin, end;
    uint64_t sum;
};

PATTERN void fib_step(void *number, task_fn *self, void (*join)(task_fn *, void *, void *))
{
    uint64_t n = *(uint64_t *)number;
    if (n < 2)
        return;
    uint64_t first = n - 1, second = n - 2;
    join(self, &first, &second);
    *(uint64_t *)number = first + second;
}

/* An operation is one fork. There is one less than fib(n + 1). */
PATTERN void time_fib(struct probe *p, task_fn *fib)
{
    uint64_t expected = 0, next = 1;
    for (int64_t i = 0; i < p->parameter; i++) {
        next += expected;
        expected = next - expected;
    }
    probe_begin(p);
    for (long i = p->count; i > 0; i--) {
        uint64_t number = (uint64_t)p->parameter;
        fib(&number);
        probe_require(number == expected, "compute the Fibonacci number");
    }
    probe_end(p, p->count * (long)(next - 1));
}

/* Defines the party NAME_TREE, for which an operation is one node. Children are halved down to
 * single ones, and the sum is checked against a plain recursion. */
#define TREE_KERNEL(name, tree, join)                                                              \
    static uint64_t name##_##tree##_plain(uint64_t node, long *nodes)                              \
    {                                                                                              \
        uint64_t sum = tree##_children(node) ? 0 : tree##_value(node);                             \
        for (unsigned i = tree##_children(node); i-- > 0; ++*nodes)                                \
            sum += name##_##tree##_plain(tree##_child(node, i), nodes);                            \
        return sum;                                                                                \
    }                                                                                              \
    static void name##_##tree##_task(void *arg)                                                    \
    {                                                                                              \
        struct branch *own = (struct branch *)arg;                                                 \
        uint64_t node = own->node;                                                                 \
        unsigned begin = own->begin, end = own->end;                                               \
        for (; end - begin == 1; begin = 0, end = tree##_children(node))                           \
            node = tree##_child(node, begin);                                                      \
        if (end == 0) {                                                                            \
            own->sum = tree##_value(node);                                                         \
            return;                                                                                \
        }                                                                                          \
        struct branch left = {node, begin, (begin + end) / 2, 0};                                  \
        struct branch right = {node, left.end, end, 0};                                            \
        join(name##_##tree##_task, &left, &right);                                                 \
        own->sum = left.sum + right.sum;                                                           \
    }                                                                                              \
    static void name##_##tree(struct probe *p, int party)                                          \
    {                                                                                              \
        (void)party;                                                                               \
        long nodes = 1;                                                                            \
        uint64_t root = tree##_root(p->parameter);                                                 \
        uint64_t expected = name##_##tree##_plain(root, &nodes);                                   \
        probe_begin(p);                                                                            \
        for (long i = p->count; i > 0; i--) {                                                      \
            struct branch whole = {root, 0, tree##_children(root), 0};                             \
            name##_##tree##_task(&whole);                                                          \
            probe_require(whole.sum == expected, "add up the tree");                               \
        }                                                                                          \
        probe_end(p, p->count *nodes);                                                             \
    }

/* Defines the four parties from `join(fn, left, right)`, which runs fn on both side by side. */
#define FORKING_KERNELS(name, join)                                                                \
    static void name##_fib_task(void *number)                                                      \
    {                                                                                              \
        fib_step(number, name##_fib_task, join);                                                   \
    }                                                                                              \
    SOLO(name##_fib, time_fib, name##_fib_task)                                                    \
    TREE_KERNEL(name, skynet, join)                                                                \
    TREE_KERNEL(name, unbalanced, join)                                                            \
    TREE_KERNEL(name, queens, join)

/* clang-format off */
#define FORKING_ROWS(name, implementation, host)                                                   \
    {"fib", implementation, host, name##_fib},                                                     \
    {"skynet", implementation, host, name##_skynet},                                               \
    {"unbalanced-tree", implementation, host, name##_unbalanced},                                  \
    {"queens", implementation, host, name##_queens}
/* clang-format on */

/* ---- Channels: party 0 receives what all the others send ---- */

PATTERN void channel_fan_in(struct probe *p, int party, int channel, send_fn *send,
                            receive_fn *receive)
{
    long senders = p->parties - 1;
    uint64_t sum = 0;
    probe_begin(p);
    for (long i = party == 0 ? 0 : p->count; i > 0; i--)
        send(channel, i);
    for (long i = party == 0 ? p->count * senders : 0; i > 0; i--)
        sum += receive(channel);
    probe_end(p, party == 0 ? 0 : p->count);
    probe_require(party > 0 || sum == (uint64_t)(senders * p->count * (p->count + 1) / 2),
                  "receive what was sent");
}

#endif
