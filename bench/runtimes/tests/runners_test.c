/* Every runner of this build, started as the harness starts it. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dag/dag.h"
#include "measure/catalog.h"
#include "runner/placement.h"
#include "runner/sample.h"
#include "support/child.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/programs.h"

static struct catalog catalog;
static struct failure failure;
static int cpus[2];
static size_t cpu_count;

static const char *const synthetic[] = {"fork-join", "pipeline", "wavefront", "tree",
                                        "stencil",   "fft",      "random",    "graph"};

/* Three sources, two sinks and the task that joins them, of very different sizes. */
static struct dag irregular;

static void set_up(void)
{
    cr_assert(catalog_load(&catalog, "", &failure), "%s", failure.text);
    struct dag_edges edges = {0};
    for (const char *edge = "03 13 14 24 35 46 36 57 67 70 71 72 "; *edge; edge += 3)
        dag_connect(&edges, edge[0] - '0', edge[1] - '0');
    cr_assert(dag_create(&irregular, 8, &edges, &failure));
    memcpy(irregular.weights, (float[]){0.1F, 3, 0, 1.7F, 0.2F, 1, 1, 0}, 8 * sizeof(float));
    irregular.segments = 7;
    struct cpu_mask mask = mask_of_caller();
    for (int cpu = 0; cpu < PLACEMENT_MAX_CPUS && cpu_count < 2; cpu++)
        if (CPU_ISSET_S(cpu, sizeof mask, mask.sets))
            cpus[cpu_count++] = cpu;
}

static void tear_down(void)
{
    catalog_free(&catalog);
    dag_destroy(&irregular);
}

TestSuite(runners, .init = set_up, .fini = tear_down, .timeout = 280);

static bool sample_reply_parse(const char *text, struct sample_reply *reply, struct failure *why)
{
    json_t *json = reply_parse(text, why);
    bool valid = json && sample_reply_read(json, reply, why);
    json_decref(json);
    return valid;
}

static bool send_line(const char *runner, const char *line, struct sample_reply *reply)
{
    char *problem = NULL;
    child asked = {.argv = (const char *[]){runner, NULL}, .input = line, .limit_s = 100};
    char *output = child_output(&asked, &problem);
    bool ok = sample_reply_parse(output, reply, &failure);
    cr_assert(ok || *output, "%s: %s", problem, line);
    cr_assert_eq(ok, problem == NULL, "the status must agree with the reply: %s", output);
    free(output);
    free(problem);
    return ok;
}

/* False if the runner fails or gives a wrong result. */
static bool ask(const char *runner, struct sample_request request, struct sample_reply *reply)
{
    struct outcome expected;
    cr_assert(
        scenario_expect(scenario_find(request.scenario), &request.graph, &expected, &failure));
    char *line = sample_request_format(&request, &failure);
    bool ok = send_line(runner, line, reply) && sample_verify(reply, &expected, &failure);
    free(line);
    return ok;
}

static struct sample_reply take(struct sample_request request)
{
    struct sample_reply reply;
    cr_assert(ask(catalog_find(&catalog, request.executor)->runner, request, &reply),
              "%s on %s, %zu workers: %s", request.scenario, request.executor, request.workers,
              failure.text);
    return reply;
}

static struct sample_request small(const char *scenario, const char *executor, size_t workers)
{
    bool is_tree = strcmp(scenario, "tree") == 0;
    return (struct sample_request){
        .scenario = scenario,
        .executor = executor,
        .workers = workers,
        .warmup_length = 1,
        .graph = {.cores = workers,
                  .length = is_tree ? 2 : 21,
                  .iterations = 200,
                  .seed = ~0ULL,
                  .dag = &irregular},
    };
}

/* Calls `check` for every synthetic graph on every executor that takes it. */
static void for_each_pairing(void (*check)(const char *scenario, const struct catalog_entry *entry))
{
    for (size_t e = 0; e < catalog.count; e++)
        for (size_t s = 0; s < COUNT_OF(synthetic); s++)
            if (!catalog_refusal(&catalog.entries[e], synthetic[s]))
                check(synthetic[s], &catalog.entries[e]);
}

static void check_worker_counts(const char *scenario, const struct catalog_entry *entry)
{
    for (size_t workers = 1; workers <= 3; workers++)
        take(small(scenario, entry->name, workers));
}

Test(runners, every_pairing_gives_the_serial_digest)
{
    for_each_pairing(check_worker_counts);
}

static void check_odd_shapes(const char *scenario, const struct catalog_entry *entry)
{
    struct sample_request request = small(scenario, entry->name, 2);
    request.graph.shape =
        (struct shape){.width = 3, .buffer = 5, .imbalance = 4, .working_set = 1000};
    request.graph.added_iterations = 17;
    take(request);

    /* More workers than tasks. */
    request.workers = 4;
    request.graph.cores = 1;
    request.graph.shape = (struct shape){.width = 1, .buffer = 1};
    take(request);

    /* Shorter than it is wide. */
    request = small(scenario, entry->name, 2);
    request.graph.shape.buffer = 1;
    request.graph.length = 1;
    request.warmup_length = 0;
    take(request);
}

Test(runners, every_pairing_takes_odd_shapes)
{
    for_each_pairing(check_odd_shapes);
}

Test(runners, binding_is_read_back)
{
    const char *floating = " threads thread-per-task pool-elastic go java ";
    for (size_t e = 0; e < catalog.count; e++) {
        const char *name = catalog.entries[e].name;
        struct sample_request request = small("fork-join", name, cpu_count);
        request.cpus = cpus;
        char *word = format_text(" %s ", name);
        cr_assert_eq(take(request).pinned, strstr(floating, word) == NULL, "%s", name);
        free(word);

        struct sample_reply reply;
        request = small("fork-join", name, 1);
        request.cpus = (const int[]){SAMPLE_MAX_CPUS - 1};
        cr_assert_not(ask(catalog.entries[e].runner, request, &reply), "%s", name);
        cr_assert_not_null(strstr(failure.text, "cannot be bound"), "%s", failure.text);
    }
}

Test(runners, only_recursion_is_refused_and_with_a_reason)
{
    const char *blocking[] = {"threads", "pool", "pool-spin", "thread-per-task", "pool-elastic"};
    size_t refusals = 0;
    for (size_t e = 0; e < catalog.count; e++)
        for (size_t s = 0; s < COUNT_OF(synthetic); s++)
            refusals += catalog_refusal(&catalog.entries[e], synthetic[s]) != NULL;
    cr_assert_eq(refusals, COUNT_OF(blocking));
    for (size_t i = 0; i < COUNT_OF(blocking); i++) {
        const struct catalog_entry *entry = catalog_find(&catalog, blocking[i]);
        struct sample_reply reply;
        cr_assert_not(ask(entry->runner, small("tree", entry->name, 2), &reply));
        cr_assert_not_null(strstr(failure.text, catalog_refusal(entry, "tree")));
    }
}

Test(runners, a_ported_kernel_has_its_own_serial_loop)
{
    for (size_t e = 0; e < catalog.count; e++) {
        const struct catalog_entry *entry = &catalog.entries[e];
        cr_assert_eq(entry->own_serial, strstr("go rayon java", entry->name) != NULL);
        for (size_t s = 0; entry->own_serial && s < COUNT_OF(synthetic); s++) {
            struct sample_reply reply;
            cr_assert(ask(entry->runner, small(synthetic[s], "serial", 2), &reply));
        }
    }
}

Test(runners, waits_and_suspensions_are_counted)
{
    /* One worker cannot run four stages with a buffer of 2 without suspending them. */
    const char *executors[] = {"fibers", "fibers-shared", "threads"};
    for (size_t i = 0; i < COUNT_OF(executors); i++) {
        struct sample_reply reply = take(small("pipeline", executors[i], 1));
        int64_t on_edges = 3 * (21 + 19);
        cr_assert(reply.waits > on_edges && reply.waits <= on_edges + 7, "%s", executors[i]);
        cr_assert(reply.suspensions > 0 && reply.suspensions <= reply.waits, "%s", executors[i]);
    }
    struct sample_reply reply = take(small("wavefront", "pool", 1));
    cr_assert_eq(reply.waits, 21);
    cr_assert_eq(reply.suspensions, 0);
    cr_assert_eq(reply.futex_calls, -1);
    cr_assert_eq(take(small("wavefront", "threads", 2)).threads, 8);
}

Test(runners, a_recording_has_each_segment_after_its_inputs)
{
    struct sample_request request = small("pipeline", "fibers", 2);
    request.record = 1000;
    struct sample_reply reply = take(request);
    json_int_t starts[8][21] = {0};
    json_int_t ends[8][21] = {0};
    cr_assert_eq(json_array_size(reply.spans), 8 * 21);
    for (size_t i = 0; i < json_array_size(reply.spans); i++) {
        json_int_t start, end, cpu, stage, item;
        json_unpack(json_array_get(reply.spans, i), "[IIIII]", &start, &end, &cpu, &stage, &item);
        cr_assert(start >= 0 && start <= end && end <= reply.wall_ns && cpu >= 0);
        starts[stage][item] = start;
        ends[stage][item] = end;
    }
    for (size_t stage = 1; stage < 8; stage++)
        for (size_t item = 1; item < 21; item++)
            cr_assert(ends[stage - 1][item] > 0 && starts[stage][item] >= ends[stage - 1][item] &&
                      starts[stage][item] >= ends[stage][item - 1]);
    sample_reply_free(&reply);

    request.record = 10;
    reply = take(request);
    cr_assert_eq(json_array_size(reply.spans), 10);
    sample_reply_free(&reply);
}

static void check_buffer_bound(const char *scenario, const struct catalog_entry *entry)
{
    /* A pool and oneTBB bound the items in the whole pipeline instead. */
    bool has_buffers = !strcmp(entry->name, "openmp") || !strcmp(entry->name, "fibers");
    if (strcmp(scenario, "pipeline") != 0 || !has_buffers)
        return;
    enum { STAGES = 6, ITEMS = 21 };
    struct sample_request request = small(scenario, entry->name, STAGES);
    request.graph.shape = (struct shape){.width = 1, .buffer = 1};
    request.record = (size_t)STAGES * ITEMS;
    struct sample_reply reply = take(request);
    json_int_t starts[STAGES][ITEMS] = {0};
    json_int_t ends[STAGES][ITEMS] = {0};
    for (size_t i = 0; i < json_array_size(reply.spans); i++) {
        json_int_t start, end, cpu, stage, item;
        json_unpack(json_array_get(reply.spans, i), "[IIIII]", &start, &end, &cpu, &stage, &item);
        starts[stage][item] = start;
        ends[stage][item] = end;
    }
    for (size_t stage = 1; stage < STAGES; stage++)
        for (size_t item = 3; item < ITEMS; item++)
            cr_assert(starts[stage - 1][item] >= ends[stage][item - 3], "%s", entry->name);
    sample_reply_free(&reply);
}

Test(runners, a_stage_is_never_further_ahead_than_its_buffer_allows)
{
    for_each_pairing(check_buffer_bound);
}

Test(runners, an_event_is_counted_or_null_with_a_reason)
{
    struct sample_request request = small("pipeline", "threads", 2);
    request.events = "no-such-event, perf::TASK-CLOCK";
    struct sample_reply reply = take(request);
    json_t *events = json_object_get(reply.counters, "events");
    cr_assert_eq(json_object_size(events), 2);
    const char *name;
    json_t *event;
    json_object_foreach (events, name, event) {
        if (json_is_null(json_object_get(event, "count"))) {
            cr_assert(*field_text(event, "reason") && *field_text(event, "remedy"));
        } else {
            cr_assert_str_eq(name, "perf::TASK-CLOCK");
            cr_assert_gt(field_number(event, "count"), 0);
            cr_assert_not_null(strstr(field_text(reply.counters, "domain"), "user"));
        }
    }
    sample_reply_free(&reply);
}

static long peak_of_children_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_maxrss;
}

/* Java's heap would hide what all the others take. */
static void run_short(const char *scenario, const struct catalog_entry *entry)
{
    if (strcmp(entry->name, "java") != 0)
        take(small(scenario, entry->name, 3));
}

static void run_long(const char *scenario, const struct catalog_entry *entry)
{
    if (strcmp(entry->name, "java") == 0)
        return;
    struct sample_request request = small(scenario, entry->name, 1);
    struct graph_params *graph = &request.graph;
    graph->shape = scenario_find(scenario)->defaults;
    graph->iterations = 0;
    graph->length = 200000 / scenario_find(scenario)->segments_per_length(graph);
    /* A kernel switch for each of so many segments would take seconds. */
    if (strncmp(entry->name, "thread", 6) != 0 || strcmp(entry->name, "threads-spin") == 0)
        take(request);
}

Test(runners, a_long_graph_takes_no_more_memory)
{
    for_each_pairing(run_short);
    long short_peak = peak_of_children_kib();
    for_each_pairing(run_long);
    cr_assert_lt(peak_of_children_kib(), short_peak + 6000);
}

Test(runners, a_bad_request_is_answered_with_its_cause)
{
    const char *cases[][2] = {
        {"", "JSON"},
        {"{'protocol':2}", "protocol 1"},
        {"{'scenario':'tree'}", "executor"},
        {"{'scenario':'bush','executor':'fibers'}", "bush"},
        {"{'scenario':'tree','executor':'ropes'}", "ropes"},
        {"{'scenario':'tree','executor':'fibers','lenght':3}", "lenght"},
        {"{'scenario':'tree','executor':'fibers','workers':-1}", "negative"},
        {"{'scenario':'tree','executor':'fibers','workers':5000,'cores':1}", "4096 workers"},
        {"{'scenario':'tree','executor':'fibers','cpus':[99999]}", "CPU"},
        {"{'scenario':'tree','executor':'fibers','seed':'xyz'}", "seed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *line = format_text("%s\n", cases[i][0]);
        for (char *quote; (quote = strchr(line, '\''));)
            *quote = '"';
        struct sample_reply reply;
        cr_assert_not(send_line(catalog.entries[0].runner, line, &reply), "%s", line);
        cr_assert(failure.bad_input);
        cr_assert_not_null(strstr(failure.text, cases[i][1]), "%s", failure.text);
        free(line);
    }
}

Test(runners, a_bad_reply_is_refused_with_its_cause)
{
    const char *cases[][2] = {
        {"hello", "not JSON"},
        {"{\"wall_ns\":5,\"segments\":1}", "digest"},
        {"{\"wall_ns\":5,\"segments\":1,\"digest\":\"0x12\"}", "hexadecimal"},
        {"{\"wall_ns\":0,\"segments\":1,\"digest\":\"12\"}", "wall_ns"},
        {"{\"error\":\"no luck\"}", "no luck"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample_reply reply;
        cr_assert_not(sample_reply_parse(cases[i][0], &reply, &failure));
        cr_assert_not_null(strstr(failure.text, cases[i][1]), "%s", failure.text);
    }
}

/* ---- Runners that users add --------------------------------------------------- */

Test(runners, the_example_runner_works_as_documented)
{
    struct catalog added;
    char *folder = path_beside_program("peers/example");
    cr_assert(catalog_load(&added, folder, &failure));
    const struct catalog_entry *python = catalog_find(&added, "python");
    cr_assert(python && python->peer && python->own_serial);
    cr_assert_not_null(catalog_refusal(python, "tree"));

    struct sample_request request = small("fork-join", "python", 2);
    request.graph.shape = (struct shape){.imbalance = 4, .working_set = 100};
    request.graph.added_iterations = 3;
    struct sample_reply reply;
    cr_assert(ask(python->runner, request, &reply), "%s", failure.text);
    cr_assert_eq(reply.waits, -1);
    request.executor = "serial";
    cr_assert(ask(python->runner, request, &reply), "%s", failure.text);
    catalog_free(&added);
    free(folder);
}

static char *write_runner(const char *folder, const char *file, const char *name, const char *reply)
{
    char *path = format_text("%s/weft-peer-%s", folder, file);
    FILE *script = fopen(path, "w");
    fprintf(script,
            "#!/bin/sh\nread -r line\ncase $line in *describe*) echo '{\"protocol\":1,"
            "\"executors\":[{\"name\":\"%s\",\"scenarios\":[\"wavefront\"]}]}';;\n"
            "*) echo '%s';; esac\n",
            name, reply);
    fclose(script);
    chmod(path, 0700);
    return path;
}

Test(runners, a_wrong_result_is_caught_and_a_bad_runner_left_out)
{
    char folder[] = "/tmp/weft-peers-XXXXXX";
    cr_assert_not_null(mkdtemp(folder));
    char *paths[] = {
        write_runner(folder, "a", "wrong", "{\"wall_ns\":9,\"segments\":21,\"digest\":\"bad\"}"),
        write_runner(folder, "b", "lazy", "{\"wall_ns\":9,\"segments\":20,\"digest\":\"bad\"}"),
        write_runner(folder, "c", "fibers", ""),
        write_runner(folder, "d", "=a,b", ""),
        write_runner(folder, "e", "\"", ""),
    };
    struct catalog added;
    cr_assert(catalog_load(&added, folder, &failure));
    cr_assert_eq(added.count, catalog.count + 2);
    cr_assert_str_eq(catalog_find(&added, "fibers")->runner, catalog.entries[0].runner);

    struct sample_reply reply;
    cr_assert_not(ask(paths[0], small("wavefront", "wrong", 1), &reply));
    cr_assert_not_null(strstr(failure.text, "digest 0000000000000bad"), "%s", failure.text);
    cr_assert_not(failure.bad_input);
    cr_assert_not(ask(paths[1], small("wavefront", "lazy", 1), &reply));
    cr_assert_not_null(strstr(failure.text, "20 segments"), "%s", failure.text);

    catalog_free(&added);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        unlink(paths[i]);
        free(paths[i]);
    }
    rmdir(folder);
}
