#include "measure/sampling.h"

#include "analysis/series.h"
#include "analysis/wanted.h"
#include "measure/conditions.h"
#include "measure/progress.h"
#include "measure/session.h"
#include "support/stats.h"
#include "support/system.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* The analysis is asked about so often in a run. */
enum { PASSES = 30 };
/* What so many samples do not settle lies on its limit. */
enum { SAMPLE_LIMIT = 150 };
static const double WEIGHTS[] = {[URGENCY_LOW] = 0.5, [URGENCY_USUAL] = 16, [URGENCY_HIGH] = 64};
static const double THIN_WEIGHT = 4;
/* A point in reserve is not begun in the last of the time, when it could not get enough. */
static const double LAST_CALL = 0.85;
/* Samples on one core count in every state, so they go first while a rarer one lasts. */
static const double ONE_CORE_FAVOUR = 16;

static const double READ_PERIOD_S = 0.1;

/* What the loop keeps for a point. */
typedef struct need {
    double weight; /* 0: it is not sampled now */
    int usable;    /* its samples in the state at hand */
} need;

typedef struct sampler {
    session *session;
    plan *plan;
    need *needs;       /* for all points, block after block */
    size_t *firsts;    /* the index there of each block's first point, and of the end */
    LIST(long) owners; /* that of each stored sample's point, or -1 */
    long visits;
    uint64_t random;
    double began_s;                 /* when the clock read 0 */
    double latency_ns;              /* as last read */
    double read_s;                  /* when read_latency last ran */
    double rounds_all, rounds_done; /* in samples */
    double rounds_end_s;            /* when the last of those was taken */
    progress progress;
} sampler;

size_t balanced_place(size_t count, size_t row, size_t position)
{
    /* A Williams square: its first row runs 0, 1, n-1, 2, n-2... and each next one adds 1. */
    size_t first_row = position % 2 ? (position + 1) / 2 : count - position / 2;
    return (first_row + row) % count;
}

/* Seconds of measuring, those before an interruption included. */
static double clock_s(const sampler *run)
{
    return system_seconds() - run->began_s;
}

static need *needs_of(const sampler *run, const plan_block *b)
{
    return &run->needs[run->firsts[b - run->plan->blocks.items]];
}

/* ---- Blocks ---- */

/* An executor that hung or crashed would do so again at each grain, at a time limit each. */
static void give_up(const sampler *run, const sample *failed)
{
    FOR_EACH (b, run->plan->blocks)
        FOR_EACH (p, b->points)
            p->given_up |= p->identity.kind == failed->kind &&
                           strcmp(p->identity.executor, failed->executor) == 0 &&
                           strcmp(p->identity.graph.scenario, failed->graph.scenario) == 0 &&
                           strcmp(p->identity.id, failed->id) == 0;
}

static void note_round(sampler *run, plan_block *b, size_t index, const sample *taken)
{
    long round = taken->round;
    if (round < b->points.items[index].rounds)
        run->rounds_end_s = fmax(run->rounds_end_s, taken->clock_s);
    b->points.items[index].next_round = round + 1;
    b->next_round = round >= b->next_round ? round + 1 : b->next_round;
}

static void take_point(sampler *run, plan_block *b, size_t index, long round)
{
    plan_point *p = &b->points.items[index];
    sample taken = p->identity;
    taken.key = lasting_format("%s/%ld", p->identity.key, round);
    taken.round = round;
    taken.block = run->visits;
    double before_s = clock_s(run);
    if (!b->take(run->session, p, &taken)) {
        give_up(run, &p->identity);
        sample_free(&taken);
        return;
    }
    taken.clock_s = clock_s(run);
    p->seconds = (p->seconds + taken.clock_s - before_s) / 2;
    if (!isnan(taken.conditions.latency_after_ns))
        run->latency_ns = taken.conditions.latency_after_ns;
    while (run->owners.count < session_results(run->session)->count)
        APPEND(run->owners, -1); /* failures */
    session_record(run->session, taken);
    note_round(run, b, index, &taken);
    APPEND(run->owners, needs_of(run, b) + index - run->needs);
    needs_of(run, b)[index].usable++;
}

static bool is_due(const sampler *run, const plan_block *b, size_t index)
{
    return needs_of(run, b)[index].weight > 0 && !b->points.items[index].given_up;
}

/* Takes the block's points that have a weight. What is left of an interrupted visit gets a new
 * number, and so is never paired across the gap. */
static void visit(sampler *run, plan_block *b, long round)
{
    size_t count = b->points.count;
    size_t *order = allocate(count, sizeof *order);
    uint64_t random = (uint64_t)session_options(run->session)->seed << 40 ^
                      (uint64_t)(b - run->plan->blocks.items) << 20 ^ (uint64_t)round / count;
    random_order(&random, order, count);
    for (size_t position = 0; position < count; position++) {
        size_t index = order[balanced_place(count, (size_t)round, position)];
        if (is_due(run, b, index))
            take_point(run, b, index, round);
    }
    run->visits++;
    free(order);
}

/* In a new order each time, so that a spell of noise does not hit neighbouring grains. The caller
 * frees it. */
static size_t *shuffled_blocks(sampler *run)
{
    size_t *order = allocate(run->plan->blocks.count, sizeof *order);
    random_order(&run->random, order, run->plan->blocks.count);
    return order;
}

static void show(sampler *run, double done, const char *phase, const plan_block *b)
{
    char *label = format_text("%s: %s", phase, b->label);
    progress_show(&run->progress, done, label);
    free(label);
}

/* ---- The rounds that every point gets ---- */

/* The state of a latency, or -1 if no sample has been in it. */
static int state_of(const sampler *run, double latency_ns)
{
    results *r = session_results(run->session);
    results_find_states(r);
    for (int state = 0; state < r->state_count; state++)
        if (latencies_alike(latency_ns, r->states[state].latency_ns))
            return state;
    return -1;
}

static void read_latency(sampler *run)
{
    const cores *c = session_cores(run->session);
    run->latency_ns = c->count > 1 ? conditions_latency(c->cpus[0], c->cpus[1]) : NAN;
    run->read_s = clock_s(run);
}

/* A walk through the rounds of either the blocks on one core or the others. */
typedef struct walk {
    bool one_core;
    long round;
    size_t *order, place;
} walk;

/* Takes its next block. False if there is none. */
static bool take_next(sampler *run, walk *w, long rounds)
{
    for (; w->round < rounds; w->round++) {
        w->order = w->order ? w->order : shuffled_blocks(run);
        while (w->place < run->plan->blocks.count) {
            plan_block *b = &run->plan->blocks.items[w->order[w->place++]];
            if ((b->points.items->identity.graph.cores == 1) != w->one_core)
                continue;
            double by_time = run->plan->limit_s > 0 ? clock_s(run) / run->plan->limit_s : 1;
            show(run, fmin(run->rounds_done / run->rounds_all, by_time),
                 lasting_format("round %ld", w->round + 1), b);
            need *own = needs_of(run, b);
            FOR_EACH (p, b->points) {
                own->weight = p->next_round <= w->round && w->round < p->rounds;
                run->rounds_done += own++->weight;
            }
            visit(run, b, w->round);
            return true;
        }
        free(w->order);
        *w = (walk){.one_core = w->one_core, .round = w->round};
    }
    return false;
}

/* Samples on one core count in every state, so they are taken while a rarer one lasts, or last. */
static void take_rounds(sampler *run)
{
    long rounds = 0;
    FOR_EACH (b, run->plan->blocks) {
        FOR_EACH (p, b->points) {
            rounds = p->rounds > rounds ? p->rounds : rounds;
            run->rounds_all += p->rounds;
            run->rounds_done += fmin((double)p->next_round, p->rounds);
        }
    }
    walk alone = {.one_core = true};
    walk together = {.one_core = false};
    for (bool rare = false;;) {
        if (clock_s(run) > run->read_s + READ_PERIOD_S) {
            read_latency(run);
            rare = state_of(run, run->latency_ns) != 0;
        }
        if (!(rare && take_next(run, &alone, rounds)) && !take_next(run, &together, rounds) &&
            !take_next(run, &alone, rounds))
            return;
    }
}

/* ---- Samples where they decide something ---- */

static int urgency_of(const wishes *wanted, const sample *of)
{
    if (of->kind == SAMPLE_PROBE)
        return probe_urgency(wanted, of->operation, of->implementation);
    if (of->kind == SAMPLE_SWEEP)
        return point_urgency(wanted, &of->graph, of->executor, of->grain_ns);
    return URGENCY_NONE;
}

static double weight_of(const sampler *run, const plan_point *p, int usable, int urgency)
{
    bool in_use = p->rounds > 0 || p->next_round > 0;
    if (p->given_up || p->identity.kind == SAMPLE_COUNTERS || p->next_round >= 3L * SAMPLE_LIMIT ||
        usable >= SAMPLE_LIMIT || (!in_use && clock_s(run) > LAST_CALL * run->plan->limit_s))
        return 0;
    return WEIGHTS[urgency] + (in_use && usable < ENOUGH_SAMPLES ? THIN_WEIGHT : 0);
}

static void swap_states(results *r, int state)
{
    latency_state first = r->states[0];
    r->states[0] = r->states[state];
    r->states[state] = first;
}

/* Sets the needs as they would be if `state` led the report. False if there are none. */
static bool find_needs(sampler *run, int state)
{
    results *r = session_results(run->session);
    swap_states(r, state);
    memset(run->needs, 0, run->firsts[run->plan->blocks.count] * sizeof *run->needs);
    for (size_t i = 0; i < run->owners.count; i++)
        if (run->owners.items[i] >= 0 && results_state(r, &r->samples[i]) == 0)
            run->needs[run->owners.items[i]].usable++;
    wishes *wanted = wishes_make(r);
    swap_states(r, state);

    bool any = false;
    need *own = run->needs;
    FOR_EACH (b, run->plan->blocks) {
        FOR_EACH (p, b->points) {
            own->weight = weight_of(run, p, own->usable, urgency_of(wanted, &p->identity));
            if (state > 0 && p->identity.graph.cores == 1)
                own->weight *= ONE_CORE_FAVOUR;
            any |= own++->weight > 0;
        }
    }
    wishes_free(wanted);
    return any;
}

/* What one more visit takes off the variance of the block's medians, for each second. */
static double gain(const sampler *run, const plan_block *b)
{
    double sum = 0;
    double seconds = 0;
    for (size_t i = 0; i < b->points.count; i++) {
        const need *own = &needs_of(run, b)[i];
        if (is_due(run, b, i) && own->usable < SAMPLE_LIMIT) {
            sum += own->weight / ((own->usable + 0.5) * (own->usable + 1.5));
            seconds += b->points.items[i].seconds;
        }
    }
    return sum > 0 ? sum / seconds : 0;
}

static bool may_go_on(const sampler *run, double until_s, double latency_ns)
{
    return clock_s(run) < until_s && latencies_alike(run->latency_ns, latency_ns);
}

/* Goes round the blocks that gain about the most. It ends when the latency changes, and before
 * any point can have more than doubled its samples. */
static void take_pass(sampler *run, double until_s)
{
    double latency_ns = run->latency_ns;
    double least = 0;
    while (may_go_on(run, until_s, latency_ns)) {
        double best = 0;
        FOR_EACH (b, run->plan->blocks)
            best = fmax(best, gain(run, b));
        if (best <= least)
            return;
        least = fmax(least, best / 4);
        size_t *order = shuffled_blocks(run);
        for (size_t i = 0; i < run->plan->blocks.count && may_go_on(run, until_s, latency_ns);
             i++) {
            plan_block *b = &run->plan->blocks.items[order[i]];
            if (gain(run, b) < least)
                continue;
            show(run, clock_s(run) / run->plan->limit_s, "deciding", b);
            visit(run, b, b->next_round);
        }
        free(order);
    }
}

/* On a slow or busy machine the rounds alone can use up the time, and would decide nothing. */
static void extend_limit(const sampler *run)
{
    if (run->plan->limit_s > 0)
        run->plan->limit_s = fmax(run->plan->limit_s, LEAST_LIMIT_IN_ROUNDS * run->rounds_end_s);
}

/* While a rarer state lasts, nothing can be done for the leading one. The rarer one is served
 * then, since it may yet come to lead. */
static void take_wanted(sampler *run)
{
    double limit_s = run->plan->limit_s;
    while (clock_s(run) < limit_s) {
        read_latency(run);
        int state = state_of(run, run->latency_ns);
        if (!find_needs(run, 0))
            return;
        if (state == 0 || (state > 0 && find_needs(run, state)))
            take_pass(run, fmin(clock_s(run) + limit_s / PASSES, limit_s));
        else
            nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
}

/* ---- Starting and resuming ---- */

static void find_stored(sampler *run)
{
    json_t *by_key = json_object();
    for (size_t i = 0; i < run->plan->blocks.count; i++)
        for (size_t j = 0; j < run->plan->blocks.items[i].points.count; j++)
            json_object_set_new(by_key, run->plan->blocks.items[i].points.items[j].identity.key,
                                json_pack("[II]", (json_int_t)i, (json_int_t)j));
    const results *r = session_results(run->session);
    double stored_s = 0;
    for (const sample *s = r->samples; s < r->samples + r->count; s++) {
        const char *end = strrchr(s->key, '/');
        char *key = format_text("%.*s", end ? (int)(end - s->key) : 0, s->key);
        json_int_t i = 0;
        json_int_t j = 0;
        bool planned = json_unpack(json_object_get(by_key, key), "[II]", &i, &j) == 0;
        if (planned)
            note_round(run, &run->plan->blocks.items[i], (size_t)j, s);
        APPEND(run->owners, planned ? (long)run->firsts[i] + (long)j : -1);
        run->visits = s->block >= run->visits ? s->block + 1 : run->visits;
        stored_s = fmax(stored_s, s->clock_s);
        free(key);
    }
    json_decref(by_key);
    run->began_s = system_seconds() - stored_s;
}

void sampling_run(session *s, plan *p)
{
    sampler run = {.session = s,
                   .plan = p,
                   .firsts = allocate(p->blocks.count + 1, sizeof *run.firsts),
                   .random = (uint64_t)session_options(s)->seed,
                   .latency_ns = NAN,
                   .progress = progress_start(plan_seconds(p))};
    for (size_t i = 0; i < p->blocks.count; i++)
        run.firsts[i + 1] = run.firsts[i] + p->blocks.items[i].points.count;
    run.needs = allocate(run.firsts[p->blocks.count], sizeof *run.needs);
    find_stored(&run);

    take_rounds(&run);
    extend_limit(&run);
    take_wanted(&run);

    clear_status_line();
    free(run.owners.items);
    free(run.needs);
    free(run.firsts);
}
