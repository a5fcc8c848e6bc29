/* Fork and join in the dependency style: a range is halved down to single leaves,
 * and whichever half ends last carries the sum of both upwards. */
#ifndef SCENARIOS_SPLIT_H
#define SCENARIOS_SPLIT_H

#include "scenario.h"

struct split {
    size_t leaves;
    uint64_t (*leaf)(void *graph, size_t index);
    /* Gets the sum of all leaves. True: go round again. False: the graph is done. */
    bool (*joined)(void *graph, uint64_t sum);
    void *graph;
    const struct flow_ops *ops;
    struct split_node *nodes;
};

/* Allocates `nodes` for `leaves`; release them with free. */
bool split_allocate(struct split *split, struct failure *failure);

/* From a job. */
void split_start(struct split *split, const struct flow_ops *ops);

#endif
