#include "graphs/draft.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define NAME_BYTES 40
#define NAMED_IN_A_CYCLE 8
#define DEFAULT_TASK_NS 10e3

void *list_grow(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count == *capacity) {
        *capacity += *capacity / 2 + 16;
        items = reallocarray(items, *capacity, size);
    }
    if (!items)
        fail(STATUS_FAILED, "out of memory");
    return items;
}

uint32_t draft_name(struct draft *draft, const char *text, size_t length)
{
    uint32_t place = (uint32_t)draft->names.count;
    /* A long name is cut between characters. Control characters would act on a terminal. */
    for (size_t i = 0; i < length && i < NAME_BYTES + 3; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (i >= NAME_BYTES && (byte & 0xc0) != 0x80)
            break;
        PUSH(draft->names, byte < ' ' || byte == 0x7f ? ' ' : text[i]);
    }
    PUSH(draft->names, '\0');
    return place;
}

void draft_note(struct draft *draft, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    append_text(&draft->file->notes, "\n", text);
}

bool draft_refuse(struct draft *draft, const char *format, ...)
{
    char text[sizeof draft->failure->text];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    const char *slash = strrchr(draft->path, '/');
    return fail_input(draft->failure, "%s %s", slash && slash[1] ? slash + 1 : draft->path, text);
}

bool draft_refuse_size(struct draft *draft)
{
    return draft_refuse(draft, "is too large: the limits are %d tasks and %d edges", DAG_MAX_TASKS,
                        DAG_MAX_EDGES);
}

void draft_free(struct draft *draft)
{
    free(draft->tasks.items);
    free(draft->names.items);
    free(draft->edges.items);
}

static void settle_durations(struct draft *draft, double unstated_ns)
{
    struct graph_file *file = draft->file;
    struct draft_task *tasks = draft->tasks.items;
    for (size_t task = 0; task < file->tasks; task++) {
        file->unstated += isnan(tasks[task].ns) != 0;
        file->work_ns += isnan(tasks[task].ns) ? 0 : tasks[task].ns;
    }
    if (unstated_ns == 0)
        unstated_ns = file->work_ns > 0 ? file->work_ns / (double)(file->tasks - file->unstated)
                                        : DEFAULT_TASK_NS;
    for (size_t task = 0; task < file->tasks; task++)
        if (isnan(tasks[task].ns))
            tasks[task].ns = unstated_ns;
    file->unstated_ns = unstated_ns;
    file->work_ns += (double)file->unstated * unstated_ns;
}

/* Every task that never became ready has an input that did not either. */
static uint32_t stuck_input(const struct dag *dag, const uint32_t *missing, uint32_t task)
{
    const uint32_t *input = dag->inputs.items + dag->inputs.first[task];
    while (missing[*input] == 0)
        input++;
    return *input;
}

static bool refuse_cycle(struct draft *draft, const struct dag *dag, const uint32_t *missing)
{
    uint32_t *next = allocate(dag->tasks, sizeof *next); /* 1 + the task that it leads to */
    uint32_t task = 0;
    while (missing[task] == 0)
        task++;
    for (bool closed = false; !closed;) {
        uint32_t input = stuck_input(dag, missing, task);
        closed = next[input] != 0;
        next[input] = task + 1;
        task = input;
    }
    size_t length = 1;
    uint32_t first = task;
    for (uint32_t at = next[task] - 1; at != task; at = next[at] - 1, length++)
        first = at < first ? at : first;
    char *names = NULL;
    task = first;
    for (size_t i = 0; i <= length && i <= NAMED_IN_A_CYCLE; i++, task = next[task] - 1)
        append_text(&names, " -> ", draft->names.items + draft->tasks.items[task].name);
    draft_refuse(draft, "has a cycle of %zu task%s, so it could never finish: %s%s", length,
                 length == 1 ? "" : "s", names, length > NAMED_IN_A_CYCLE ? " -> ..." : "");
    free(names);
    free(next);
    return false;
}

struct start {
    double ns;
    uint32_t rank; /* in an order that keeps the dependencies, which settles ties */
    uint32_t task;
};

static int by_start(const void *left, const void *right)
{
    const struct start *a = left, *b = right;
    return a->ns != b->ns ? (a->ns > b->ns) - (a->ns < b->ns) : (int)a->rank - (int)b->rank;
}

/* Lists the tasks by their earliest start. False if there is a cycle. */
static bool order_tasks(struct draft *draft, const struct dag *dag, struct start *order)
{
    uint32_t *missing = allocate(dag->tasks, sizeof *missing);
    double *ready_ns = allocate(dag->tasks, sizeof *ready_ns);
    uint32_t count = 0;
    for (uint32_t task = 0; task < dag->tasks; task++)
        if ((missing[task] = dag->inputs.first[task + 1] - dag->inputs.first[task]) == 0)
            order[count++].task = task;
    for (uint32_t rank = 0; rank < count; rank++) {
        uint32_t task = order[rank].task;
        order[rank] = (struct start){ready_ns[task], rank, task};
        double end_ns = ready_ns[task] + draft->tasks.items[task].ns;
        draft->file->span_ns = fmax(draft->file->span_ns, end_ns);
        for (uint32_t at = dag->outputs.first[task]; at < dag->outputs.first[task + 1]; at++) {
            uint32_t output = dag->outputs.items[at];
            ready_ns[output] = fmax(ready_ns[output], end_ns);
            if (--missing[output] == 0)
                order[count++].task = output;
        }
    }
    bool ok = count == dag->tasks || refuse_cycle(draft, dag, missing);
    qsort(order, count, sizeof *order, by_start);
    free(missing);
    free(ready_ns);
    return ok;
}

/* The next lap starts after the last task, which is an added one unless there is a single sink. */
static bool make_lap(struct draft *draft, const struct dag *dag, const struct start *order)
{
    struct graph_file *file = draft->file;
    uint32_t *place = allocate(dag->tasks, sizeof *place);
    size_t sinks = 0;
    for (uint32_t i = 0; i < dag->tasks; i++) {
        place[order[i].task] = i;
        sinks += dag->outputs.first[i] == dag->outputs.first[i + 1];
    }
    uint32_t last = dag->tasks - (sinks == 1);
    struct dag_edges edges = {0};
    for (uint32_t i = 0; i < dag->tasks; i++) {
        uint32_t task = order[i].task;
        for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
            dag_connect(&edges, place[dag->inputs.items[at]], i);
        if (dag->inputs.first[task] == dag->inputs.first[task + 1])
            dag_connect(&edges, last, i);
        if (dag->outputs.first[task] == dag->outputs.first[task + 1] && i != last)
            dag_connect(&edges, i, last);
    }
    free(place);
    if (!dag_create(&file->dag, last + 1, &edges, draft->failure))
        return false;
    double mean_ns = file->work_ns / (double)file->tasks;
    file->dag.segments = dag->tasks;
    file->dag.weights[last] = 0;
    for (uint32_t i = 0; i < dag->tasks; i++)
        file->dag.weights[i] = (float)(draft->tasks.items[order[i].task].ns / mean_ns);
    return true;
}

bool draft_finish(struct draft *draft, double unstated_ns)
{
    struct graph_file *file = draft->file;
    file->tasks = draft->tasks.count;
    if (file->tasks == 0)
        return draft_refuse(draft, "has no tasks");
    if (file->tasks > DAG_MAX_TASKS || draft->edges.count > DAG_MAX_EDGES)
        return draft_refuse_size(draft);
    settle_durations(draft, unstated_ns);
    if (file->work_ns == 0)
        return draft_refuse(draft, "has no work: every task takes no time");

    struct dag stated;
    if (!dag_create(&stated, file->tasks, &draft->edges, draft->failure))
        return false;
    file->edges = stated.inputs.first[stated.tasks] - draft->implied_edges;
    struct start *order = allocate(file->tasks, sizeof *order);
    bool ok = order_tasks(draft, &stated, order) && make_lap(draft, &stated, order);
    free(order);
    dag_destroy(&stated);
    return ok;
}
