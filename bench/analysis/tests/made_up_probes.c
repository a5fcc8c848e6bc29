#include "costs/tests/made_up_probes.h"

#include "support/fields.h"

#include <criterion/criterion.h>

results made_up_results(void)
{
    json_t *machine =
        json_pack("{si s[ii] s{ss} s{si} s{s{}}}", "format", 1, "cpus", 0, 1, "system", "kernel",
                  "Linux 6.6.0-generic", "topology", "threads", 8, "plan", "claims");
    return (results){.machine = machine, .samples = json_object()};
}

void add_probe_sample(results *r, const char *operation, const char *implementation, int round,
                      double value, const char *members)
{
    json_t *sample = json_pack("{ss ss ss si sf sf si si}", "kind", "probe", "operation", operation,
                               "implementation", implementation, "round", round, "value", value,
                               "cpu_ns", value, "cores", 1, "kernel_switches", 0);
    cr_assert_eq(json_object_update_new(sample, json_loads(members, 0, NULL)), 0, "%s", members);
    results_add(r, sample);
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

json_t *summary_of(results *r)
{
    json_t *summary = json_object();
    results_find_states(r);
    for (const part *const *p = all_parts; *p; p++)
        if ((*p)->analyse)
            (*p)->analyse(r, summary);
    results_free(r);
    return summary;
}

const json_t *row_with_id(const json_t *summary, const char *section, const char *id)
{
    const json_t *rows = json_object_get(summary, section);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (field_is(json_array_get(rows, i), "id", id))
            return json_array_get(rows, i);
    return NULL;
}
