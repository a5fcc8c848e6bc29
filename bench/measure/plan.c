/* How a run's time is shared out. */
#include "measure/plan.h"

#include "support/fields.h"

#include <math.h>

typedef struct pace {
    double seconds; /* on two cores */
    int least_rounds, most_rounds;
    double sweep_ns, probe_ns; /* of a sample */
} pace;

/* Samples are short, since a point's doubt lies between its processes and not within one. */
static const pace PACES[][2] = {
    [MEASURE_SWEEP] = {{170, 5, 10, 10e6, 0}, {25, 3, 5, 3e6, 0}},
    [MEASURE_COSTS] = {{90, 21, 21, 0, 5e6}, {15, 5, 5, 0, 1e6}},
    [MEASURE_CLAIMS] = {{275, 3, 10, 5e6, 3e6}, {68, 2, 5, 3e6, 1e6}},
};

/* The latency may change half way through a run. Either state can then still get all its rounds. */
static const double ROUNDS_SHARE = 0.45;
enum { MAX_SAMPLES = 100000 };

/* Where cores are shared, a sample must span many of the kernel's time slices. */
static double sweep_sample_ns(const options *o, const cores *c, const pace *chosen)
{
    bool shared = o->busy > 0;
    for (size_t i = 0; i < o->workers.count; i++)
        shared |= o->workers.items[i] > c->count;
    if (o->sample_ns > 0)
        return o->sample_ns;
    return shared ? (o->quick ? 50e6 : 100e6) : chosen->sweep_ns;
}

static void set_rounds(plan *p, int rounds)
{
    double samples[SAMPLE_UNKNOWN] = {0};
    FOR_EACH (b, p->blocks) {
        FOR_EACH (at, b->points) {
            at->rounds = at->rounds == RUNS_ROUNDS ? rounds : at->rounds;
            samples[at->identity.kind] += at->rounds;
            p->rounds_s += at->rounds * at->seconds;
        }
    }
    if (samples[SAMPLE_SWEEP] > MAX_SAMPLES)
        fail(STATUS_USAGE,
             "that is more than the limit of %d samples in one run; ask for fewer "
             "rounds, grains, shapes or worker counts",
             MAX_SAMPLES);
    json_t *sweep = json_object_get(p->record, "sweep");
    field_set_number(sweep, "rounds", rounds);
    field_set_number(sweep, "samples", samples[SAMPLE_SWEEP]);
    field_set_number(json_object_get(p->record, "probe"), "rounds", rounds);
}

static double round_seconds(const plan *p)
{
    double seconds = 0;
    FOR_EACH (b, p->blocks)
        FOR_EACH (at, b->points)
            seconds += at->rounds == RUNS_ROUNDS ? at->seconds : 0;
    return seconds;
}

plan plan_make(const options *o, const cores *c, const struct catalog *catalog)
{
    const pace *chosen = &PACES[o->purpose][o->quick];
    plan p = {.record = json_object()};
    if (o->purpose != MEASURE_COSTS)
        plan_sweep(&p, o, c, catalog, sweep_sample_ns(o, c, chosen));
    if (o->purpose != MEASURE_SWEEP)
        plan_probes(&p, o, c, catalog, chosen->probe_ns);
    if (o->purpose == MEASURE_CLAIMS) /* says that verdicts were asked for */
        json_object_set_new(p.record, "claims", json_object());
    if (o->subject)
        json_object_set(p.record, "advice", o->subject);

    /* The shortest graphs grow with the cores. */
    double seconds = chosen->seconds * fmin(fmax(sqrt(c->count / 2.0), 1), 3);
    double fitting = fmin(floor(ROUNDS_SHARE * seconds / round_seconds(&p)), chosen->most_rounds);
    set_rounds(&p, o->rounds ? o->rounds : (int)fmax(fitting, chosen->least_rounds));
    /* A narrow run stays short, and one that is too wide for its time still fills its gaps. */
    if (!o->rounds)
        p.limit_s =
            ceil(fmax(fmin(seconds, 3 * p.rounds_s + 3), LEAST_LIMIT_IN_ROUNDS * p.rounds_s));
    field_set_number(p.record, "seconds", plan_seconds(&p));
    return p;
}

double plan_seconds(const plan *p)
{
    return fmax(p->limit_s, ceil(p->rounds_s));
}
