/* weft-bench apply: runs a real workload once, in this process, and keeps its output. */
#include "cli/commands.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/screen.h"
#include "output.h"
#include "runner/executor.h"
#include "runner/placement.h"
#include "support/cgroup.h"
#include "support/cores.h"
#include "support/fail.h"
#include "support/system.h"
#include "support/units.h"

/* The MD5 chain, and reading and writing a PNG, leave nothing for more to do. */
enum { MAX_DEFAULT_WORKERS = 16 };

/* Frames or rows in flight for each core. As fast as a sweep's 4, with less memory to page in. */
enum { WIDTH = 2 };

static const struct scenario *choose_workload(const char *name)
{
    char *choices = NULL;
    for (const struct scenario *const *row = scenarios; *row; row++)
        if ((*row)->workload && strcasecmp((*row)->name, name) == 0)
            return *row;
    for (const struct scenario *const *row = scenarios; *row; row++)
        if ((*row)->workload)
            append_text(&choices, ", ", (*row)->name);
    fail(STATUS_USAGE,
         "this build has no workload '%s'; it has: %s (flac is built where libsndfile and libmd "
         "are found, dither where libpng is)",
         name, choices ? choices : "none");
}

static const char *choose_executor(const char *name, const struct scenario *workload)
{
    const char *reason = "no executor of that name runs workloads";
    for (const struct executor *const *row = executors; *row; row++)
        if (strcasecmp((*row)->name, name) == 0 && !(reason = executor_refusal(*row, workload)))
            return (*row)->name;

    char *choices = NULL;
    for (const struct executor *const *row = executors; *row; row++)
        if (!executor_refusal(*row, workload))
            append_text(&choices, ", ", (*row)->name);
    fail(STATUS_USAGE, "cannot apply %s on '%s': %s; choose from: %s", workload->name, name, reason,
         choices);
}

static void require_one(const char *option, size_t count)
{
    if (count > 1)
        fail(STATUS_USAGE, "apply runs once, so %s takes one value, not %zu", option, count);
}

static double choose_grain(const options *o, const struct scenario *workload)
{
    if (o->grains_ns.count == 0)
        return 0;
    double grain = o->grains_ns.items[0];
    if (grain < workload->min_grain_ns || grain > workload->max_grain_ns)
        fail(STATUS_USAGE, "%s can be cut to grains from %s to %s, not %s", workload->name,
             show_duration(workload->min_grain_ns).text, show_duration(workload->max_grain_ns).text,
             show_duration(grain).text);
    return grain;
}

/* Without hwloc, which takes as long to start as a short file takes to encode. */
static int usable_cpus(void)
{
    struct cpu_mask mask = mask_of_caller();
    double cpus = CPU_COUNT_S(sizeof mask.sets, mask.sets);
    return (int)fmax(fmin(cpus, cgroup_cpu_quota(THIS_PROCESS)), 1);
}

/* The run writes its trace to `recorded`, since a process can have only one output at a time. */
static FILE *begin_trace(const options *o, const char *executor, capture *recorded)
{
    if (strcmp(executor, "fibers") != 0 && strcmp(executor, "callbacks") != 0)
        fail(STATUS_USAGE, "--trace needs an executor on libweft: fibers or callbacks");
    if (strcmp(o->trace, o->operands[2]) == 0)
        fail(STATUS_USAGE, "--trace: %s is the output; name another file", o->trace);
    return capture_begin(recorded);
}

static void store_trace(const options *o, capture *recorded)
{
    struct output file;
    struct failure failure;
    if (fclose(recorded->stream) != 0)
        fail(STATUS_FAILED, "out of memory");
    struct graph_params names = {.input = o->operands[1], .output = o->trace};
    bool ok = output_open(&file, &names, &failure) &&
              (fwrite(recorded->text, 1, recorded->size, file.stream) == recorded->size ||
               output_failed(&file, errno, &failure)) &&
              output_commit(&file, &failure);
    output_close(&file);
    free(recorded->text);
    if (!ok)
        fail(failure.bad_input ? STATUS_USAGE : STATUS_FAILED, "--trace: %s", failure.text);
}

static int apply(const options *o)
{
    require_one("--executor", o->executors.count);
    require_one("--workers", o->workers.count);
    require_one("--grain", o->grains_ns.count);
    const struct scenario *workload = choose_workload(o->operands[0]);
    const char *executor =
        choose_executor(o->executors.count ? o->executors.items[0] : "fibers", workload);

    /* Pinned only on request: two of these at once would pile onto the same cores. */
    static cores pinned;
    if (o->cpus.count)
        cores_select(&pinned, o->cpus.items, o->cpus.count);
    int cpus = o->cpus.count ? pinned.count : usable_cpus();
    int workers = o->cpus.count || cpus < MAX_DEFAULT_WORKERS ? cpus : MAX_DEFAULT_WORKERS;
    if (o->workers.count)
        workers = o->workers.items[0];
    if (strcasecmp(executor, serial_executor.name) == 0)
        workers = 1;
    capture recorded;
    struct sample_request request = {
        .scenario = workload->name,
        .executor = executor,
        .workers = (size_t)workers,
        .cpus = o->cpus.count ? pinned.cpus : NULL,
        .trace = o->trace ? begin_trace(o, executor, &recorded) : NULL,
        .graph = {.shape.width = WIDTH,
                  .cores = (size_t)(workers < cpus ? workers : cpus),
                  .grain_ns = choose_grain(o, workload),
                  .input = o->operands[1],
                  .output = o->operands[2]},
    };

    struct sample_reply reply;
    struct failure failure;
    double start = system_seconds();
    if (!sample_take(&request, &reply, &failure))
        fail(failure.bad_input ? STATUS_USAGE : STATUS_FAILED, "%s", failure.text);
    /* Not on standard output, which may be the output file. */
    (void)fprintf(stderr, "%s: %s on %s with %d worker%s\n", request.graph.output,
                  show_duration(1e9 * (system_seconds() - start)).text, executor, workers,
                  workers == 1 ? "" : "s");
    sample_reply_free(&reply);
    if (request.trace)
        store_trace(o, &recorded);
    return STATUS_DONE;
}

const command apply_command = {
    .name = "apply",
    .operands = "WORKLOAD IN OUT",
    .purpose = "run a real workload once and keep its output",
    .min_operands = 3,
    .max_operands = 3,
    .accepts = OPTION_EXECUTOR | OPTION_CPUS | OPTION_GRAIN | OPTION_TRACE,
    .run = apply,
};
