#include "measure/trial.h"

#include "kernel.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

/* More than any executor has been seen to need for a segment, and what most need. */
static const double WORST_OVERHEAD_NS = 100e3;
static const double USUAL_OVERHEAD_NS = 250;
/* A unit of length grows with the cores. Past this, the serial run takes a narrower graph. */
static const double LONGEST_SERIAL_NS = 200e6;

plan_point trial_point(trial t, sample_kind kind, const char *place)
{
    const struct catalog_entry *entry = t.entrant.entry;
    plan_point p = {.identity = sample_blank(kind),
                    .own = memcpy(allocate(1, sizeof t), &t, sizeof t)};
    p.identity.key = lasting_format("%s/%s", place, t.entrant.name);
    p.identity.graph = t.cell->graph;
    p.identity.grain_ns = t.cell->params.grain_ns;
    p.identity.executor = t.entrant.name;
    p.identity.role = executor_role(entry);
    p.identity.uses_fibers = entry->fibers;

    const double with_warm_up = 1.3;
    double start_ns = SAMPLE_OVERHEAD_NS + entry->startup_ns;
    double serial_ns = start_ns + fmax(t.serial_ns, cell_work_ns(t.cell, 1) * 2);
    p.seconds = 1e-9 * (start_ns + fmax(t.sample_ns, cell_shortest_ns(t.cell)) * with_warm_up +
                        serial_ns / (entry->own_serial ? 1 : (double)t.cell->entrants.count));
    return p;
}

static struct kernel_speed speed_of_kernel(const session *s)
{
    static struct kernel_speed speed;
    if (speed.iteration_ns == 0) {
        cores_bind(session_cores(s)->cpus, 1);
        speed = kernel_calibrate();
        cores_unbind();
    }
    return speed;
}

static struct sample_request request_for(const session *s, const trial *t, uint64_t length)
{
    struct sample_request request = {.scenario = t->cell->scenario->name,
                                     .executor = t->entrant.entry->name,
                                     .workers = (size_t)t->cell->graph.workers,
                                     .cpus = session_cores(s)->cpus,
                                     .graph = t->cell->params,
                                     .warmup_length = (length + 3) / 4};
    request.graph.length = t->cell->scenario->workload ? 0 : length;
    request.graph.iterations = kernel_iterations(speed_of_kernel(s), request.graph.grain_ns);
    if (strcmp(request.executor, "serial") != 0)
        request.graph.added_iterations =
            kernel_added_iterations(speed_of_kernel(s), t->cell->graph.added_cost_ns);
    return request;
}

/* A workload's outcome costs a serial run, and is the same for all its requests. */
static void expect(trial *t, struct graph_params graph)
{
    const struct scenario *scenario = t->cell->scenario;
    const struct graph_params *last = &t->expected_for;
    graph.added_iterations = scenario->workload ? 0 : graph.added_iterations;
    if (last->cores == graph.cores && last->length == graph.length && last->seed == graph.seed &&
        last->added_iterations == graph.added_iterations)
        return;
    struct failure failure = {0};
    if (!scenario_expect(scenario, &graph, &t->expected, &failure))
        fail(failure.bad_input ? STATUS_USAGE : STATUS_FAILED, "%s: %s", scenario->name,
             failure.text);
    t->expected_for = graph;
}

static double time_limit_s(const session *s, const trial *t)
{
    double segment_ns = t->segment_ns;
    if (t->timings == 0)
        segment_ns = t->cell->params.grain_ns + t->cell->graph.added_cost_ns + WORST_OVERHEAD_NS;
    return 10 + 1e-8 * (1 + session_options(s)->busy) * segment_ns * (double)t->expected.segments;
}

static void report_failure(session *s, const trial *t, bool baseline, bool wrong,
                           const struct failure *failure)
{
    const graph_id *graph = &t->cell->graph;
    const char *what = lasting_format("%s%s on %s%s%s (workers %ld, grain %s)",
                                      baseline ? "the serial run for " : "", t->entrant.name,
                                      graph->scenario, *graph->variant ? ", " : "", graph->variant,
                                      graph->workers, show_duration(t->cell->params.grain_ns).text);
    if (failure->bad_input)
        fail(STATUS_USAGE, "%s %s", what, failure->text);
    session_fail(s, what, lasting_format("%s%s", wrong ? "gave a " : "", failure->text));
    if (wrong)
        fail(STATUS_FAILED, "the run ends here, since a wrong result makes its timings worthless");
}

/* The one place where a graph is run, so no sample escapes the check of its digest. */
static bool run_checked(session *s, trial *t, const struct sample_request *request, sample *out,
                        struct sample_reply *reply)
{
    const struct catalog_entry *entry = t->entrant.entry;
    bool baseline = strcmp(request->executor, entry->name) != 0;
    expect(t, request->graph);

    struct failure failure = {0};
    char *line = sample_request_format(request, &failure);
    runner_call call = {
        .program = (baseline && !entry->own_serial ? catalog_installed()->entries : entry)->runner,
        .request = line,
        .cpus = request->cpus,
        .cpu_count = (int)request->graph.cores,
        .busy = baseline ? 0 : session_options(s)->busy,
        .limit_s = time_limit_s(s, t)};
    json_t *answer = line ? session_ask(s, call, out, &failure) : NULL;
    bool taken = answer && sample_reply_read(answer, reply, &failure);
    json_decref(answer);
    free(line);
    if (taken && sample_verify(reply, &t->expected, &failure))
        return true;
    report_failure(s, t, baseline, taken, &failure);
    return false;
}

/* ---- The parallel run ---- */

static double core_ns_per_segment(const trial *t, const struct sample_reply *reply)
{
    return (double)reply->wall_ns * (double)t->cell->params.cores / (double)reply->segments;
}

static uint64_t length_lasting(const trial *t, double duration_ns, double segment_ns)
{
    const cell *c = t->cell;
    double segments = fmin(duration_ns / fmax(segment_ns, c->params.grain_ns), t->most_segments);
    double length =
        segments * (double)c->params.cores / (double)c->scenario->segments_per_length(&c->params);
    return (uint64_t)fmax(round(length), (double)c->scenario->min_length(&c->params));
}

/* One pilot serves a whole curve, and each point then goes by its own samples. 0 if it fails. */
static uint64_t choose_length(session *s, trial *t)
{
    const cell *c = t->cell;
    if (t->length > 0 || c->scenario->workload)
        return t->length > 0 ? t->length : 1;
    if (t->timings > 0)
        return length_lasting(t, t->sample_ns, t->segment_ns);

    double grain_ns = c->params.grain_ns;
    /* Only a fine grain needs to know the overhead, and only a fine grain shows it. */
    if (isnan(*t->overhead_ns) && grain_ns < WORST_OVERHEAD_NS / 4 &&
        cell_shortest_ns(c) < t->sample_ns) {
        double guess_ns = grain_ns + c->graph.added_cost_ns + USUAL_OVERHEAD_NS;
        struct sample_request request =
            request_for(s, t, length_lasting(t, t->serial_ns / 4, guess_ns));
        sample pilot = {.graph.cores = 1};
        struct sample_reply reply;
        if (!run_checked(s, t, &request, &pilot, &reply))
            return 0;
        *t->overhead_ns = core_ns_per_segment(t, &reply) - grain_ns;
        sample_reply_free(&reply);
    }
    return length_lasting(t, t->sample_ns,
                          grain_ns + fmax(*t->overhead_ns, c->graph.added_cost_ns));
}

static double count_or_nan(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

static void fill_in(sample *out, const trial *t, const struct sample_reply *reply)
{
    out->pinned = reply->pinned;
    out->ceiling = t->expected.ceiling;
    out->greedy = t->expected.greedy > 0 ? t->expected.greedy : t->expected.ceiling;
    out->segments = (double)reply->segments;
    out->wall_ns = (double)reply->wall_ns;
    out->cpu_ns = count_or_nan(reply->cpu_ns);
    out->involuntary_switches = count_or_nan(reply->involuntary_switches);
    out->kernel_switches = count_or_nan(reply->voluntary_switches) + out->involuntary_switches;
    out->futex_calls = count_or_nan(reply->futex_calls);
    out->waits = count_or_nan(reply->waits);
    out->suspensions = count_or_nan(reply->suspensions);
    out->threads = count_or_nan(reply->threads);
    json_t *more = json_pack("{sO* sO*}", "metrics", reply->metrics, "counters", reply->counters);
    free(sample_update(out, more));
    json_decref(more);
}

bool trial_take(session *s, trial *t, sample *out, json_t **spans)
{
    uint64_t length = choose_length(s, t);
    if (length == 0)
        return false;
    struct sample_request request = request_for(s, t, length);
    request.events = t->events;
    request.record = t->record;
    /* A short graph has few sizes. Each round draws them anew, so that the interval covers the
     * luck of the draw. */
    if (request.graph.shape.imbalance > 1)
        request.graph.seed += (uint64_t)out->round << 32;

    struct sample_reply reply;
    if (!run_checked(s, t, &request, out, &reply))
        return false;
    t->segment_ns += (core_ns_per_segment(t, &reply) - t->segment_ns) / ++t->timings;
    out->length = (double)length;
    fill_in(out, t, &reply);
    if (spans)
        *spans = json_incref(reply.spans);
    sample_reply_free(&reply);
    return true;
}

/* ---- The serial run ---- */

static struct sample_request serial_request(const session *s, const trial *t)
{
    const cell *c = t->cell;
    struct sample_request request = request_for(s, t, 1);
    request.executor = "serial";
    request.workers = 1;
    request.graph.added_iterations = 0;
    if (c->scenario->workload)
        return request;

    /* About a nanosecond for each line of the working set. */
    double segment_ns = c->params.grain_ns + (double)c->params.shape.working_set / 64;
    double unit_ns = (double)c->scenario->segments_per_length(&request.graph) * segment_ns;
    while (request.graph.cores > 1 && unit_ns > LONGEST_SERIAL_NS) {
        request.graph.cores /= 2;
        unit_ns = (double)c->scenario->segments_per_length(&request.graph) * segment_ns;
    }
    request.graph.length = (uint64_t)ceil(t->serial_ns / unit_ns);
    request.warmup_length = request.graph.length / 4;
    return request;
}

bool trial_time_serial(session *s, trial *t, const sample *of)
{
    if (t->serial->visit == of->block)
        return true;
    struct sample_request request = serial_request(s, t);
    sample around = {.graph.cores = 1};
    struct sample_reply reply;
    if (!run_checked(s, t, &request, &around, &reply))
        return false;
    serial_time serial = {of->block, (double)reply.wall_ns / (double)reply.segments,
                          t->expected.mean_iterations, speed_of_kernel(s).iteration_ns};
    sample_reply_free(&reply);

    /* A ported kernel has a speed of its own, which shows unless a working set takes time too. */
    if (t->entrant.entry->own_serial && !request.graph.shape.working_set && serial.iterations > 0)
        serial.iteration_ns = serial.segment_ns / serial.iterations;
    *t->serial = serial;
    return true;
}

double trial_serial_ns(const trial *t)
{
    const serial_time *serial = t->serial;
    double more_ns = (t->expected.mean_iterations - serial->iterations) * serial->iteration_ns;
    return fmax(round((serial->segment_ns + more_ns) * (double)t->expected.segments), 1);
}
