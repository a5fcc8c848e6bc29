/* Runs the real probes, briefly. Nothing here depends on how long they take. */
#include "costs/costs.h"

#include "runner/operations.h"
#include "support/child.h"
#include "support/fields.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <math.h>

TestSuite(probes, .timeout = 280);

static cores here;

static json_t *try_probe(const char *operation, const char *implementation, int cpu_count,
                         char **problem)
{
    char *program = probe_program(implementation);
    child probe = {.argv = (const char *[]){program, operation, implementation, "20000", NULL},
                   .cpus = here.cpus,
                   .cpu_count = cpu_count,
                   .limit_s = 60};
    json_t *sample = child_run(&probe, problem);
    free(program);
    return sample;
}

static json_t *take(const char *operation, const char *implementation, int cpu_count)
{
    char *problem = NULL;
    json_t *sample = try_probe(operation, implementation, cpu_count, &problem);
    cr_assert_not_null(sample, "%s.%s %s", operation, implementation, problem);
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
    cr_expect_eq(field_number(sample, "cores"), cpu_count);
    json_decref(sample);
}

Test(probes, each_gives_a_sample, .init = find_cores)
{
    json_t *available = probes_available();
    for (size_t i = 0; i < operation_count; i++) {
        const struct operation *operation = &operations[i];
        const json_t *implementations = json_object_get(available, operation->name);
        cr_expect_gt(json_array_size(implementations), 0, "%s", operation->name);
        int cpu_count = operation_cores(operation, here.count < 2 ? 1 : 2);
        bool huge = strcmp(operation->family, "indirect") == 0 && operation->parameter > 1 << 16;
        for (size_t n = 0; cpu_count > 0 && !huge && n < json_array_size(implementations); n++)
            smoke(operation, json_string_value(json_array_get(implementations, n)), cpu_count);
    }
    json_decref(available);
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
    static const char *const refused[][2] = {
        {"teleport", "weft"}, {"yield", "nobody"}, {"cache-line", "atomic"}};
    cr_redirect_stderr();
    for (int i = 0; i < 3; i++) {
        char *problem = NULL;
        cr_assert_null(try_probe(refused[i][0], refused[i][1], 1, &problem));
        cr_expect(strstr(problem, "status 2"), "%s %s", refused[i][0], problem);
        free(problem);
    }
}
