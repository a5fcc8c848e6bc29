#include "dag.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Room for the edges that join the laps of a graph which is at both limits. */
#define EDGE_ROOM ((size_t)DAG_MAX_EDGES + 2 * (size_t)DAG_MAX_TASKS)

void dag_connect(struct dag_edges *edges, size_t from, size_t to)
{
    if (edges->count == edges->capacity && !edges->overflowed) {
        size_t capacity = edges->capacity * 2 + 64;
        capacity = capacity < EDGE_ROOM ? capacity : EDGE_ROOM;
        void *items = reallocarray(edges->items, capacity, sizeof *edges->items);
        edges->items = items ? items : edges->items;
        edges->capacity = items ? capacity : edges->capacity;
    }
    if (edges->count < edges->capacity)
        edges->items[edges->count++] = (struct dag_edge){(uint32_t)from, (uint32_t)to};
    else
        edges->overflowed = true;
}

/* A counting sort. It fills from the back, which leaves `first` at the start of each list. */
static void list_inputs(struct dag *dag, const struct dag_edges *edges)
{
    struct dag_lists *inputs = &dag->inputs;
    for (size_t i = 0; i < edges->count; i++)
        inputs->first[edges->items[i].to]++;
    for (uint32_t task = 0; task < dag->tasks; task++)
        inputs->first[task + 1] += inputs->first[task];
    for (size_t i = edges->count; i-- > 0;)
        inputs->items[--inputs->first[edges->items[i].to]] = edges->items[i].from;
}

static void drop_repeats(struct dag *dag, uint32_t *last_reader)
{
    struct dag_lists *inputs = &dag->inputs;
    uint32_t kept = 0;
    for (uint32_t task = 0, at = 0; task < dag->tasks; task++) {
        for (inputs->first[task] = kept; at < inputs->first[task + 1]; at++) {
            uint32_t input = inputs->items[at];
            if (last_reader[input] != task + 1)
                inputs->items[kept++] = input;
            last_reader[input] = task + 1;
        }
    }
    inputs->first[dag->tasks] = kept;
}

static void list_outputs(struct dag *dag)
{
    const struct dag_lists *inputs = &dag->inputs;
    struct dag_lists *outputs = &dag->outputs;
    memset(outputs->first, 0, (dag->tasks + 1) * sizeof *outputs->first);
    for (uint32_t at = 0; at < inputs->first[dag->tasks]; at++)
        outputs->first[inputs->items[at]]++;
    for (uint32_t task = 0; task < dag->tasks; task++)
        outputs->first[task + 1] += outputs->first[task];
    for (uint32_t task = dag->tasks; task-- > 0;)
        for (uint32_t at = inputs->first[task]; at < inputs->first[task + 1]; at++)
            outputs->items[--outputs->first[inputs->items[at]]] = task;
}

static bool allocate_lists(struct dag_lists *lists, size_t tasks, size_t edges,
                           struct failure *failure)
{
    lists->first = graph_alloc(tasks + 1, sizeof *lists->first, failure);
    lists->items = graph_alloc(edges, sizeof *lists->items, failure);
    return lists->first && lists->items;
}

bool dag_create(struct dag *dag, size_t tasks, struct dag_edges *edges, struct failure *failure)
{
    *dag = (struct dag){.tasks = (uint32_t)tasks, .segments = (uint32_t)tasks};
    bool fits = tasks <= DAG_MAX_TASKS + 1 && !edges->overflowed;
    if (fits)
        dag->weights = graph_alloc(tasks, sizeof *dag->weights, failure);
    else
        fail_input(failure, "the graph is too large: the limits are %d tasks and %d edges",
                   DAG_MAX_TASKS, DAG_MAX_EDGES);
    bool ok = dag->weights && allocate_lists(&dag->inputs, tasks, edges->count, failure) &&
              allocate_lists(&dag->outputs, tasks, edges->count, failure);
    if (ok) {
        list_inputs(dag, edges);
        drop_repeats(dag, dag->outputs.first);
        list_outputs(dag);
        for (size_t task = 0; task < tasks; task++)
            dag->weights[task] = 1;
    } else {
        dag_destroy(dag);
    }
    free(edges->items);
    *edges = (struct dag_edges){0};
    return ok;
}

void dag_destroy(struct dag *dag)
{
    free(dag->weights);
    free(dag->inputs.first);
    free(dag->inputs.items);
    free(dag->outputs.first);
    free(dag->outputs.items);
    *dag = (struct dag){0};
}

uint32_t dag_first_inputs(const struct dag *dag, uint32_t task)
{
    uint32_t count = 0;
    for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
        count += dag->inputs.items[at] < task;
    return count;
}

/* ---- As a file of little-endian 32-bit words ---------------------------------- */

union word {
    uint32_t number;
    float weight;
};

static void put(FILE *file, uint32_t word)
{
    word = htole32(word);
    (void)fwrite_unlocked(&word, sizeof word, 1, file);
}

static uint32_t get(FILE *file)
{
    uint32_t word;
    return fread_unlocked(&word, sizeof word, 1, file) == 1 ? le32toh(word) : UINT32_MAX;
}

bool dag_write(const struct dag *dag, int fd)
{
    FILE *file = fdopen(dup(fd), "w");
    if (!file)
        return false;
    put(file, dag->tasks);
    put(file, dag->segments);
    put(file, dag->columns);
    for (uint32_t task = 0; task < dag->tasks; task++) {
        put(file, (union word){.weight = dag->weights[task]}.number);
        put(file, dag->inputs.first[task + 1] - dag->inputs.first[task]);
        for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
            put(file, dag->inputs.items[at]);
    }
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static bool read_tasks(FILE *file, uint32_t tasks, float *weights, struct dag_edges *edges)
{
    for (uint32_t task = 0; task < tasks; task++) {
        weights[task] = (union word){.number = get(file)}.weight;
        for (uint32_t inputs = get(file); inputs > 0; inputs--) {
            uint32_t input = get(file);
            if (input >= tasks)
                return false;
            dag_connect(edges, input, task);
        }
    }
    return true;
}

bool dag_read(struct dag *dag, const char *path, struct failure *failure)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_input(failure, "cannot read the graph %s: %s", path, strerror(errno));
    uint32_t tasks = get(file);
    uint32_t segments = get(file);
    uint32_t columns = get(file);
    struct dag_edges edges = {0};
    float *weights = tasks > 0 && tasks <= DAG_MAX_TASKS + 1 ? calloc(tasks, sizeof(float)) : NULL;
    bool ok = weights && read_tasks(file, tasks, weights, &edges);
    (void)fclose(file);
    if (!ok)
        fail_input(failure, "%s is not a graph as weft-bench hands it to a runner", path);
    ok = ok && dag_create(dag, tasks, &edges, failure);
    if (ok) {
        memcpy(dag->weights, weights, tasks * sizeof *weights);
        dag->segments = segments;
        dag->columns = columns;
    }
    free(edges.items);
    free(weights);
    return ok;
}
