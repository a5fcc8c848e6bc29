/* The commands that measure: run, costs and claims. */
#include "cli/commands.h"
#include "cli/report.h"
#include "measure/sampling.h"
#include "measure/session.h"
#include "measure/trial.h"
#include "support/fields.h"
#include "support/table.h"
#include "support/units.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* ---- --dry-run ---- */

/* `threads` has one for each task of a step, stage or lane. */
static double most_threads(const plan *p, long workers)
{
    double most = (double)workers;
    FOR_EACH (b, p->blocks) {
        FOR_EACH (at, b->points) {
            const sample *of = &at->identity;
            if (of->kind != SAMPLE_SWEEP || of->graph.workers != workers ||
                strcmp(of->executor, "threads") != 0)
                continue;
            const struct graph_params *params = &((const trial *)at->own)->cell->params;
            most = fmax(most, (double)(params->shape.width * params->cores));
        }
    }
    return most;
}

static json_t *describe_plan(const plan *p, const cores *c)
{
    json_t *out = json_pack("{s[] s[] s[]}", "cpus", "workers", "threads");
    const json_t *sweep = json_object_get(p->record, "sweep");
    long used = c->count;
    double samples = 0;
    FOR_EACH (b, p->blocks) {
        FOR_EACH (at, b->points) {
            used = at->identity.graph.cores > used ? at->identity.graph.cores : used;
            samples += at->rounds;
        }
    }
    for (long i = 0; i < used; i++)
        json_array_append_new(field_array(out, "cpus"), json_integer(c->cpus[i]));
    size_t i;
    json_t *workers;
    json_array_foreach (json_object_get(sweep, "workers"), i, workers) {
        json_array_append(field_array(out, "workers"), workers);
        json_array_append_new(field_array(out, "threads"),
                              number_or_null(most_threads(p, json_integer_value(workers))));
    }
    field_set_number(out, "cores", c->count);
    json_object_set_new(out, "cpus_left_out", json_string(c->left_out));
    field_copy(out, sweep, (const char *[]){"scenarios", "executors", "grains_ns", NULL});
    field_set_number(out, "samples", samples);
    field_set_number(out, "rounds_seconds", ceil(p->rounds_s));
    field_set_number(out, "seconds", plan_seconds(p));
    return out;
}

static void add_list(table *lines, const char *title, const json_t *items)
{
    char *text = NULL;
    size_t i;
    const json_t *item;
    json_array_foreach (items, i, item)
        append_text(&text, ", ",
                    json_is_string(item) ? json_string_value(item)
                                         : show_exact(json_number_value(item)).text);
    if (text)
        table_row(lines, "%s\t%s", title, text);
    free(text);
}

static void print_plan(const json_t *described)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    size_t i;
    const json_t *cpu;
    json_array_foreach (json_object_get(described, "cpus"), i, cpu)
        hwloc_bitmap_set(set, (unsigned)json_integer_value(cpu));
    char cpus[256];
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, set);
    hwloc_bitmap_free(set);

    table lines = {0};
    table_row(&lines, "cores\t%.0f, on CPUs %s", field_number(described, "cores"), cpus);
    if (*field_text(described, "cpus_left_out"))
        table_row(&lines, "left out\tCPUs %s, as another kind of core",
                  field_text(described, "cpus_left_out"));
    add_list(&lines, "workers", json_object_get(described, "workers"));
    add_list(&lines, "most threads", json_object_get(described, "threads"));
    add_list(&lines, "scenarios", json_object_get(described, "scenarios"));
    add_list(&lines, "executors", json_object_get(described, "executors"));
    table_row(&lines, "samples\tat least %.0f, in about %.0f s", field_number(described, "samples"),
              field_number(described, "rounds_seconds"));
    table_row(&lines, "time\tup to about %.0f s", field_number(described, "seconds"));
    puts("The plan. Nothing has been measured.");
    table_print(&lines, stdout);
}

static int dry_run(const options *o)
{
    static cores c;
    static plan p;
    if (o->topology)
        cores_select_from_file(&c, o->topology, o->cpus.items, o->cpus.count);
    else
        cores_select(&c, o->cpus.items, o->cpus.count);
    p = plan_make(o, &c, catalog_installed());
    json_t *described = describe_plan(&p, &c);
    (o->json ? print_json : print_plan)(described);
    json_decref(described);
    return STATUS_DONE;
}

/* ---- Measuring ---- */

static void say_how_to_resume(int number)
{
    static const char message[] = "\nweft-bench: interrupted. The samples so far are kept; the "
                                  "same command with --resume finishes the run.\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    signal(number, SIG_DFL);
    raise(number);
}

/* Now, while it is not too late to mend them. */
static void say_conditions(session *s)
{
    print_machine_warnings(session_results(s)->machine, stderr);
    if (*session_cores(s)->left_out)
        complain("CPUs %s are left out, as another kind of core; --cpus chooses others",
                 session_cores(s)->left_out);
    char *withheld = runner_withheld_variables();
    if (withheld)
        complain("runners do not inherit %s; --env NAME=VALUE sets a variable for them", withheld);
    free(withheld);
}

int measure_into_folder(const options *o, const char **folder)
{
    static cores c;
    static plan p;
    cores_select(&c, o->cpus.items, o->cpus.count);
    p = plan_make(o, &c, catalog_installed());
    session *s = session_open(o, &c, &p);
    *folder = session_folder(s);
    say_conditions(s);
    fprintf(stderr, "%s %s\n", o->resume ? "Resuming" : "Measuring into", *folder);

    sighandler_t before = signal(SIGINT, say_how_to_resume);
    if (before == SIG_IGN || o->subject) /* advise cannot be resumed */
        signal(SIGINT, before);
    sampling_run(s, &p);
    signal(SIGINT, before);
    return session_close(s) ? STATUS_DONE : STATUS_FAILED;
}

static int measure(const options *given, purpose what)
{
    options o = *given;
    o.purpose = what;
    if (o.dry_run)
        return dry_run(&o);
    if (o.topology || o.json)
        fail(STATUS_USAGE, "--%s is for --dry-run only", o.topology ? "topology" : "json");
    const char *folder;
    int measured = measure_into_folder(&o, &folder);
    int reported = report_folder(folder, &o);
    return measured != STATUS_DONE ? measured : reported;
}

static int run_sweep(const options *o)
{
    return measure(o, MEASURE_SWEEP);
}

static int run_costs(const options *o)
{
    return measure(o, MEASURE_COSTS);
}

static int run_claims(const options *o)
{
    return measure(o, MEASURE_CLAIMS);
}

const command run_command = {.name = "run",
                             .purpose = "sweep the task size on each executor, fit and plot",
                             .accepts = OPTION_MEASURE | OPTION_EXECUTOR | OPTION_SWEEP,
                             .run = run_sweep};

const command costs_command = {.name = "costs",
                               .purpose = "time single operations, ours beside other libraries'",
                               .accepts = OPTION_MEASURE | OPTION_ONLY,
                               .run = run_costs};

const command claims_command = {
    .name = "claims",
    .purpose = "measure all that the cost claims need, then give a verdict on each",
    .accepts = OPTION_MEASURE | OPTION_EXECUTOR | OPTION_SWEEP,
    .run = run_claims};
