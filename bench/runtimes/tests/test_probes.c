/* Runs the real probes, briefly. Nothing here depends on how long they take. */
#include "measure/catalog.h"
#include "measure/runner.h"
#include "runner/operations.h"
#include "support/cores.h"
#include "support/fields.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(probes, .timeout = 280);

static cores here;

static struct failure failure;

static json_t *try_probe(const struct operation *operation, const char *implementation,
                         int cpu_count)
{
    const struct catalog *catalog = catalog_installed();
    const char *runner = catalog->entries[0].runner;
    for (const struct catalog_probe *p = catalog->probes;
         p < catalog->probes + catalog->probe_count; p++)
        if (!strcmp(p->operation, operation->name) && !strcmp(p->implementation, implementation))
            runner = p->runner;
    char *line = probe_request_format(operation, implementation, here.cpus, cpu_count, 20000);
    json_t *sample =
        runner_ask(&(runner_call){runner, line, here.cpus, cpu_count, 0, 60}, &failure);
    free(line);
    return sample;
}

static json_t *take(const char *operation, const char *implementation, int cpu_count)
{
    json_t *sample = try_probe(operation_named(operation), implementation, cpu_count);
    cr_assert_not_null(sample, "%s.%s %s", operation, implementation, failure.text);
    return sample;
}

static double figure(const char *operation, const char *implementation, const char *key)
{
    json_t *sample = take(operation, implementation, 1);
    double value = field_number(sample, key);
    json_decref(sample);
    return value;
}

static void find_cores(void)
{
    cores_select(&here, NULL, 0);
}

static void smoke(const struct operation *operation, const char *implementation, int cpu_count)
{
    json_t *sample = take(operation->name, implementation, cpu_count);
    double value = field_number(sample, "value");
    /* An indirect cost is a difference, and noise can make it negative. */
    bool is_difference = strcmp(operation->family, "indirect") == 0;
    cr_expect(is_difference ? isfinite(value) : value > 0, "%s.%s gave %g", operation->name,
              implementation, value);
    cr_expect_geq(field_number(sample, "count"), operation->min_count, "%s.%s", operation->name,
                  implementation);
    json_decref(sample);
}

Test(probes, each_gives_a_sample, .init = find_cores)
{
    const struct catalog *catalog = catalog_installed();
    for (const struct operation *operation = operations; operation < operations + operation_count;
         operation++) {
        int cpu_count = operation_cores(operation, here.count < 2 ? 1 : 2);
        bool huge = strcmp(operation->family, "indirect") == 0 && operation->parameter > 1 << 16;
        size_t implementations = 0;
        for (size_t i = 0; i < catalog->probe_count; i++) {
            if (strcmp(catalog->probes[i].operation, operation->name) != 0)
                continue;
            implementations++;
            if (cpu_count > 0 && !huge)
                smoke(operation, catalog->probes[i].implementation, cpu_count);
        }
        cr_expect_gt(implementations, 0, "%s", operation->name);
    }
}

Test(probes, each_wait_of_a_hand_off_on_one_core_suspends, .init = find_cores)
{
    for (size_t i = 0; i < operation_count; i++) {
        if (strncmp(operations[i].name, "handoff-", 8) != 0 || operations[i].cores != 1)
            continue;
        /* The first wait of each party may find its token there. */
        json_t *sample = take(operations[i].name, "weft", 1);
        double count = field_number(sample, "count");
        cr_expect_geq(round(field_number(sample, "suspensions") * count), count - 2, "%s",
                      operations[i].name);
        json_decref(sample);
    }
}

Test(probes, a_kernel_is_the_same_tree_in_every_language, .init = find_cores)
{
    const struct {
        const char *name;
        double operations;
    } kernels[] = {
        {"fib", 121392}, {"skynet", 111111}, {"unbalanced-tree", 104373}, {"queens", 35539}};
    const struct catalog *catalog = catalog_installed();
    for (size_t i = 0; i < catalog->probe_count; i++) {
        const struct catalog_probe *probe = &catalog->probes[i];
        for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++)
            if (strcmp(probe->operation, kernels[k].name) == 0)
                cr_expect_eq(fmod(figure(probe->operation, probe->implementation, "count"),
                                  kernels[k].operations),
                             0, "%s.%s", probe->operation, probe->implementation);
    }
}

Test(probes, each_wait_in_a_ring_suspends, .init = find_cores)
{
    cr_expect_geq(figure("ring", "fibers", "suspensions"), 0.8);
    cr_expect_geq(figure("ring", "fibers-shared", "suspensions"), 0.8);
    cr_expect_geq(figure("ring", "threads", "suspensions"), 0.8);
}

Test(probes, a_blocked_task_is_seen_to_hold_memory, .init = find_cores)
{
    cr_expect_geq(figure("resident", "fibers", "value"), 2048);
    cr_expect_geq(figure("resident", "fibers-shared", "value"), 2048);
    cr_expect_geq(figure("resident", "threads", "value"), 2048);
}

Test(probes, what_cannot_run_is_refused_as_bad_usage, .init = find_cores)
{
    cr_assert_null(try_probe(&(struct operation){.name = "teleport"}, "weft", 1));
    cr_assert(failure.bad_input && strstr(failure.text, "no probe 'teleport.weft'"));
    cr_assert_null(try_probe(operation_named("yield"), "nobody", 1));
    cr_assert(failure.bad_input && strstr(failure.text, "no probe 'yield.nobody'"));
    cr_assert_null(try_probe(operation_named("cache-line"), "atomic", 1));
    cr_assert(failure.bad_input && strstr(failure.text, "needs 2 CPUs"));
}
