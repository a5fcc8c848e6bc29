/* Taking one sample in this process: place the threads, warm up, time one graph. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "kernel.h"
#include "recording.h"
#include "runner/counters.h"
#include "runner/executor.h"
#include "runner/placement.h"

struct reading {
    struct wait_counts counts;
    struct rusage usage;
    int64_t cpu_ns;
};

struct trial {
    const struct executor *executor;
    const struct scenario *scenario;
    struct sample_request request;
    struct graph_params params, warmup_params;
    void *graph, *warmup_graph;
    struct recording recording;
    struct cpu_mask mask;

    int64_t start_ns, end_ns;
    struct reading before, after;
    struct survey survey;
};

static void run_serial(const struct scenario *scenario, void *graph)
{
    scenario->run_serial(graph);
}

const struct executor serial_executor = {
    .name = "serial",
    .about = "a plain loop on one core: the baseline",
    .pins = true,
    .run = run_serial,
};

const char *executor_refusal(const struct executor *executor, const struct scenario *scenario)
{
    return executor->refusal ? executor->refusal(scenario) : NULL;
}

bool is_crowded(const struct sample_request *request)
{
    return request->workers > request->graph.cores;
}

const int *worker_cpus(const struct sample_request *request)
{
    return is_crowded(request) ? NULL : request->cpus;
}

static const struct executor *find_executor(const struct executor *const *list, const char *name)
{
    for (; *list; list++)
        if (strcmp((*list)->name, name) == 0)
            return *list;
    return strcmp(name, serial_executor.name) == 0 ? &serial_executor : NULL;
}

static bool choose(struct trial *trial, const struct executor *const *list, struct failure *failure)
{
    struct sample_request *request = &trial->request;
    trial->executor = find_executor(list, request->executor);
    trial->scenario = scenario_find(request->scenario);
    if (!trial->executor)
        return fail_input(failure, "there is no executor '%s' here", request->executor);
    if (!trial->scenario)
        return fail_input(failure, "there is no scenario '%s'", request->scenario);
    const char *refusal = executor_refusal(trial->executor, trial->scenario);
    if (refusal)
        return fail_input(failure, "%s cannot run %s: %s", request->executor, request->scenario,
                          refusal);
    if (request->workers > SAMPLE_MAX_WORKERS)
        return fail_input(failure, "there can be at most %d workers", SAMPLE_MAX_WORKERS);
    if (request->record > RECORDING_MAX_SPANS)
        return fail_input(failure, "at most %zu spans can be recorded", RECORDING_MAX_SPANS);
    if (trial->executor == &serial_executor)
        request->workers = 1;
    else if (request->workers == 0)
        request->workers = request->graph.cores;
    return scenario_params(trial->scenario, &request->graph, &trial->params, failure);
}

static bool confine(struct trial *trial, struct failure *failure)
{
    const struct sample_request *request = &trial->request;
    if (!request->cpus)
        return true;
    size_t count = trial->executor == &serial_executor ? 1 : request->graph.cores;
    trial->mask = mask_of_cpus(request->cpus, count);
    return bind_caller(&trial->mask) ||
           fail_input(failure, "this process cannot be bound to the CPUs that were asked for");
}

/* Both graphs exist before either runs, so the workers are still awake when the
 * clock starts. */
static bool create_graphs(struct trial *trial, struct failure *failure)
{
    struct recording *recording = &trial->recording;
    if (trial->request.warmup_length > 0) {
        trial->warmup_params = trial->params;
        trial->warmup_params.length = trial->request.warmup_length;
        trial->warmup_params.output = NULL;
        trial->warmup_graph = trial->scenario->create(&trial->warmup_params, failure);
        if (!trial->warmup_graph)
            return false;
    }
    if (trial->request.record > 0) {
        recording->capacity = trial->request.record;
        recording->spans = graph_alloc(recording->capacity, sizeof *recording->spans, failure);
        if (!recording->spans)
            return false;
        trial->params.recording = recording;
    }
    trial->graph = trial->scenario->create(&trial->params, failure);
    return trial->graph != NULL;
}

static struct reading take_reading(const struct trial *trial)
{
    struct reading reading = {.counts = {-1, -1, -1}, .cpu_ns = process_cpu_ns()};
    getrusage(RUSAGE_SELF, &reading.usage);
    if (trial->executor->count)
        trial->executor->count(&reading.counts);
    return reading;
}

static void root_task(void *arg)
{
    struct trial *trial = arg;
    take_reading(trial); /* the first is slow enough to send the workers to sleep */
    if (trial->warmup_graph)
        trial->executor->run(trial->scenario, trial->warmup_graph);

    trial->before = take_reading(trial);
    if (trial->request.events)
        counters_begin();
    trial->start_ns = clock_ns();
    trial->executor->run(trial->scenario, trial->graph);
    trial->end_ns = clock_ns();
    if (trial->request.events)
        counters_end();
    trial->after = take_reading(trial);
    trial->survey = survey_threads(&trial->mask);
}

static bool run_trial(struct trial *trial, struct sample_reply *reply, struct failure *failure)
{
    if (trial->request.events)
        counters_open(trial->request.events);
    int error = 0;
    if (trial->executor->host)
        error = trial->executor->host(&trial->request, root_task, trial);
    else
        root_task(trial);
    if (trial->request.events)
        reply->counters = counters_close();
    return error == 0 ||
           fail_run(failure, "%s did not start: %s", trial->executor->name, strerror(-error));
}

static bool check_placement(const struct trial *trial, struct sample_reply *reply,
                            struct failure *failure)
{
    const struct sample_request *request = &trial->request;
    const struct survey *survey = &trial->survey;
    if (request->cpus && (survey->strays > 0 || survey->threads == 0))
        return fail_run(failure, "%s did not stay on its CPUs, or /proc cannot tell",
                        request->executor);
    reply->pinned = trial->executor->pins && worker_cpus(request);
    if (reply->pinned && survey->pinned_cpus < request->workers)
        return fail_run(failure, "%s pinned only %zu of its %zu workers", request->executor,
                        survey->pinned_cpus, request->workers);
    return true;
}

static int64_t difference(int64_t before, int64_t after)
{
    return after < 0 ? -1 : after - before;
}

static void report_readings(const struct trial *trial, struct sample_reply *reply)
{
    const struct reading *before = &trial->before;
    const struct reading *after = &trial->after;
    reply->wall_ns = trial->end_ns - trial->start_ns;
    reply->cpu_ns = after->cpu_ns - before->cpu_ns;
    reply->voluntary_switches = after->usage.ru_nvcsw - before->usage.ru_nvcsw;
    reply->involuntary_switches = after->usage.ru_nivcsw - before->usage.ru_nivcsw;
    reply->waits = difference(before->counts.waits, after->counts.waits);
    reply->suspensions = difference(before->counts.suspensions, after->counts.suspensions);
    reply->futex_calls = difference(before->counts.futex_calls, after->counts.futex_calls);
    reply->threads = (int64_t)trial->survey.threads;
}

static json_t *spans_as_json(const struct recording *recording, int64_t origin_ns)
{
    json_t *spans = json_array();
    for (size_t i = 0; i < recording->count && i < recording->capacity; i++) {
        const struct work_span *span = &recording->spans[i];
        json_array_append_new(spans, json_pack("[IIiII]", (json_int_t)(span->start_ns - origin_ns),
                                               (json_int_t)(span->end_ns - origin_ns), span->cpu,
                                               (json_int_t)span->task, (json_int_t)span->step));
    }
    return spans;
}

static bool report_outcome(const struct trial *trial, struct sample_reply *reply,
                           struct failure *failure)
{
    struct outcome outcome = {0};
    if (!trial->scenario->finish(trial->graph, &outcome, failure))
        return false;
    reply->digest = outcome.digest;
    reply->segments = outcome.segments;
    if (outcome.metric_count > 0)
        reply->metrics = json_object();
    for (size_t i = 0; i < outcome.metric_count; i++)
        json_object_set_new(reply->metrics, outcome.metrics[i].name,
                            json_real(outcome.metrics[i].value));
    if (trial->params.recording)
        reply->spans = spans_as_json(&trial->recording, trial->start_ns);
    report_readings(trial, reply);
    return true;
}

bool sample_take_from(const struct executor *const *list, const struct sample_request *request,
                      struct sample_reply *reply, struct failure *failure)
{
    struct cpu_mask callers_mask = mask_of_caller();
    struct trial trial = {.request = *request, .mask = callers_mask};
    *reply = (struct sample_reply){0};
    bool ok = choose(&trial, list, failure) && confine(&trial, failure) &&
              create_graphs(&trial, failure) && run_trial(&trial, reply, failure) &&
              check_placement(&trial, reply, failure) && report_outcome(&trial, reply, failure);

    if (trial.graph)
        trial.scenario->destroy(trial.graph);
    if (trial.warmup_graph)
        trial.scenario->destroy(trial.warmup_graph);
    free(trial.recording.spans);
    bind_caller(&callers_mask);
    if (!ok)
        sample_reply_free(reply);
    return ok;
}

bool sample_verify(const struct sample_reply *reply, const struct outcome *expected,
                   struct failure *failure)
{
    if (reply->segments != expected->segments)
        return fail_run(failure, "wrong result: %" PRIu64 " segments, but the graph has %" PRIu64,
                        reply->segments, expected->segments);
    if (reply->digest != expected->digest)
        return fail_run(failure,
                        "wrong result: digest %016" PRIx64 ", but the serial run gives %016" PRIx64,
                        reply->digest, expected->digest);
    return true;
}
