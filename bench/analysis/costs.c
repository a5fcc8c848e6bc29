/* The table of costs: each probe's median, and ours over each of the others. */
#include "analysis/summarise.h"

#include "runner/operations.h"

#include <string.h>

static const char *role_of(const char *implementation)
{
    static const char *const references[] = {"weft-kick", "weft-static", "serial", "atomic"};
    for (size_t i = 0; i < COUNT_OF(references); i++)
        if (strcmp(implementation, references[i]) == 0)
            return "reference";
    return strcmp(implementation, "weft") == 0 ? "ours" : "equivalent";
}

static cost make_cost(const struct operation *operation, series its, series ours)
{
    char id[PROBE_ID_SIZE];
    probe_id(id, operation->name, its.implementation);
    bool is_ours = its.samples.items == ours.samples.items;
    return (cost){
        .id = lasting_text(id),
        .operation = operation->name,
        .implementation = its.implementation,
        .role = role_of(its.implementation),
        .what = operation->what,
        .state = its.state,
        .rounds = its.samples.count,
        .cores = (double)series_cores(its),
        .kernel_switches = series_median(its, MEMBER(kernel_switches)),
        .missed_share = series_median(its, MEMBER(missed_share)),
        .latency_ns = series_median(its, MEMBER(conditions.latency_ns)),
        .ns = series_estimate(its, MEMBER(value)),
        .cpu_ns = series_estimate(its, MEMBER(cpu_ns)),
        .ratio = is_ours ? NO_ESTIMATE : series_ratio(ours, its, MEMBER(value), NULL),
        .cpu_ratio = is_ours ? NO_ESTIMATE : series_ratio(ours, its, MEMBER(cpu_ns), NULL),
    };
}

static void add_operation(cost_list *costs, const probe_index *probes,
                          const struct operation *operation, int state, bool leads)
{
    series ours = series_in_state(probes, operation->name, "weft", state);
    size_t best = SIZE_MAX;
    FOR_EACH (its, probes->all) {
        if (its->state != state || strcmp(its->operation, operation->name) != 0)
            continue;
        cost c = make_cost(operation, *its, ours);
        c.leads = leads;
        if (ours.samples.count && strcmp(c.role, "equivalent") == 0 &&
            (best == SIZE_MAX || c.ns.value < costs->items[best].ns.value))
            best = costs->count;
        APPEND(*costs, c);
    }
    if (best != SIZE_MAX)
        costs->items[best].best = true;
}

void add_costs(cost_list *costs, const probe_index *probes)
{
    for (size_t i = 0; i < operation_count; i++) {
        if (operations[i].flags & FOR_CLAIMS)
            continue;
        int lead = probe_lead_state(probes, operations[i].name);
        for (int state = 0; state < probes->state_count; state++)
            add_operation(costs, probes, &operations[i], state, state == lead);
    }
}
