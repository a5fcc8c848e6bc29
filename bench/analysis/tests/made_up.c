#include "made_up.h"

#include "analysis/summarise.h"
#include "cli/screen.h"
#include "support/fields.h"

#include <criterion/criterion.h>

static const double GRAINS[MADE_UP_GRAINS] = {50, 250, 1e3, 1e4, 25e3, 1e5, 1e6};

static results with_record(json_t *machine)
{
    results r;
    results_start(&r, machine);
    json_decref(machine);
    return r;
}

results made_up_results(void)
{
    return with_record(json_pack("{si}", "format", 1));
}

results made_up_claims(const char *members)
{
    json_t *machine =
        json_pack("{si s[ii] s{ss} s{si} s{s{}}}", "format", 1, "cpus", 0, 1, "system", "kernel",
                  "Linux 6.6.0-generic", "topology", "threads", 8, "plan", "claims");
    cr_assert_eq(json_object_update_new(machine, json_loads(members, 0, NULL)), 0, "%s", members);
    return with_record(machine);
}

static double jitter(uint64_t *random, double share)
{
    return 1 + share * ((double)random_below(random, 2001) / 1000 - 1);
}

sample made_up_sample(made_up of, double grain_ns, double efficiency, long round)
{
    sample s = sample_blank(SAMPLE_SWEEP);
    s.graph =
        (graph_id){.scenario = of.scenario ? of.scenario : "pipeline",
                   .shape = lasting_format("{%s\"width\":%d}", of.uneven ? "\"imbalance\":4," : "",
                                           of.width ? of.width : 8),
                   .variant = of.uneven ? "imbalance 4" : "",
                   .workers = of.cores ? of.cores : 2,
                   .cores = of.cores ? of.cores : 2};
    s.executor = of.executor ? of.executor : "fibers";
    s.round = s.block = round;
    s.grain_ns = grain_ns;
    s.segments = 1000;
    s.serial_ns = s.segments * grain_ns;
    s.wall_ns = s.serial_ns / efficiency / (double)s.graph.cores;
    s.futex_calls = s.segments * of.futex_calls;
    s.threads = 16;
    s.conditions.latency_ns = of.latency_ns > 0 ? of.latency_ns : 50;
    s.conditions.far_latency_ns = of.far_latency_ns > 0 ? of.far_latency_ns : NAN;
    return s;
}

void made_up_add(results *r, made_up of)
{
    for (int i = 0; i < (of.rounds ? of.rounds : MADE_UP_ROUNDS) * MADE_UP_GRAINS; i++) {
        int block = of.first_round * MADE_UP_GRAINS + i;
        uint64_t block_random = (uint64_t)block;
        double g = GRAINS[i % MADE_UP_GRAINS];
        double time =
            (of.slope > 0 ? of.slope : 1) * g + of.c_ns * jitter(&block_random, of.block_noise);
        results_add(r, made_up_sample(of, g, g / (time * jitter(&of.seed, of.noise)),
                                      block / MADE_UP_GRAINS));
    }
    results_find_states(r);
}

void add_probe_sample(results *r, const char *operation, const char *implementation, int round,
                      double value, const char *members)
{
    sample s = sample_blank(SAMPLE_PROBE);
    s.operation = operation;
    s.implementation = implementation;
    s.round = round;
    s.value = s.cpu_ns = value;
    s.graph.cores = 1;
    s.kernel_switches = 0;
    json_t *more = json_loads(members, 0, NULL);
    cr_assert_null(sample_update(&s, more), "%s", members);
    json_decref(more);
    results_add(r, s);
}

void add_probe(results *r, const char *operation, const char *implementation, double median,
               double spread, const char *members)
{
    for (int round = 0; round < MADE_UP_ROUNDS; round++) {
        double place = 2.0 * round / (MADE_UP_ROUNDS - 1) - 1;
        add_probe_sample(r, operation, implementation, round, median * (1 + spread * place),
                         members);
    }
}

json_t *document_of(results *r)
{
    results_find_states(r);
    summary s = summarise(r);
    text_list screen = answer_screen(&s);
    json_t *document = summary_to_json(&s, &screen);
    free(screen.items);
    summary_free(&s);
    return document;
}

const json_t *row_with(const json_t *rows, const char *key, const char *text)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (field_is(json_array_get(rows, i), key, text))
            return json_array_get(rows, i);
    return NULL;
}
