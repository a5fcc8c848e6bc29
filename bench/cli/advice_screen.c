/* The answer of `advise`. */
#include "analysis/advice.h"
#include "cli/screen.h"
#include "support/table.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

/* Of the cores' time. */
static const double NOTABLE_LOAD = 0.1;
/* Starting a process and the kernel's ticks blur a shorter run. */
static const double SHORTEST_RUN_NS = 100e6;

static shown show_speedup(double value)
{
    shown text = {"-"};
    if (!isnan(value))
        snprintf(text.text, sizeof text.text, "%.2f", value);
    return text;
}

static void add_table(text_list *lines, table *t)
{
    capture printed;
    table_print(t, capture_begin(&printed));
    text_list rows = capture_lines(&printed);
    APPEND(*lines, "");
    FOR_EACH (row, rows)
        APPEND(*lines, *row);
    free(rows.items);
}

static void add_graph(text_list *lines, const advice *a)
{
    const advised_graph *graph = &a->of.graph;
    table t = {0};
    table_row(&t, "tasks\t%.0f, of %s on average", graph->tasks, show_duration(a->g_ns).text);
    table_row(&t, "dependencies\t%.0f", graph->edges);
    table_row(&t, "work\t%s", show_duration(graph->work_ns).text);
    table_row(&t, "span\t%s, the longest chain", show_duration(graph->span_ns).text);
    table_row(&t, "the shape allows\ta speed-up of %s on any number of cores",
              show_number(graph->work_ns / graph->span_ns).text);
    table_row(&t, "\tand %.2f on these, by a greedy schedule with no overhead", graph->limit);
    add_table(lines, &t);

    table_row(&t, "speed-up on\tyour tasks [95%% interval]\ta tenth the size\tten times the size");
    FOR_EACH (r, a->reaches)
        table_row(&t, "%s\t%s\t%s\t%s", r->executor, show_estimate(r->speedup, show_speedup).text,
                  show_speedup(r->finer).text, show_speedup(r->coarser).text);
    add_table(lines, &t);
}

static void add_graph_notes(text_list *lines, const advised_graph *graph)
{
    for (const char *note = graph->notes; note && *note; note += *note == '\n') {
        int length = (int)strcspn(note, "\n");
        add_wrapped(lines, lasting_format("%.*s", length, note));
        note += length;
    }
    if (is_scaled_down(graph))
        add_wrapped(
            lines,
            lasting_format("The graph was scaled down to save time: %s were replayed, at a mean of "
                           "%s. The speed-ups are carried over from there to its real size.",
                           graph->replayed_tasks < graph->tasks
                               ? lasting_format("%.0f tasks from its middle", graph->replayed_tasks)
                               : "all its tasks",
                           show_duration(graph->replayed_g_ns).text));
    add_wrapped(lines, "Replayed tasks only compute. The replay cannot see locks, I/O or caches.");
}

static void add_program(text_list *lines, const advice *a)
{
    const watched_program *seen = &a->of.program;
    table t = {0};
    table_row(&t, "run time\t%s, with %s of CPU time", show_duration(seen->wall_ns).text,
              show_duration(seen->cpu_ns).text);
    table_row(&t, "threads\t%.0f at once, on %g CPUs", seen->threads, seen->cpus);
    table_row(&t, "blocking waits\t%.0f, and %.0f preemptions", seen->waits, seen->preemptions);
    table_row(&t, "work between waits\t%s", show_duration(a->g_ns).text);
    table_row(&t, "ready, not running\t%s over all threads", show_duration(seen->ready_ns).text);
    table_row(&t, "idle cores\t%.0f%% of the time",
              100 * seen->idle_ns / (seen->cpus * seen->wall_ns));
    table_row(&t, "a wait costs here\tup to %s on threads, and %s on fibers",
              show_duration(a->wait_cost_ns).text, show_duration(a->fiber_cost_ns).text);
    add_table(lines, &t);
}

static void add_program_notes(text_list *lines, const watched_program *seen)
{
    add_wrapped(lines,
                "The kernel cannot see spinning, which counts as work here. Nor does it tell "
                "a wait for a thread from one for I/O or a timer, which fibers do not shorten.");
    double load = seen->other_load_ns / (seen->cpus * seen->wall_ns);
    if (seen->status != 0)
        add_wrapped(lines,
                    lasting_format("Warning: the command ended with status %.0f.", seen->status));
    if (seen->wall_ns < SHORTEST_RUN_NS)
        add_wrapped(lines,
                    "Warning: the command ran too briefly to show much more than its start.");
    else if (load > NOTABLE_LOAD)
        add_wrapped(lines,
                    lasting_format("Warning: other programs used %.0f%% of the CPUs while the "
                                   "command ran.",
                                   100 * fmin(load, 1)));
}

text_list advice_screen(const summary *s, const advice *a)
{
    text_list lines = {0};
    bool graph = a->of.kind == GRAPH_SUBJECT;
    APPEND(lines, machine_line(s));
    (graph ? add_graph : add_program)(&lines, a);
    APPEND(lines, "");
    add_wrapped(&lines, a->recommendation);
    APPEND(lines, "");
    if (graph)
        add_graph_notes(&lines, &a->of.graph);
    else
        add_program_notes(&lines, &a->of.program);
    FOR_EACH (w, s->warnings)
        if (lines.count + 3 < SCREEN_LINES)
            add_wrapped(&lines, lasting_format("Warning: %s", w->text));
    return lines;
}
