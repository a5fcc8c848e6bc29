/* Requests and replies as JSON, in both directions. A 64-bit value travels as
 * hexadecimal text, since many languages read every JSON number as a double. */
#include "runner/protocol.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dag/dag.h"
#include "work.h"

static json_t *hex_to_json(uint64_t value)
{
    return json_sprintf("%016" PRIx64, value);
}

static bool hex_from_text(const char *text, uint64_t *value)
{
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *value = strtoull(text, NULL, 16);
    return digits >= 1 && digits <= 16 && text[digits] == '\0';
}

/* ---- Requests --------------------------------------------------------------- */

static json_t *cpus_to_json(const struct sample_request *request)
{
    json_t *cpus = json_array();
    for (size_t i = 0; request->cpus && i < request->graph.cores; i++)
        json_array_append_new(cpus, json_integer(request->cpus[i]));
    return cpus;
}

/* A runner in another language need not repeat the floating-point arithmetic. */
static json_t *sizes_to_json(const struct graph_params *graph)
{
    uint64_t sizes[WORK_SIZES];
    work_fill_sizes(graph, sizes);
    json_t *array = json_array();
    for (size_t i = 0; i < WORK_SIZES; i++)
        json_array_append_new(array, json_integer((json_int_t)sizes[i]));
    return array;
}

/* The file has no name of its own, so nothing is left behind. It lasts until the next request. */
static json_t *publish_graph(const struct scenario *scenario, const struct graph_params *graph,
                             struct failure *failure)
{
    static int fd = -1;
    struct dag wired = {0};
    if (scenario->wire && !scenario->wire(graph, &wired, failure))
        return NULL;
    if (fd >= 0)
        close(fd);
    fd = memfd_create("weft-graph", MFD_CLOEXEC);
    bool written = (fd >= 0 && dag_write(scenario->wire ? &wired : graph->dag, fd)) ||
                   fail_run(failure, "cannot hand the graph to a runner: %s", strerror(errno));
    dag_destroy(&wired);
    return written ? json_sprintf("/proc/%d/fd/%d", (int)getpid(), fd) : NULL;
}

char *sample_request_format(const struct sample_request *request, struct failure *failure)
{
    const struct scenario *scenario = scenario_find(request->scenario);
    struct graph_params graph = request->graph;
    if (scenario && !scenario_params(scenario, &request->graph, &graph, failure))
        return NULL;
    json_t *data = NULL;
    if (scenario && (scenario->wire || (scenario->from_file && graph.dag)) &&
        !(data = publish_graph(scenario, &graph, failure)))
        return NULL;
    const struct shape *shape = &graph.shape;
    json_t *json = json_pack(
        "{si ss ss sI sI so s{sI sI sf sI} sI sI sf sI sI so so ss* ss* sI ss* sI so*}", //
        "protocol", SAMPLE_PROTOCOL, "scenario", request->scenario, "executor", request->executor,
        "workers", (json_int_t)(request->workers ? request->workers : graph.cores), //
        "cores", (json_int_t)graph.cores, "cpus", cpus_to_json(request),            //
        "shape", "width", (json_int_t)shape->width, "buffer", (json_int_t)shape->buffer,
        "imbalance", shape->imbalance, "working_set", (json_int_t)shape->working_set, //
        "length", (json_int_t)graph.length, "warmup_length", (json_int_t)request->warmup_length,
        "grain_ns", graph.grain_ns, "iterations", (json_int_t)graph.iterations, //
        "added_iterations", (json_int_t)graph.added_iterations, "sizes", sizes_to_json(&graph),
        "seed", hex_to_json(graph.seed), "input", graph.input, "output", graph.output, //
        "spin_ns", (json_int_t)request->spin_ns, "events", request->events,            //
        "record", (json_int_t)request->record, "graph", data);
    /* Jansson leaves out an optional string that is not UTF-8. */
    bool complete = json && (!graph.input || json_object_get(json, "input")) &&
                    (!graph.output || json_object_get(json, "output")) &&
                    (!request->events || json_object_get(json, "events"));
    char *text = complete ? json_dumps(json, JSON_COMPACT) : NULL;
    char *line = NULL;
    if (!text || asprintf(&line, "%s\n", text) < 0) {
        line = NULL;
        fail_input(failure, "a file name or an event name is not valid UTF-8");
    }
    free(text);
    json_decref(json);
    return line;
}

bool cpus_from_json(json_t *array, struct sample_request *request, int cpus[SAMPLE_MAX_CPUS],
                    struct failure *failure)
{
    size_t count = json_array_size(array);
    if (count == 0)
        return !array || json_is_array(array) || fail_input(failure, "'cpus' must be a list");
    if (count > SAMPLE_MAX_CPUS || (request->graph.cores && request->graph.cores != count))
        return fail_input(failure, "'cpus' must list as many CPUs as 'cores' says");
    for (size_t i = 0; i < count; i++) {
        json_t *cpu = json_array_get(array, i);
        json_int_t number = json_is_integer(cpu) ? json_integer_value(cpu) : -1;
        if (number < 0 || number >= SAMPLE_MAX_CPUS)
            return fail_input(failure, "a CPU is a number from 0 to %d", SAMPLE_MAX_CPUS - 1);
        cpus[i] = (int)number;
    }
    request->graph.cores = count;
    request->cpus = cpus;
    return true;
}

/* A request typed by hand may leave out what the harness would work out. */
static void fill_in(json_t *json, struct sample_request *request)
{
    const double sample_ns = 1e8;
    const struct scenario *scenario = scenario_find(request->scenario);
    struct graph_params *graph = &request->graph;
    if (graph->cores == 0)
        graph->cores = request->workers ? request->workers : 1;
    if (!json_object_get(json, "iterations"))
        graph->iterations = kernel_iterations(kernel_calibrate(), graph->grain_ns);
    if (json_object_get(json, "length") || !scenario || scenario->workload)
        return;
    struct graph_params filled = *graph;
    filled.shape = scenario_shape(scenario, graph->shape);
    double segments = sample_ns / (graph->grain_ns + 100);
    graph->length = scenario->min_length(&filled) +
                    (uint64_t)(segments / (double)scenario->segments_per_length(&filled));
    request->warmup_length = graph->length / 4;
}

bool request_from_json(json_t *json, struct sample_request *request, int cpus[SAMPLE_MAX_CPUS],
                       struct failure *failure)
{
    enum { WORKERS, CORES, WIDTH, BUFFER, BYTES, LENGTH, WARMUP, ITERATIONS, ADDED, RECORD, COUNT };
    json_int_t n[COUNT] = {0};
    json_int_t spin_ns = 0;
    json_t *cpu_list = NULL;
    json_t *ignored;
    const char *seed = "0";
    const char *data = NULL;
    *request = (struct sample_request){.graph.grain_ns = 1000};
    struct graph_params *graph = &request->graph;
    json_error_t error;
    if (json_unpack_ex(
            json, &error, JSON_STRICT,
            "{s?o ss ss s?I s?I s?o s?{s?I s?I s?F s?I} s?I s?I s?F s?I s?I s?o s?s s?s s?s s?I s?s"
            " s?I s?s}",
            "protocol", &ignored, "scenario", &request->scenario, "executor", &request->executor,
            "workers", &n[WORKERS], "cores", &n[CORES], "cpus", &cpu_list, //
            "shape", "width", &n[WIDTH], "buffer", &n[BUFFER],             //
            "imbalance", &graph->shape.imbalance, "working_set", &n[BYTES], "length", &n[LENGTH],
            "warmup_length", &n[WARMUP], "grain_ns", &graph->grain_ns, "iterations", &n[ITERATIONS],
            "added_iterations", &n[ADDED], "sizes", &ignored, "seed", &seed,       //
            "input", &graph->input, "output", &graph->output, "spin_ns", &spin_ns, //
            "events", &request->events, "record", &n[RECORD], "graph", &data) != 0)
        return fail_input(failure, "bad request: %s", error.text);
    for (int i = 0; i < COUNT; i++)
        if (n[i] < 0 || graph->grain_ns < 0)
            return fail_input(failure, "bad request: a size is negative");
    if (!hex_from_text(seed, &graph->seed))
        return fail_input(failure, "bad request: 'seed' must be up to 16 hexadecimal digits");

    request->workers = (size_t)n[WORKERS];
    request->warmup_length = (uint64_t)n[WARMUP];
    request->spin_ns = spin_ns;
    request->record = (size_t)n[RECORD];
    graph->cores = (size_t)n[CORES];
    graph->shape.width = (size_t)n[WIDTH];
    graph->shape.buffer = (size_t)n[BUFFER];
    graph->shape.working_set = (size_t)n[BYTES];
    graph->length = (uint64_t)n[LENGTH];
    graph->iterations = (uint64_t)n[ITERATIONS];
    graph->added_iterations = (uint64_t)n[ADDED];
    if (!cpus_from_json(cpu_list, request, cpus, failure))
        return false;
    static struct dag dag;
    const struct scenario *scenario = scenario_find(request->scenario);
    if (data && scenario && scenario->from_file) {
        if (!dag_read(&dag, data, failure))
            return false;
        graph->dag = &dag;
    }
    fill_in(json, request);
    return true;
}

/* ---- Replies ---------------------------------------------------------------- */

static const struct {
    const char *key;
    size_t offset;
} optional_counts[] = {
    {"cpu_ns", offsetof(struct sample_reply, cpu_ns)},
    {"voluntary_switches", offsetof(struct sample_reply, voluntary_switches)},
    {"involuntary_switches", offsetof(struct sample_reply, involuntary_switches)},
    {"waits", offsetof(struct sample_reply, waits)},
    {"suspensions", offsetof(struct sample_reply, suspensions)},
    {"futex_calls", offsetof(struct sample_reply, futex_calls)},
    {"threads", offsetof(struct sample_reply, threads)},
};

#define OPTIONAL_COUNTS (sizeof optional_counts / sizeof *optional_counts)

json_t *reply_to_json(const struct sample_reply *reply)
{
    json_t *json = json_pack("{sI sI so sb sO* sO* sO*}", "wall_ns", (json_int_t)reply->wall_ns,
                             "segments", (json_int_t)reply->segments, //
                             "digest", hex_to_json(reply->digest), "pinned", reply->pinned,
                             "metrics", reply->metrics, "counters", reply->counters, //
                             "spans", reply->spans);
    for (size_t i = 0; i < OPTIONAL_COUNTS; i++) {
        int64_t count = *(const int64_t *)((const char *)reply + optional_counts[i].offset);
        if (count >= 0)
            json_object_set_new(json, optional_counts[i].key, json_integer(count));
    }
    return json;
}

json_t *failure_to_json(const struct failure *failure)
{
    json_t *text = json_string(failure->text);
    if (!text) {
        /* It quotes bytes that are not UTF-8, or was cut short within a character. */
        struct failure ascii = *failure;
        for (char *c = ascii.text; *c; c++)
            *c = *c & 0x80 ? '?' : *c;
        text = json_string(ascii.text);
    }
    return json_pack("{so sb}", "error", text, "bad_input", failure->bad_input);
}

static json_t *member_of_type(json_t *object, const char *key, json_type type)
{
    json_t *member = json_object_get(object, key);
    return member && json_typeof(member) == type ? json_incref(member) : NULL;
}

json_t *reply_parse(const char *text, struct failure *failure)
{
    json_error_t error;
    json_t *json = json_loads(text, 0, &error);
    const char *problem = json_string_value(json_object_get(json, "error"));
    if (json_is_object(json) && !problem)
        return json;
    if (problem)
        fail_run(failure, "%s", problem);
    else
        fail_run(failure, "bad reply: not JSON: %s", json ? "it must be an object" : error.text);
    failure->bad_input = json_is_true(json_object_get(json, "bad_input"));
    json_decref(json);
    return NULL;
}

bool sample_reply_read(json_t *json, struct sample_reply *reply, struct failure *failure)
{
    *reply = (struct sample_reply){0};
    double wall_ns;
    json_int_t segments;
    const char *digest;
    json_error_t error;
    if (json_unpack_ex(json, &error, 0, "{sF sI ss}", "wall_ns", &wall_ns, "segments", &segments,
                       "digest", &digest) != 0)
        return fail_run(failure, "bad reply: %s", error.text);
    if (wall_ns < 1 || wall_ns > 1e18 || segments < 0)
        return fail_run(failure, "bad reply: 'wall_ns' or 'segments' is out of range");
    if (!hex_from_text(digest, &reply->digest))
        return fail_run(failure, "bad reply: 'digest' must be up to 16 hexadecimal digits");

    reply->wall_ns = (int64_t)wall_ns;
    reply->segments = (uint64_t)segments;
    reply->pinned = json_is_true(json_object_get(json, "pinned"));
    for (size_t i = 0; i < OPTIONAL_COUNTS; i++) {
        json_t *count = json_object_get(json, optional_counts[i].key);
        *(int64_t *)((char *)reply + optional_counts[i].offset) =
            json_is_integer(count) ? json_integer_value(count) : -1;
    }
    reply->metrics = member_of_type(json, "metrics", JSON_OBJECT);
    reply->counters = member_of_type(json, "counters", JSON_OBJECT);
    reply->spans = member_of_type(json, "spans", JSON_ARRAY);
    return true;
}

void sample_reply_free(struct sample_reply *reply)
{
    json_decref(reply->metrics);
    json_decref(reply->counters);
    json_decref(reply->spans);
    reply->metrics = reply->counters = reply->spans = NULL;
}
