#include "graphs/taskflow.h"

#include <stdlib.h>
#include <string.h>

#define CLUSTER "cluster_"

static void imply(struct draft *draft, Agnode_t *from, Agnode_t *to)
{
    if (!agedge(agroot(from), from, to, NULL, 0) && agedge(agroot(from), from, to, NULL, 1))
        draft->implied_edges++;
}

/* Whether it waits for a task of the cluster, other than those of its own subflow. */
static bool waits_inside(Agraph_t *cluster, Agnode_t *node)
{
    char *name = format_text(CLUSTER "%s", agnameof(node));
    Agraph_t *subflow = agsubg(cluster, name, 0);
    free(name);
    for (Agedge_t *edge = agfstin(cluster, node); edge; edge = agnxtin(cluster, edge))
        if (!subflow || !agsubnode(subflow, agtail(edge), 0))
            return true;
    return false;
}

static void nest(struct draft *draft, Agraph_t *cluster, Agnode_t *holder)
{
    Agraph_t *root = agroot(cluster);
    LIST(Agnode_t *) before = {0};
    for (Agedge_t *edge = agfstin(root, holder); edge; edge = agnxtin(root, edge))
        if (!agsubnode(cluster, agtail(edge), 0))
            PUSH(before, agtail(edge));
    for (Agnode_t *node = agfstnode(cluster); node; node = agnxtnode(cluster, node)) {
        if (node == holder)
            continue;
        for (size_t i = waits_inside(cluster, node) ? 0 : before.count; i-- > 0;)
            imply(draft, before.items[i], node);
        if (!agfstout(root, node))
            imply(draft, node, holder);
    }
    free(before.items);
}

/* A module's task has a label that ends in "[m1]" if that of its cluster is "m1". The result is
 * a table: a node for each such mark, whose attribute "holder" names the task. */
static Agraph_t *find_modules(struct draft *draft, Agraph_t *graph)
{
    Agraph_t *modules = agopen("modules", Agdirected, NULL);
    bool reused = false;
    for (Agnode_t *node = agfstnode(graph); node; node = agnxtnode(graph, node)) {
        const char *shape = agget(node, "shape"), *label = agget(node, "label");
        const char *mark = label ? strrchr(label, '[') : NULL;
        if (!mark || !shape || strcmp(shape, "box3d") != 0)
            continue;
        char *name = format_text("%.*s", (int)strcspn(mark + 1, "]"), mark + 1);
        if (agnode(modules, name, 0))
            reused = true;
        else
            agsafeset(agnode(modules, name, 1), "holder", agnameof(node), "");
        free(name);
    }
    if (reused)
        draft_note(draft, "A Taskflow module that is used several times counts only once.");
    return modules;
}

static int by_appearance(const void *left, const void *right)
{
    return (int)AGSEQ(*(Agraph_t *const *)left) - (int)AGSEQ(*(Agraph_t *const *)right);
}

void taskflow_complete(struct draft *draft, Agraph_t *graph)
{
    LIST(Agraph_t *) clusters = {0};
    PUSH(clusters, graph);
    for (size_t i = 0; i < clusters.count; i++)
        for (Agraph_t *inner = agfstsubg(clusters.items[i]); inner; inner = agnxtsubg(inner))
            PUSH(clusters, inner);
    /* A holder comes before what it holds, so it has its own inputs by then. */
    qsort(clusters.items, clusters.count, sizeof *clusters.items, by_appearance);

    Agraph_t *modules = find_modules(draft, graph);
    for (size_t i = 0; i < clusters.count; i++) {
        Agraph_t *cluster = clusters.items[i];
        char *label = agget(cluster, "label");
        if (!label || strncmp(agnameof(cluster), CLUSTER, strlen(CLUSTER)) != 0)
            continue;
        Agnode_t *module = agnode(modules, label, 0);
        char *name = module ? agget(module, "holder") : agnameof(cluster) + strlen(CLUSTER);
        Agnode_t *holder = agnode(graph, name, 0);
        if (holder)
            nest(draft, cluster, holder);
    }
    agclose(modules);
    free(clusters.items);
}
