#include "split.h"

#include "dependency.h"

/* An inner node. Its place in `nodes` is the index at which it cuts its range. */
struct split_node {
    struct dependency halves;
    int side; /* which half of its parent it is */
    struct split_node *parent;
    struct split *split;
    size_t end;
    uint64_t sums[2];
} OWN_LINE;

static void run_right_half(void *arg);

/* False if some half is still running, which will then carry on from there. */
static bool climb(struct split_node *node, int side, uint64_t *sum)
{
    for (; node; side = node->side, node = node->parent) {
        node->sums[side] = *sum;
        if (!dependency_arrive(&node->halves))
            return false;
        *sum = node->sums[0] + node->sums[1];
    }
    return true;
}

/* True if this job ended the round, and there is another. */
static bool descend(struct split *split, size_t begin, size_t end, struct split_node *parent,
                    int side)
{
    while (end - begin > 1) {
        size_t middle = begin + (end - begin) / 2;
        struct split_node *node = &split->nodes[middle];
        node->side = side;
        node->parent = parent;
        node->split = split;
        node->end = end;
        dependency_arm(&node->halves, 2);
        split->ops->spawn(run_right_half, node);
        parent = node;
        side = 0;
        end = middle;
    }
    uint64_t sum = split->leaf(split->graph, begin);
    if (!climb(parent, side, &sum))
        return false;
    if (split->joined(split->graph, sum))
        return true;
    split->ops->finish();
    return false;
}

static void run_rounds(struct split *split)
{
    while (descend(split, 0, split->leaves, NULL, 0))
        continue;
}

static void run_right_half(void *arg)
{
    struct split_node *node = arg;
    struct split *split = node->split;
    if (descend(split, (size_t)(node - split->nodes), node->end, node, 1))
        run_rounds(split);
}

bool split_allocate(struct split *split, struct failure *failure)
{
    split->nodes = graph_alloc(split->leaves, sizeof *split->nodes, failure);
    return split->nodes != NULL;
}

void split_start(struct split *split, const struct flow_ops *ops)
{
    split->ops = ops;
    run_rounds(split);
}
