#include "measure/runner.h"

#include "support/child.h"
#include "support/fail.h"

#include <stdlib.h>

const struct catalog *runner_catalog(void)
{
    static struct catalog all;
    struct failure failure = {0};
    if (!all.count && !catalog_load(&all, NULL, &failure))
        fail(STATUS_FAILED, "%s", failure.text);
    return &all;
}

bool runner_take(const struct sample_request *request, const struct catalog_entry *entry,
                 double limit_s, int busy, struct sample_reply *reply, struct failure *failure)
{
    char *line = sample_request_format(request, failure);
    if (!line)
        return false;
    child process = {.argv = (const char *[]){entry->runner, NULL},
                     .input = line,
                     .cpus = request->cpus,
                     .cpu_count = request->cpus ? (int)request->graph.cores : 0,
                     .limit_s = limit_s,
                     .busy = busy};
    char *problem = NULL;
    char *output = child_output(&process, &problem);

    struct failure said = {0};
    bool parsed = sample_reply_parse(output, reply, &said);
    if (parsed && problem)
        sample_reply_free(reply);
    if (!parsed && *output)
        fail_run(failure, "%s: %s", problem ? problem : "failed", said.text);
    else if (!parsed || problem)
        fail_run(failure, "%s", problem ? problem : "gave no answer");
    failure->bad_input = said.bad_input;

    bool taken = parsed && !problem;
    free(problem);
    free(output);
    free(line);
    return taken;
}
