#include "graphs/draft.h"

/* A lap lists the tasks by their earliest start, so neighbours there run at about the same time. */
bool graph_file_middle(const struct graph_file *file, size_t count, struct graph_file *part,
                       struct failure *failure)
{
    const struct dag *dag = &file->dag;
    size_t middle = 0;
    for (double work = 0; (work += dag->weights[middle]) < (double)file->tasks / 2;)
        middle++;
    size_t first = middle > count / 2 ? middle - count / 2 : 0;
    first = first < file->tasks - count ? first : file->tasks - count;

    *part = (struct graph_file){0};
    struct draft draft = {.path = "the middle of the graph", .file = part, .failure = failure};
    for (size_t task = first; task < first + count; task++) {
        PUSH(draft.tasks, ((struct draft_task){.ns = dag->weights[task]}));
        for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
            if (dag->inputs.items[at] >= first && dag->inputs.items[at] < task)
                dag_connect(&draft.edges, dag->inputs.items[at] - first, task - first);
    }
    bool ok = draft_finish(&draft, 0);
    draft_free(&draft);
    return ok;
}
