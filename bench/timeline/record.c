#include "timeline/timeline.h"

#include "kernel.h"
#include "measure/session.h"
#include "measure/sweep.h"
#include "measure/trial.h"
#include "support/conditions.h"
#include "support/fail.h"
#include "support/fields.h"

#include <stdlib.h>
#include <string.h>

const char *const timeline_executors[TIMELINE_SIDES] = {"threads", "fibers"};

/* Of the graphs that threads run, the pipeline has a task on each row and is not their worst. At
 * this grain both executors get work done, and one picture shows single pieces and single waits. */
static const char SCENARIO[] = "pipeline";
static const double GRAIN_NS = 10e3;
static const double WINDOW_NS = 400e3;
static const double LIMIT_S = 30;

/* The run lasts twenty windows or more, so its middle is far from the ramps at both ends. */
enum { ITEMS = 200, ROUNDS = 7, MOST_CORES = 4 };

static bool has_entrant(const cell *c, const char *name)
{
    for (size_t i = 0; i < c->entrant_count; i++)
        if (strcmp(c->entrants[i].name, name) == 0)
            return true;
    return false;
}

static json_t *plan(const options *o, const cores *available)
{
    (void)o;
    (void)available;
    const sweep_plan *sweep = sweep_planned();
    size_t most = 0;
    for (const cell *c = sweep->cells; c < sweep->cells + sweep->cell_count; c++)
        if (strcmp(c->scenario->name, SCENARIO) == 0 && has_entrant(c, timeline_executors[0]) &&
            has_entrant(c, timeline_executors[1]) && c->params.cores > most)
            most = c->params.cores;
    if (most == 0)
        return NULL;
    return json_pack("{si si sf}", "cores", most < MOST_CORES ? (int)most : MOST_CORES, "rounds",
                     ROUNDS, "seconds", 0.5);
}

static struct sample_request request_for(const session *s)
{
    const struct scenario *scenario = scenario_find(SCENARIO);
    size_t count = (size_t)field_number(session_plan(s), "cores");
    struct sample_request request = {.scenario = SCENARIO,
                                     .workers = count,
                                     .cpus = session_cores(s)->cpus,
                                     .graph = {.shape = scenario->defaults,
                                               .cores = count,
                                               .length = ITEMS,
                                               .grain_ns = GRAIN_NS},
                                     .warmup_length = ITEMS / 4};
    request.record = ITEMS * scenario->segments_per_length(&request.graph);
    cores_bind(request.cpus, 1);
    request.graph.iterations = kernel_iterations(kernel_calibrate(), GRAIN_NS);
    cores_unbind();
    return request;
}

static json_t *describe(const struct sample_request *request, const struct sample_reply *reply)
{
    double from_ns = ((double)reply->wall_ns - WINDOW_NS) / 2;
    json_t *sample =
        json_pack("{ss ss sI sI so}", "scenario", request->scenario, "executor", request->executor,
                  "cores", (json_int_t)request->graph.cores, "run_ns", (json_int_t)reply->wall_ns,
                  "spans", timeline_excerpt(reply->spans, from_ns, WINDOW_NS));
    field_set_number(sample, "grain_ns", GRAIN_NS);
    field_set_number(sample, "window_ns", WINDOW_NS);
    for (size_t i = 0; i < request->graph.cores; i++)
        json_array_append_new(field_array(sample, "cpus"), json_integer(request->cpus[i]));
    return sample;
}

/* NULL, with `failure` filled in, if the child failed or gave a wrong result. */
static json_t *take(const struct sample_request *request, double limit_s, struct failure *failure)
{
    const struct catalog_entry *entry = catalog_find(catalog_installed(), request->executor);
    struct outcome expected;
    struct sample_reply reply;
    if (!scenario_expect(scenario_find(SCENARIO), &request->graph, &expected, failure))
        return NULL;
    conditions before = conditions_begin(request->cpus, (int)request->graph.cores);
    if (!runner_take(request, entry, limit_s, 0, &reply, failure))
        return NULL;
    json_t *sample = sample_verify(&reply, &expected, failure) ? describe(request, &reply) : NULL;
    if (sample)
        conditions_end(&before, sample);
    sample_reply_free(&reply);
    return sample;
}

static bool record_once(session *s, const struct sample_request *request, int round)
{
    char *key = format_text("%d/%s", round, request->executor);
    double timeout_ns = session_options(s)->timeout_ns;
    struct failure failure = {0};
    bool stored = session_find(s, key) != NULL;
    json_t *sample =
        stored ? NULL : take(request, timeout_ns > 0 ? timeout_ns * 1e-9 : LIMIT_S, &failure);
    if (sample) {
        field_set_number(sample, "round", round);
        session_record(s, key, sample);
    } else if (!stored) {
        char *what = format_text("the timeline of %s", request->executor);
        session_fail(s, what, failure.text);
        free(what);
    }
    free(key);
    return stored || sample;
}

static void measure(session *s)
{
    if (!session_plan(s))
        return;
    struct sample_request request = request_for(s);
    for (int round = 0; round < ROUNDS; round++) {
        session_progress(s, (double)round / ROUNDS, "timeline");
        for (int turn = 0; turn < TIMELINE_SIDES; turn++) {
            request.executor = timeline_executors[(round + turn) % TIMELINE_SIDES];
            if (!record_once(s, &request, round))
                return;
        }
    }
}

static const field_rule fields[] = {
    {"scenario", FIELD_TEXT, false},
    {"executor", FIELD_TEXT, false},
    {"round", FIELD_INDEX, false},
    {"grain_ns", FIELD_POSITIVE, false},
    {"run_ns", FIELD_POSITIVE, false},
    {"window_ns", FIELD_POSITIVE, false},
    {"cpus", FIELD_ARRAY, false},
    {"spans", FIELD_ARRAY, false},
    {0},
};

const part timeline_part = {.name = "timeline",
                            .fields = fields,
                            .plan = plan,
                            .measure = measure,
                            .analyse = timeline_analyse};
