/* Schedules on paper: what a graph's shape allows, and how to deal it to lanes. */
#include <math.h>
#include <stdlib.h>

#include "dag.h"

#define SIMULATED_TASKS 100000

/* A binary heap with the earliest time on top. */
struct agenda {
    struct entry {
        double time;
        uint32_t id;
    } * entries;
    size_t count;
};

static void agenda_push(struct agenda *agenda, struct entry entry)
{
    size_t at = agenda->count++;
    for (; at > 0 && entry.time < agenda->entries[(at - 1) / 2].time; at = (at - 1) / 2)
        agenda->entries[at] = agenda->entries[(at - 1) / 2];
    agenda->entries[at] = entry;
}

static struct entry agenda_pop(struct agenda *agenda)
{
    struct entry *entries = agenda->entries;
    struct entry top = entries[0];
    struct entry last = entries[--agenda->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && entries[child + 1].time < entries[child].time;
        if (last.time < entries[child].time)
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return top;
}

double dag_weight(const void *arg, uint32_t task, uint64_t lap)
{
    (void)lap;
    return ((const struct dag *)arg)->weights[task];
}

static double latest_input(const struct dag *dag, uint32_t task, const double *ends)
{
    double latest = 0;
    for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
        latest = fmax(latest, ends[dag->inputs.items[at]]);
    return latest;
}

struct dag_extent dag_extent(struct dag_timing timing)
{
    double *ends = calloc(timing.dag->tasks, sizeof *ends);
    if (!ends)
        return (struct dag_extent){NAN, NAN};
    struct dag_extent extent = {0, 0};
    for (uint64_t lap = 0; lap < timing.laps; lap++) {
        for (uint32_t task = 0; task < timing.dag->tasks; task++) {
            double size = timing.size(timing.arg, task, lap);
            ends[task] = latest_input(timing.dag, task, ends) + size;
            extent.work += size;
            extent.span = fmax(extent.span, ends[task]);
        }
    }
    free(ends);
    return extent;
}

struct simulation {
    struct dag_timing timing;
    struct progress {
        uint32_t missing;
        uint64_t lap;
    } * tasks;
    uint32_t *ready; /* a ring */
    uint64_t readied, started;
    struct agenda running;
};

static void end_task(struct simulation *s, uint32_t task)
{
    const struct dag *dag = s->timing.dag;
    bool last_lap = ++s->tasks[task].lap == s->timing.laps;
    s->tasks[task].missing = dag->inputs.first[task + 1] - dag->inputs.first[task];
    for (uint32_t at = dag->outputs.first[task]; at < dag->outputs.first[task + 1]; at++) {
        uint32_t next = dag->outputs.items[at];
        if ((next > task || !last_lap) && --s->tasks[next].missing == 0)
            s->ready[s->readied++ % dag->tasks] = next;
    }
}

static double simulate(struct simulation *s, size_t workers)
{
    const struct dag *dag = s->timing.dag;
    for (uint32_t task = 0; task < dag->tasks; task++)
        if ((s->tasks[task].missing = dag_first_inputs(dag, task)) == 0)
            s->ready[s->readied++] = task;
    for (double now = 0;;) {
        while (s->started < s->readied && s->running.count < workers) {
            uint32_t task = s->ready[s->started++ % dag->tasks];
            double size = s->timing.size(s->timing.arg, task, s->tasks[task].lap);
            agenda_push(&s->running, (struct entry){now + size, task});
        }
        if (s->running.count == 0)
            return now;
        struct entry ended = agenda_pop(&s->running);
        now = ended.time;
        end_task(s, ended.id);
    }
}

double dag_greedy_time(struct dag_timing timing, size_t workers)
{
    struct simulation s = {.timing = timing,
                           .tasks = calloc(timing.dag->tasks, sizeof *s.tasks),
                           .ready = calloc(timing.dag->tasks, sizeof *s.ready),
                           .running.entries = calloc(workers, sizeof *s.running.entries)};
    double time = s.tasks && s.ready && s.running.entries ? simulate(&s, workers) : NAN;
    free(s.tasks);
    free(s.ready);
    free(s.running.entries);
    return time;
}

double dag_greedy_efficiency(struct dag_timing timing, size_t workers)
{
    uint64_t most_laps = SIMULATED_TASKS / timing.dag->tasks + 1;
    timing.laps = timing.laps < most_laps ? timing.laps : most_laps;
    double time = dag_greedy_time(timing, workers);
    return time == 0 ? 1 : dag_extent(timing).work / ((double)workers * time);
}

/* The agenda has each lane once, under a time that may be out of date. */
static uint32_t first_free_lane(struct agenda *agenda, const struct entry *lasts)
{
    while (agenda->entries[0].time < lasts[agenda->entries[0].id].time) {
        uint32_t lane = agenda_pop(agenda).id;
        agenda_push(agenda, (struct entry){lasts[lane].time, lane});
    }
    return agenda->entries[0].id;
}

bool dag_deal(const struct dag *dag, size_t lanes, uint32_t *lane_of)
{
    if (dag->columns) {
        for (uint32_t task = 0; task < dag->tasks; task++)
            lane_of[task] = (uint32_t)(task % dag->columns * lanes / dag->columns);
        return true;
    }
    double *ends = calloc(dag->tasks, sizeof *ends);
    struct entry *lasts = calloc(lanes, sizeof *lasts); /* each lane's last task, and its end */
    struct agenda agenda = {calloc(lanes, sizeof *agenda.entries), 0};
    bool ok = ends && lasts && agenda.entries;
    for (uint32_t lane = 0; ok && lane < lanes; lane++)
        agenda_push(&agenda, (struct entry){0, lane});
    for (uint32_t task = 0; ok && task < dag->tasks; task++) {
        uint32_t input = dag->inputs.items[dag->inputs.first[task]];
        bool follows = input < task && lasts[lane_of[input]].id == input;
        uint32_t lane = follows ? lane_of[input] : first_free_lane(&agenda, lasts);
        ends[task] = fmax(latest_input(dag, task, ends), lasts[lane].time) + dag->weights[task];
        lasts[lane] = (struct entry){ends[task], task};
        lane_of[task] = lane;
    }
    free(ends);
    free(lasts);
    free(agenda.entries);
    return ok;
}
