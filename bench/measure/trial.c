#include "measure/trial.h"

#include "kernel.h"
#include "measure/runner.h"
#include "support/conditions.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RETAKES = 2, MAX_PILOTS = 3 };
/* More than any executor has been seen to need for a segment. */
static const double WORST_OVERHEAD_NS = 100e3;

bool runner_take(const struct sample_request *request, const struct catalog_entry *entry,
                 double limit_s, int busy, struct sample_reply *reply, struct failure *failure)
{
    char *line = sample_request_format(request, failure);
    runner_call call = {entry->runner, line,   request->cpus, (int)request->graph.cores,
                        busy,          limit_s};
    json_t *answer = line ? runner_ask(&call, failure) : NULL;
    bool taken = answer && sample_reply_read(answer, reply, failure);
    json_decref(answer);
    free(line);
    return taken;
}

char *trial_name(const trial *t)
{
    const char *variant = field_text(t->cell->identity, "variant");
    return format_text("%s on %s%s%s (workers %d, grain %s)", t->entrant->name,
                       t->cell->scenario->name, *variant ? ", " : "", variant, t->cell->workers,
                       show_duration(t->cell->params.grain_ns).text);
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
                                     .executor = t->entrant->entry->name,
                                     .workers = (size_t)t->cell->workers,
                                     .cpus = session_cores(s)->cpus,
                                     .graph = t->cell->params,
                                     .warmup_length = (length + 3) / 4};
    request.graph.length = t->cell->scenario->workload ? 0 : length;
    request.graph.iterations = kernel_iterations(speed_of_kernel(s), request.graph.grain_ns);
    if (strcmp(request.executor, "serial") != 0)
        request.graph.added_iterations =
            kernel_added_iterations(speed_of_kernel(s), session_options(s)->add_cost_ns);
    return request;
}

static void expect(const trial *t, const struct graph_params *graph, struct outcome *outcome)
{
    struct failure failure = {0};
    if (!scenario_expect(t->cell->scenario, graph, outcome, &failure))
        fail(failure.bad_input ? STATUS_USAGE : STATUS_FAILED, "%s: %s", t->cell->scenario->name,
             failure.text);
}

static double time_limit_s(const session *s, const trial *t, uint64_t segments)
{
    const options *o = session_options(s);
    if (o->timeout_ns > 0)
        return o->timeout_ns * 1e-9;
    double segment_ns = t->segment_ns;
    if (segment_ns == 0)
        segment_ns = t->cell->params.grain_ns + o->add_cost_ns + WORST_OVERHEAD_NS;
    return 10 + 10 * (1 + o->busy) * segment_ns * (double)segments * 1e-9;
}

/* The one place where a sweep starts a child, so no sample escapes the check of its digest. */
static bool run_checked(session *s, trial *t, const struct sample_request *request,
                        const struct catalog_entry *runner, const struct outcome *expected,
                        struct sample_reply *reply)
{
    bool baseline = strcmp(request->executor, t->entrant->entry->name) != 0;
    struct failure failure = {0};
    bool taken = runner_take(request, runner, time_limit_s(s, t, expected->segments),
                             baseline ? 0 : session_options(s)->busy, reply, &failure);

    if (taken && sample_verify(reply, expected, &failure))
        return true;

    char *name = trial_name(t);
    char *what = format_text("%s%s", baseline ? "the serial run for " : "", name);
    if (failure.bad_input)
        fail(STATUS_USAGE, "%s %s", what, failure.text);
    char *problem = format_text("%s%s", taken ? "gave a wrong result: " : "", failure.text);
    session_fail(s, what, problem);
    if (taken)
        fail(STATUS_FAILED, "the run ends here, since a wrong result makes its timings worthless");
    free(problem);
    free(what);
    free(name);
    t->given_up = true;
    return false;
}

/* A workload's expected outcome costs a serial run, and is the same for each of its lengths. */
static const struct outcome *expected_for(trial *t, const struct sample_request *request)
{
    if (t->expected_length != request->graph.length + 1) {
        struct graph_params plain = request->graph;
        plain.added_iterations = t->cell->scenario->workload ? 0 : plain.added_iterations;
        expect(t, &plain, &t->expected);
        t->expected_length = request->graph.length + 1;
    }
    return &t->expected;
}

static bool run_parallel(session *s, trial *t, const struct sample_request *request,
                         struct sample_reply *reply)
{
    if (!run_checked(s, t, request, t->entrant->entry, expected_for(t, request), reply))
        return false;
    t->segment_ns =
        (double)reply->wall_ns * (double)t->cell->params.cores / (double)reply->segments;
    return true;
}

static uint64_t length_lasting(const cell *c, double duration_ns, double segment_ns)
{
    double unit_ns = cell_work_ns(c, 1) / c->params.grain_ns * segment_ns;
    return (uint64_t)fmax(round(duration_ns / unit_ns),
                          (double)c->scenario->min_length(&c->params));
}

bool trial_pilot(session *s, trial *t, double sample_ns, double overhead_ns)
{
    const cell *c = t->cell;
    t->length = 1;
    if (c->scenario->workload)
        return true;
    uint64_t shortest = c->scenario->min_length(&c->params);
    double guess_ns = c->params.grain_ns + overhead_ns;
    for (int pilot = 0; pilot < MAX_PILOTS && cell_work_ns(c, shortest) < sample_ns / 2; pilot++) {
        struct sample_request request =
            request_for(s, t, length_lasting(c, sample_ns / 8, guess_ns));
        struct sample_reply reply;
        if (!run_parallel(s, t, &request, &reply))
            return false;
        bool long_enough = (double)reply.wall_ns > sample_ns / 32;
        sample_reply_free(&reply);
        guess_ns = t->segment_ns;
        if (long_enough)
            break;
    }
    t->length = length_lasting(c, sample_ns, fmax(guess_ns, c->params.grain_ns));
    return true;
}

/* A unit of length grows with the cores. Past this, the serial run takes a narrower graph. */
static const double LONGEST_SERIAL_NS = 200e6;

static struct sample_request serial_request(const session *s, const trial *t, double sample_ns)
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
    request.graph.length = (uint64_t)ceil(sample_ns / unit_ns);
    request.warmup_length = request.graph.length / 4;
    return request;
}

/* Why the sample must be taken again, noted in `retakes`; NULL if it stands. */
static const char *needs_retake(const json_t *sample, json_t *retakes)
{
    const char *cause = json_array_size(retakes) < MAX_RETAKES ? sample_disturbance(sample) : NULL;
    if (cause)
        json_array_append_new(retakes, json_string(cause));
    return cause;
}

serial_time trial_serial(session *s, trial *t, double sample_ns)
{
    struct sample_request request = serial_request(s, t, sample_ns);
    const struct catalog_entry *own = t->entrant->entry;
    const struct catalog_entry *runner = own->own_serial ? own : &catalog_installed()->entries[0];
    struct outcome expected;
    if (t->cell->scenario->workload)
        expected = *expected_for(t, &request);
    else
        expect(t, &request.graph, &expected);

    json_t *retakes = json_array();
    json_t *around = json_object();
    double segment_ns;
    do {
        struct sample_reply reply;
        segment_ns = NAN;
        conditions before = conditions_begin(request.cpus, 1);
        if (!run_checked(s, t, &request, runner, &expected, &reply))
            break;
        conditions_end(&before, around);
        segment_ns = (double)reply.wall_ns / (double)reply.segments;
        sample_reply_free(&reply);
    } while (needs_retake(around, retakes));
    json_decref(around);
    json_decref(retakes);

    /* A ported kernel has a speed of its own, which shows unless a working set takes time too. */
    serial_time serial = {segment_ns, expected.mean_iterations, speed_of_kernel(s).iteration_ns};
    if (own->own_serial && !request.graph.shape.working_set && serial.iterations > 0)
        serial.iteration_ns = segment_ns / serial.iterations;
    return serial;
}

double trial_serial_ns(const trial *t, serial_time serial)
{
    double more_ns = (t->expected.mean_iterations - serial.iterations) * serial.iteration_ns;
    return fmax(round((serial.segment_ns + more_ns) * (double)t->expected.segments), 1);
}

static void set_count(json_t *sample, const char *key, int64_t count)
{
    json_object_set_new(sample, key, count >= 0 ? json_integer(count) : json_null());
}

static json_t *describe_sample(const session *s, const trial *t, const struct sample_reply *reply)
{
    const struct catalog_entry *entry = t->entrant->entry;
    json_t *sample = json_copy(t->cell->identity);
    json_object_update_new(sample, json_pack("{ss ss sb sb sO* sO*}", "executor", t->entrant->name,
                                             "role", executor_role(entry), "uses_fibers",
                                             entry->fibers, "pinned", reply->pinned, "metrics",
                                             reply->metrics, "counters", reply->counters));
    field_set_number(sample, "added_cost_ns", session_options(s)->add_cost_ns);
    field_set_number(sample, "ceiling", t->expected.ceiling);
    set_count(sample, "length", (int64_t)t->length);
    set_count(sample, "segments", (int64_t)reply->segments);
    set_count(sample, "wall_ns", reply->wall_ns);
    set_count(sample, "cpu_ns", reply->cpu_ns);
    bool switches_known = reply->voluntary_switches >= 0 && reply->involuntary_switches >= 0;
    set_count(sample, "kernel_switches",
              switches_known ? reply->voluntary_switches + reply->involuntary_switches : -1);
    set_count(sample, "involuntary_switches", reply->involuntary_switches);
    set_count(sample, "futex_calls", reply->futex_calls);
    set_count(sample, "waits", reply->waits);
    set_count(sample, "suspensions", reply->suspensions);
    set_count(sample, "threads", reply->threads);
    return sample;
}

json_t *trial_sample(session *s, trial *t, const char *events)
{
    struct sample_request request = request_for(s, t, t->length);
    request.events = events;
    expected_for(t, &request); /* not between the reading of the latency and the sample */

    json_t *retakes = json_array();
    json_t *sample = NULL;
    do {
        json_decref(sample);
        sample = NULL;
        struct sample_reply reply;
        conditions before = conditions_begin(request.cpus, (int)request.graph.cores);
        if (!run_parallel(s, t, &request, &reply))
            break;
        sample = describe_sample(s, t, &reply);
        conditions_end(&before, sample);
        sample_reply_free(&reply);
    } while (needs_retake(sample, retakes));
    if (sample && json_array_size(retakes))
        json_object_set(sample, "retakes", retakes);
    json_decref(retakes);
    return sample;
}
