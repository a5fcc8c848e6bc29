#include "support/child.h"
#include "support/conditions.h"
#include "support/cores.h"
#include "support/fields.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <string.h>

TestSuite(child, .timeout = 120);

static void assert_problem(const char *script, double limit_s, const char *expected)
{
    child c = {.argv = (const char *[]){"sh", "-c", script, NULL}, .limit_s = limit_s};
    char *problem = NULL;
    cr_assert_null(child_run(&c, &problem));
    cr_assert(problem && strstr(problem, expected), "%s", problem);
    free(problem);
}

Test(child, a_program_reads_the_input_and_answers)
{
    child c = {.argv = (const char *[]){"cat", NULL}, .input = "{\"a\": 7}\n", .limit_s = 60};
    char *problem = NULL;
    json_t *answer = child_run(&c, &problem);
    cr_assert_null(problem);
    cr_assert_eq(field_number(answer, "a"), 7);
    json_decref(answer);
}

static json_t *report_cpus(void *arg)
{
    (void)arg;
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    return json_pack("{si si}", "count", CPU_COUNT(&mask), "cpu", sched_getcpu());
}

Test(child, a_function_runs_on_the_given_cpus)
{
    int last = hwloc_bitmap_last(cores_allowed());
    child c = {.function = report_cpus, .cpus = &last, .cpu_count = 1, .limit_s = 60, .busy = 1};
    char *problem = NULL;
    json_t *answer = child_run(&c, &problem);
    cr_assert_eq(field_number(answer, "count"), 1);
    cr_assert_eq(field_number(answer, "cpu"), last);
    json_decref(answer);
}

Test(child, each_way_to_fail_is_named)
{
    assert_problem("echo {}; exit 3", 60, "ended with status 3");
    assert_problem("kill -TERM $$", 60, "killed by signal 15");
    assert_problem("echo hello", 60, "did not answer in JSON");
    assert_problem("sleep 100", 0.1, "hung");
    assert_problem("exec yes 2>/dev/null", 60, "ended with status 1");
}

Test(child, one_cpu_has_no_latency)
{
    int first = hwloc_bitmap_first(cores_allowed());
    json_t *sample = json_object();
    conditions before = conditions_begin(&first, 1);
    conditions_end(&before, sample);
    cr_assert(json_is_null(json_object_get(sample, "latency_ns")));
    cr_assert_gt(field_number(sample, "elapsed_ns"), 0);
    json_decref(sample);
}
