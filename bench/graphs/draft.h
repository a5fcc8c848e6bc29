/* A graph as its reader collects it: in the file's order, and not yet checked for cycles. */
#ifndef BENCH_GRAPHS_DRAFT_H
#define BENCH_GRAPHS_DRAFT_H

#include "graphs/graph_file.h"
#include "support/fail.h"

#include <stdio.h>

/* A list that grows. Zeroed is empty. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
#define PUSH(list, ...)                                                                            \
    ((list).items = list_grow((list).items, (list).count, &(list).capacity, sizeof *(list).items), \
     (list).items[(list).count++] = (__VA_ARGS__))

/* Makes room for one more item. It ends the program when memory runs out. */
__attribute__((returns_nonnull)) void *list_grow(void *items, size_t count, size_t *capacity,
                                                 size_t size);

struct draft_task {
    double ns; /* NAN if the file states none */
    uint32_t name;
};

struct draft {
    const char *path;
    struct graph_file *file; /* a reader fills in its flags and notes */
    struct failure *failure;
    LIST(struct draft_task) tasks;
    LIST(char) names;
    struct dag_edges edges; /* a task's first input is the one that it continues, if any */
    size_t implied_edges;   /* those among them that the file does not state */
};

/* Keeps the start of a name, for messages, and returns its place in `names`. */
uint32_t draft_name(struct draft *draft, const char *text, size_t length);
void draft_note(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);

/* Fills in the failure, with the file's name in front, and returns false. */
bool draft_refuse(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);
bool draft_refuse_size(struct draft *draft);

/* Orders the tasks, and fills in the rest of the file. */
bool draft_finish(struct draft *draft, double unstated_ns);
void draft_free(struct draft *draft);

/* The readers. `text` ends with a zero byte. */
bool read_dot(struct draft *draft, const char *text, size_t length);
bool read_trace(struct draft *draft, const char *text, size_t length);

#endif
