/* Graphviz DOT, through cgraph: a node is a task, and `a -> b` makes b wait for a. */
#include "graphs/taskflow.h"
#include "support/values.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_TASK_NS 1e16

/* cgraph's callbacks have no argument for this. */
static struct {
    const char *at, *end;
    size_t nodes, edges;
    char *errors;
    jmp_buf past_limit;
} source;

static int read_more(void *channel, char *buffer, int size)
{
    (void)channel;
    size_t count = (size_t)(source.end - source.at);
    count = count < (size_t)size ? count : (size_t)size;
    memcpy(buffer, source.at, count);
    source.at += count;
    return (int)count;
}

/* One short statement can join thousands of nodes to thousands, and cgraph has no way to stop it.
 * So this jumps out, and the graph is lost: the program is about to end with the refusal. */
static long count_object(void *state, int kind, char *name, IDTYPE *id, int create)
{
    source.nodes += create && kind == AGNODE;
    source.edges += create && kind == AGEDGE;
    if (source.nodes > DAG_MAX_TASKS || source.edges > GRAPH_FILE_MAX_DOT_EDGES)
        longjmp(source.past_limit, 1);
    return AgIdDisc.map(state, kind, name, id, create);
}

static int keep_error(char *text)
{
    if (!source.errors || strlen(source.errors) < 200)
        append_text(&source.errors, "", text);
    return 0;
}

static Agraph_t *parse(struct draft *draft)
{
    static Agiodisc_t io;
    static Agiddisc_t ids;
    static Agdisc_t discipline;
    io = AgIoDisc;
    io.afread = read_more;
    ids = AgIdDisc;
    ids.map = count_object;
    discipline = AgDefaultDisc;
    discipline.io = &io;
    discipline.id = &ids;
    agseterrf(keep_error);
    agreseterrors();
    agreadline(1);

    Agraph_t *graph = agread(&source, &discipline);
    size_t graphs = graph != NULL;
    for (Agraph_t *more; graph && (more = agread(&source, &discipline)); graphs++)
        agclose(more);
    const char *error = source.errors ? strstr(source.errors, "Error: ") : NULL;
    error = error ? error + strlen("Error: ") : graph ? NULL : "it has no graph";
    bool ok = false;
    if (error && strstr(error, "memory exhausted")) {
        draft_refuse(draft, "nests or chains more in one statement than Graphviz can parse; write "
                            "an edge to a statement");
    } else if (error) {
        bool unquoted = source.errors && strstr(source.errors, "badly delimited number");
        draft_refuse(draft, "is neither a Chrome trace nor valid DOT: %.*s%s",
                     (int)strcspn(error, "\n\r\x1b"), error,
                     unquoted ? "; a number with a unit needs quotes, as in duration=\"12us\""
                              : "");
    } else if (graphs > 1) {
        draft_refuse(draft, "holds %zu graphs; give one at a time", graphs);
    } else {
        ok = agisdirected(graph) ||
             draft_refuse(draft, "is an undirected graph, which does not say who waits for whom; "
                                 "write 'digraph' and 'a -> b'");
    }
    free(source.errors);
    if (!ok && graph)
        agclose(graph);
    return ok ? graph : NULL;
}

/* Nodes are numbered from 1 as they first appear. */
static size_t task_of(Agnode_t *node)
{
    return AGSEQ(node) - 1;
}

/* ninja and Taskflow name a node by its address, and put what people know into its label. */
static uint32_t keep_name(struct draft *draft, Agnode_t *node)
{
    const char *name = agnameof(node);
    const char *label = agget(node, "label");
    if (!label || !*label || strcmp(label, "\\N") == 0 || strcmp(label, name) == 0)
        return draft_name(draft, name, strlen(name));
    bool address = strncmp(name + (name[0] == 'p'), "0x", 2) == 0;
    char *both = address ? format_text("%s", label) : format_text("%s (%s)", name, label);
    uint32_t place = draft_name(draft, both, strlen(both));
    free(both);
    return place;
}

static const char *duration_of(Agraph_t *graph, Agnode_t *node)
{
    for (Agsym_t *key = NULL; (key = agnxtattr(graph, AGNODE, key));)
        if (strcasecmp(key->name, "duration") == 0 && *agxget(node, key))
            return agxget(node, key);
    return NULL;
}

static bool add_task(struct draft *draft, Agraph_t *graph, Agnode_t *node)
{
    struct draft_task task = {NAN, keep_name(draft, node)};
    const char *duration = duration_of(graph, node);
    value_rule rule = {VALUE_DURATION, 0, LONGEST_TASK_NS};
    char *problem = duration ? read_value(duration, rule, &task.ns) : NULL;
    bool ok = !problem || draft_refuse(draft, "has a bad duration for the task '%s': %s",
                                       draft->names.items + task.name, problem);
    free(problem);
    PUSH(draft->tasks, task);
    return ok;
}

static bool read_source(struct draft *draft)
{
    Agraph_t *graph = parse(draft);
    if (!graph)
        return false;
    if (strcmp(agnameof(graph), "Taskflow") == 0)
        taskflow_complete(draft, graph);
    bool ok = true;
    for (Agnode_t *node = agfstnode(graph); ok && node; node = agnxtnode(graph, node)) {
        ok = add_task(draft, graph, node);
        for (Agedge_t *edge = agfstin(graph, node); edge; edge = agnxtin(graph, edge))
            dag_connect(&draft->edges, task_of(agtail(edge)), task_of(node));
    }
    agclose(graph);
    return ok;
}

bool read_dot(struct draft *draft, const char *text, size_t length)
{
    source = (typeof(source)){.at = text, .end = text + length};
    if (length <= GRAPH_FILE_MAX_DOT_BYTES) {
        if (setjmp(source.past_limit) == 0)
            return read_source(draft);
    }
    return draft_refuse(draft,
                        "is too large: the limits for DOT are %zu MiB, %d tasks and %d edges",
                        GRAPH_FILE_MAX_DOT_BYTES >> 20, DAG_MAX_TASKS, GRAPH_FILE_MAX_DOT_EDGES);
}
