#include "measure/conditions.h"
#include "support/child.h"
#include "support/cores.h"
#include "support/fail.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

TestSuite(child, .timeout = 120);

static void assert_problem(const char *script, double limit_s, const char *expected)
{
    child c = {.argv = (const char *[]){"sh", "-c", script, NULL}, .limit_s = limit_s};
    char *problem = NULL;
    free(child_output(&c, &problem));
    cr_assert(problem && strstr(problem, expected), "%s", problem);
    free(problem);
}

Test(child, a_program_reads_its_input_on_the_given_cpus)
{
    int last = hwloc_bitmap_last(cores_allowed());
    const char *script = "cat; grep Cpus_allowed_list /proc/self/status | cut -f2";
    child c = {.argv = (const char *[]){"sh", "-c", script, NULL},
               .input = "on ",
               .cpus = &last,
               .cpu_count = 1,
               .limit_s = 60,
               .busy = 1};
    char *problem = NULL;
    char *output = child_output(&c, &problem);
    char *expected = format_text("on %d\n", last);
    cr_assert_null(problem);
    cr_assert_str_eq(output, expected);
    free(expected);
    free(output);
}

Test(child, each_way_to_fail_is_named)
{
    assert_problem("echo {}; exit 3", 60, "ended with status 3");
    assert_problem("kill -TERM $$", 60, "killed by signal 15");
    assert_problem("sleep 100", 0.1, "hung");
    assert_problem("exec yes 2>/dev/null", 60, "ended with status 1");
}

Test(child, one_cpu_has_no_latency)
{
    int first = hwloc_bitmap_first(cores_allowed());
    conditions before = conditions_begin(&first, 1);
    sample_conditions around = conditions_end(&before);
    cr_assert(isnan(around.latency_ns));
    cr_assert_geq(around.elapsed_ns, 0);
}
