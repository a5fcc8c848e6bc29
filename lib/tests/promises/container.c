/* The scheduler fits its container. The quota's own tests are in quota.c. */
#include "case.h"

#include <sched.h>

static cpu_set_t own_mask(void)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    skip_if(sched_getaffinity(0, sizeof mask, &mask) != 0, "affinity calls are denied");
    return mask;
}

static void confine_to_last_cpu(void)
{
    cpu_set_t mask = own_mask();
    for (int cpu = 0; CPU_COUNT(&mask) > 1; cpu++)
        CPU_CLR(cpu, &mask);
    CHECK_OK(sched_setaffinity(0, sizeof mask, &mask));
}

ONE_CASE(container, the_default_worker_count_follows_the_mask)
{
    cpu_set_t mask = own_mask();
    int count = default_worker_count();
    CHECK(1 <= count && count <= CPU_COUNT(&mask));
    confine_to_last_cpu();
    CHECK_EQ(default_worker_count(), 1);
}

CASE(container, submitted_jobs_run_on_one_cpu_with_nobody_inside_run)
{
    confine_to_last_cpu();
    atomic_int runs = 0;
    start_scheduler(DEFAULTS);
    for (int round = 1; round <= 10; round++) {
        spawn_many(10, increment, &runs, NULL);
        compute_until(&runs, 10 * round);
        if (round % 2)
            CHECK_OK(weft_run(scheduler, do_nothing, NULL));
    }
    finish_scheduler();
}

typedef struct bindings {
    atomic_int arrived;
    cpu_set_t of_worker[8];
} bindings;

static void note_binding(void *arg)
{
    bindings *b = arg;
    CHECK_OK(sched_getaffinity(0, sizeof(cpu_set_t), &b->of_worker[weft_worker_index()]));
    b->arrived++;
    compute_until(&b->arrived, workers);
}

static void note_all_bindings(void *b)
{
    run_many(workers, note_binding, b);
}

static void check_bound_inside(const bindings *b, const cpu_set_t *mask)
{
    cpu_set_t used;
    CPU_ZERO(&used);
    for (int i = 0; i < workers; i++) {
        CHECK_EQ(CPU_COUNT(&b->of_worker[i]), 1);
        CPU_OR(&used, &used, &b->of_worker[i]);
    }
    CHECK_EQ(CPU_COUNT(&used), workers < CPU_COUNT(mask) ? workers : CPU_COUNT(mask));
    CPU_OR(&used, &used, mask);
    CHECK(CPU_EQUAL(&used, mask));
}

static void check_mask_is(const cpu_set_t *expected)
{
    cpu_set_t mask = own_mask();
    CHECK(CPU_EQUAL(&mask, expected));
}

static void check_pinning(void)
{
    cpu_set_t mask = own_mask();
    bindings in_run = {0};
    bindings between_runs = {0};
    start_scheduler((weft_config){.pin = true});
    check_mask_is(&mask);
    CHECK_OK(weft_run(scheduler, note_all_bindings, &in_run));
    check_mask_is(&mask);
    note_all_bindings(&between_runs);
    finish_scheduler();
    check_mask_is(&mask);
    check_bound_inside(&in_run, &mask);
    check_bound_inside(&between_runs, &mask);
}

static bool may_bind(void)
{
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 &&
           sched_setaffinity(0, sizeof mask, &mask) == 0;
}

CASE(container, pinning_stays_inside_the_mask_and_gives_the_callers_back)
{
    if (!TESTS_HAVE_HWLOC || !may_bind()) {
        CHECK_EQ(weft_create(&scheduler, &(weft_config){.workers = workers, .pin = true}),
                 -ENOTSUP);
        return;
    }
    check_pinning();
    confine_to_last_cpu();
    check_pinning();
}

CASE(container, without_pinning_workers_keep_the_mask)
{
    cpu_set_t mask = own_mask();
    bindings b = {0};
    run_root(DEFAULTS, note_all_bindings, &b);
    for (int i = 0; i < workers; i++)
        CHECK(CPU_EQUAL(&b.of_worker[i], &mask));
}

ONE_CASE(container, pinning_is_refused_where_binding_would_do_nothing)
{
    CHECK_OK(setenv("HWLOC_SYNTHETIC", "package:2 core:4 pu:2", 1));
    CHECK_EQ(weft_create(&scheduler, &(weft_config){.pin = true}), -ENOTSUP);
    CHECK_LE(1, default_worker_count());
}
