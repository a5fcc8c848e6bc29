/* The sweep's rounds and blocks. */
#include "measure/sweep.h"

#include "analysis/sweep.h"
#include "measure/trial.h"
#include "support/conditions.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/system.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* How much time, on top of the planned, may go to filling gaps. */
static const double TOP_UP_SHARE = 0.1;

static const double USUAL_OVERHEAD_NS = 250;
/* The pilots make the first round longer by about this much. */
static const double PILOT_SHARE = 0.25;

static sweep_plan planned;

typedef struct sweep {
    session *session;
    trial **trials; /* for each cell, one for each entrant */
    json_int_t next_block;
    bool measured;
} sweep;

size_t balanced_place(size_t count, size_t row, size_t position)
{
    /* A Williams square: its first row runs 0, 1, n-1, 2, n-2... and each next one adds 1. */
    size_t first_row = position % 2 ? (position + 1) / 2 : count - position / 2;
    return (first_row + row) % count;
}

static char *sample_key(const trial *t, int round)
{
    return format_text("%td/%s/%d", t->cell - planned.cells, t->entrant->name, round);
}

static const json_t *find_sample(const sweep *run, const trial *t, int round)
{
    char *key = sample_key(t, round);
    const json_t *sample = session_find(run->session, key);
    free(key);
    return sample;
}

/* An executor that hung or crashed would do so again, at a time limit each. */
static void give_up_scenario(const sweep *run, const trial *failed)
{
    for (size_t c = 0; c < planned.cell_count; c++)
        for (size_t e = 0; e < planned.cells[c].entrant_count; e++)
            if (run->trials[c][e].entrant == failed->entrant)
                run->trials[c][e].given_up = true;
}

/* The overhead at a finer grain, where one has run, saves most pilots a second go. */
static double guess_overhead(const sweep *run, size_t c, size_t e)
{
    for (; c > 0 && planned.cells[c - 1].entrants == planned.cells[c].entrants &&
           planned.cells[c - 1].params.grain_ns < planned.cells[c].params.grain_ns;
         c--) {
        const trial *finer = &run->trials[c - 1][e];
        if (finer->segment_ns > 0)
            return fmax(finer->segment_ns - finer->cell->params.grain_ns, 0);
    }
    return USUAL_OVERHEAD_NS + session_options(run->session)->add_cost_ns;
}

static void choose_length(const sweep *run, size_t c, size_t e)
{
    trial *t = &run->trials[c][e];
    double earlier = field_number(find_sample(run, t, 0), "length");
    if (earlier >= 1)
        t->length = (uint64_t)earlier;
    else if (!trial_pilot(run->session, t, planned.sample_ns, guess_overhead(run, c, e)))
        give_up_scenario(run, t);
}

static void choose_lengths(const sweep *run, size_t c)
{
    for (size_t e = 0; e < planned.cells[c].entrant_count; e++)
        if (!run->trials[c][e].given_up && run->trials[c][e].length == 0)
            choose_length(run, c, e);
}

static void take_sample(sweep *run, trial *t, int round, serial_time *shared)
{
    serial_time own = {.segment_ns = NAN};
    serial_time *serial = t->entrant->entry->own_serial ? &own : shared;
    if (isnan(serial->segment_ns))
        *serial = trial_serial(run->session, t, planned.sample_ns / 2);
    json_t *sample = t->given_up ? NULL : trial_sample(run->session, t, NULL);
    if (!sample) {
        give_up_scenario(run, t);
        return;
    }
    field_set_number(sample, "serial_ns", trial_serial_ns(t, *serial));
    field_set_number(sample, "round", round);
    field_set_number(sample, "block", (double)run->next_block);
    char *key = sample_key(t, round);
    session_record(run->session, key, sample);
    free(key);
    run->measured = true;
}

/* What is left of an interrupted block gets a new number, and so is never paired across the gap. */
static void take_block(sweep *run, size_t c, int round)
{
    choose_lengths(run, c);
    size_t count = planned.cells[c].entrant_count;
    size_t *order = allocate(count, sizeof *order);
    uint64_t random = planned.cells[c].params.seed << 40 ^ c << 20 ^ (size_t)round / count;
    random_order(&random, order, count);

    serial_time serial = {.segment_ns = NAN};
    for (size_t position = 0; position < count; position++) {
        trial *t = &run->trials[c][order[balanced_place(count, (size_t)round, position)]];
        if (!t->given_up && !find_sample(run, t, round))
            take_sample(run, t, round, &serial);
    }
    run->next_block++;
    free(order);
}

static bool block_is_open(const sweep *run, size_t c, int round)
{
    for (size_t e = 0; e < planned.cells[c].entrant_count; e++)
        if (!run->trials[c][e].given_up && !find_sample(run, &run->trials[c][e], round))
            return true;
    return false;
}

/* `step` counts rounds. */
static void show_step(const sweep *run, double step, const char *phase, const cell *c)
{
    char *label = format_text("%s: %s at %s", phase, c->scenario->name,
                              show_duration(c->params.grain_ns).text);
    double done = (step + PILOT_SHARE * fmin(step, 1)) / (planned.rounds + PILOT_SHARE);
    session_progress(run->session, done, label);
    free(label);
}

/* In a new order each round, so that a spell of noise does not hit neighbouring grains. */
static void take_round(sweep *run, int round)
{
    size_t *order = allocate(planned.cell_count, sizeof *order);
    uint64_t random = planned.cells[0].params.seed << 32 ^ (uint64_t)round;
    random_order(&random, order, planned.cell_count);
    char *phase = format_text("round %d of %d", round + 1, planned.rounds);
    for (size_t i = 0; i < planned.cell_count; i++) {
        if (!block_is_open(run, order[i], round))
            continue;
        show_step(run, round + (double)i / (double)planned.cell_count, phase,
                  &planned.cells[order[i]]);
        take_block(run, order[i], round);
    }
    free(phase);
    free(order);
}

/* The fewest samples in the commonest state that any executor of the cell has. Sets the round
 * that would come next. */
static int fewest_usable(const sweep *run, size_t c, int *next_round)
{
    int fewest = planned.rounds;
    *next_round = planned.rounds;
    for (size_t e = 0; e < planned.cells[c].entrant_count; e++) {
        const trial *t = &run->trials[c][e];
        int usable = 0;
        int round = 0;
        for (const json_t *sample; (sample = find_sample(run, t, round)); round++)
            usable += results_state(session_results(run->session), sample) == 0;
        fewest = !t->given_up && usable < fewest ? usable : fewest;
        *next_round = round > *next_round ? round : *next_round;
    }
    return fewest;
}

static bool in_commonest_state(const sweep *run)
{
    const cores *c = session_cores(run->session);
    return c->count < 2 || latencies_alike(conditions_latency(c->cpus[0], c->cpus[1]),
                                           session_results(run->session)->states[0].latency_ns);
}

/* Latency states split the rounds, so by chance a cell can be left with few samples in the state
 * that leads the report. Those cells get further blocks, the neediest first. */
static void top_up(sweep *run, double until_s)
{
    while (system_seconds() < until_s) {
        results_find_states(session_results(run->session));
        size_t neediest = 0;
        int fewest = planned.rounds;
        int round = 0;
        for (size_t c = 0; c < planned.cell_count; c++) {
            int next_round;
            int usable = fewest_usable(run, c, &next_round);
            if (usable < fewest && next_round < 2 * planned.rounds) {
                neediest = c;
                fewest = usable;
                round = next_round;
            }
        }
        if (2 * fewest >= planned.rounds)
            return;
        show_step(run, planned.rounds, "filling gaps", &planned.cells[neediest]);
        if (in_commonest_state(run))
            take_block(run, neediest, round);
        else
            nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
}

static json_t *plan_hook(const options *o, const cores *c)
{
    plan_sweep(&planned, o, c, catalog_installed());
    return json_incref(planned.record);
}

const sweep_plan *sweep_planned(void)
{
    return &planned;
}

static void measure_hook(session *s)
{
    sweep run = {.session = s, .trials = allocate(planned.cell_count, sizeof *run.trials)};
    for (size_t c = 0; c < planned.cell_count; c++) {
        const cell *of = &planned.cells[c];
        run.trials[c] = allocate(of->entrant_count, sizeof(trial));
        for (size_t e = 0; e < of->entrant_count; e++)
            run.trials[c][e] = (trial){.cell = of, .entrant = &of->entrants[e]};
    }
    size_t i;
    const json_t *sample;
    json_array_foreach (results_samples(session_results(s), sweep_part.name), i, sample)
        run.next_block =
            (json_int_t)fmax((double)run.next_block, field_number(sample, "block") + 1);

    for (int round = 0; round < planned.rounds; round++)
        take_round(&run, round);
    if (run.measured && !session_options(s)->rounds)
        top_up(&run,
               system_seconds() + fmax(TOP_UP_SHARE * field_number(planned.record, "seconds"), 3));

    for (size_t c = 0; c < planned.cell_count; c++)
        free(run.trials[c]);
    free(run.trials);
}

static const field_rule fields[] = {
    {"scenario", FIELD_TEXT, false},      {"executor", FIELD_TEXT, false},
    {"shape", FIELD_ANY, false},          {"workers", FIELD_COUNT, false},
    {"cores", FIELD_COUNT, false},        {"round", FIELD_INDEX, false},
    {"block", FIELD_INDEX, false},        {"grain_ns", FIELD_POSITIVE, false},
    {"segments", FIELD_COUNT, false},     {"wall_ns", FIELD_POSITIVE, false},
    {"serial_ns", FIELD_POSITIVE, false}, {"added_cost_ns", FIELD_NUMBER, true},
    {"variant", FIELD_TEXT, true},        {"role", FIELD_TEXT, true},
    {"length", FIELD_COUNT, true},        {"ceiling", FIELD_NUMBER, true},
    {"cpu_ns", FIELD_NUMBER, true},       {"kernel_switches", FIELD_NUMBER, true},
    {"waits", FIELD_NUMBER, true},        {"suspensions", FIELD_NUMBER, true},
    {"metrics", FIELD_OBJECT, true},      {0},
};

const part sweep_part = {.name = "sweep",
                         .fields = fields,
                         .plan = plan_hook,
                         .measure = measure_hook,
                         .analyse = sweep_analyse,
                         .print = sweep_print};
