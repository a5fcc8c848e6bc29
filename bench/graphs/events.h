/* The events of a Chrome trace that matter to its graph, as they stand in the file. */
#ifndef BENCH_GRAPHS_EVENTS_H
#define BENCH_GRAPHS_EVENTS_H

#include "graphs/draft.h"

/* A 'B', an 'E' or an 'X'. Tracks and flows are told apart by 64-bit hashes. */
struct slice {
    uint64_t track;
    int64_t start, end; /* in nanoseconds; `end` only for an 'X', and early if it had not ended */
    uint32_t name;
    uint32_t rank; /* its place in the file */
    char phase;
    bool unstated; /* an 'X' without a duration */
    bool job;      /* libweft's: a task of its own, even inside another slice */
};

/* An 's', a 't' or an 'f'. */
struct flow_point {
    uint64_t flow, track;
    int64_t time;
    char phase;
    bool encloses; /* it belongs to the slice around it, rather than to the next */
    bool resumes;  /* libweft's: the flow joins two stretches of one job */
};

struct events {
    LIST(struct slice) slices;
    LIST(struct flow_point) points;
    bool by_libweft, all_dependencies;
};

/* It streams the JSON, whose tree would take many times the file's size. */
bool events_parse(struct draft *draft, const char *text, size_t length, struct events *events);

#endif
