/* weft-bench advise: chooses the sweep that says whether fibers would help a graph or a program. */
#include "analysis/advice.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "graphs/graph_file.h"
#include "measure/watch.h"
#include "results/folder.h"
#include "support/cores.h"
#include "support/units.h"

#include <math.h>
#include <unistd.h>

/* So that a replay takes about half a minute at most: the tasks of one run of the graph, and its
 * work at the size that is judged and at the coarsest. */
enum { MOST_TASKS = 10000 };
static const double MOST_WORK_NS = 150e6, MOST_COARSE_WORK_NS = 300e6;
/* Tasks are not scaled below this, where the costs of all executors would begin to rule. */
static const double LEAST_SCALED_NS = 100e3;
static const double FINEST_NS = 20, COARSEST_NS = 3e6;

static const double SAMPLE_NS = 10e6;
enum { ROUNDS = 7 };

/* A command that fails sooner has not begun its work. */
static const double FALSE_START_NS = 1e9;

#define NAMES(...)                                                                                 \
    ((name_list){COUNT_OF(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__}})

static int measure_and_advise(options o, const subject *of, int workers)
{
    o.workers = (int_list){1, &workers};
    o.rounds = o.rounds ? o.rounds : ROUNDS;
    o.sample_ns = SAMPLE_NS;
    o.subject = subject_to_json(of);
    const char *folder;
    int measured = measure_into_folder(&o, &folder);
    json_decref(o.subject);
    int reported = report_folder(folder, &o);
    return measured != STATUS_DONE ? measured : reported;
}

/* Ends the program now, and not after a long command or a long file, if the folder is unfit. */
static int prepare(const options *o)
{
    static cores chosen;
    cores_select(&chosen, o->cpus.items, o->cpus.count);
    if (o->out || access(".", W_OK) != 0)
        folder_prepare(folder_to_create(o->out), o->overwrite);
    return chosen.count;
}

/* ---- A graph ---- */

/* As many tasks as there is time for, without making them shorter than need be. */
static size_t tasks_to_replay(const struct graph_file *file)
{
    double g_ns = fmin(file->work_ns / (double)file->tasks, LEAST_SCALED_NS);
    return (size_t)fmin(fmin(MOST_WORK_NS / g_ns, MOST_TASKS), (double)file->tasks);
}

static double greedy_speedup(const struct graph_file *file, int workers)
{
    return file->work_ns / graph_file_greedy_ns(file, (size_t)workers);
}

static number_list grains_around(const advised_graph *graph)
{
    static const double factors[] = {1e-4, 1e-3,       0.01, 0.03, 1 / REACH_STEP, 0.3, 1,
                                     3,    REACH_STEP, 100,  1e3};
    static double grains[COUNT_OF(factors)];
    number_list chosen = {0, grains};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        double grain_ns = factors[i] * graph->replayed_g_ns;
        bool in_time = grain_ns * graph->replayed_tasks <= MOST_COARSE_WORK_NS;
        bool telling = factors[i] <= REACH_STEP || grain_ns <= COARSEST_NS;
        if (factors[i] == 1 || (grain_ns >= FINEST_NS && in_time && telling))
            grains[chosen.count++] = grain_ns;
    }
    return chosen;
}

static int advise_on_file(options o)
{
    static struct graph_file file, part;
    struct failure failure;
    if (!graph_file_read(o.operands[0], o.unstated_ns, &file, &failure))
        fail(failure.bad_input ? STATUS_USAGE : STATUS_FAILED, "%s", failure.text);
    if (file.unstated > 0)
        append_text(&file.notes, "\n",
                    lasting_format("Tasks that state no duration: %zu. Each was given %s; --grain "
                                   "sets that.",
                                   file.unstated, show_duration(file.unstated_ns).text));
    int workers = prepare(&o);

    size_t count = tasks_to_replay(&file);
    const struct graph_file *replayed = count < file.tasks ? &part : &file;
    if (replayed == &part && !graph_file_middle(&file, count, &part, &failure))
        fail(STATUS_FAILED, "%s", failure.text);
    subject of = {.kind = GRAPH_SUBJECT,
                  .graph = {.tasks = (double)file.tasks,
                            .edges = (double)file.edges,
                            .work_ns = file.work_ns,
                            .span_ns = file.span_ns,
                            .cores = workers,
                            .limit = greedy_speedup(&file, workers),
                            .replayed_tasks = (double)count,
                            .replayed_g_ns = fmin(fmax(file.work_ns / (double)file.tasks, 1),
                                                  MOST_WORK_NS / (double)count),
                            .replayed_limit = greedy_speedup(replayed, workers),
                            .notes = file.notes}};

    o.dag = &replayed->dag;
    o.scenarios = NAMES("graph");
    o.executors = NAMES("fibers", "callbacks", "pool", "pool-spin", "threads");
    o.grains_ns = grains_around(&of.graph);
    return measure_and_advise(o, &of, workers);
}

/* ---- A program ---- */

static int advise_on_command(options o)
{
    if (o.unstated_ns > 0 || o.cpus.count)
        fail(STATUS_USAGE, "--%s is for a graph's file; a command runs as it is",
             o.cpus.count ? "cpus" : "grain");
    int workers = prepare(&o);
    subject of = {.kind = PROGRAM_SUBJECT, .program = watch_program(o.program)};
    int status = (int)of.program.status;
    if (status != 0 && of.program.wall_ns < FALSE_START_NS) {
        complain("%s ended at once with status %d, so there is no advice", o.program[0], status);
        return status;
    }
    /* Standard output is the command's alone: it may be a file or a pipe that carries data. */
    dup2(STDERR_FILENO, STDOUT_FILENO);

    /* A wait of the first graph mostly finds its core another thread, and of the second none. */
    o.scenarios = NAMES("fork-join", "wavefront");
    o.executors = NAMES("fibers", "threads");
    o.imbalances = (number_list){1, (double[]){1}};
    o.grains_ns = (number_list){4, (double[]){250, 2.5e3, 10e3, 100e3}};
    int advised = measure_and_advise(o, &of, workers);
    return status != 0 ? status : advised;
}

static int advise(const options *o)
{
    if ((o->operand_count == 1) == (o->program != NULL))
        fail(STATUS_USAGE, "advise takes either a graph's file, or -- and then a command");
    return o->operand_count ? advise_on_file(*o) : advise_on_command(*o);
}

const command advise_command = {
    .name = "advise",
    .operands = "FILE | -- COMMAND...",
    .purpose = "say whether fibers would help your task graph, or your program",
    .max_operands = 1,
    .accepts = OPTION_ADVISE | OPTION_CPUS | OPTION_REPORT,
    .run = advise};
