/* In place of the readers, in a build without their libraries. */
#include "graphs/graph_file.h"

bool graph_file_read(const char *path, double unstated_ns, struct graph_file *file,
                     struct failure *failure)
{
    (void)unstated_ns;
    *file = (struct graph_file){0};
    return fail_input(failure,
                      "this build cannot read %s: install libgraphviz-dev and "
                      "libyajl-dev, and build again",
                      path);
}

void graph_file_free(struct graph_file *file)
{
    (void)file;
}
