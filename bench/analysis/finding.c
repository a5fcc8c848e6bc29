/* What the measurements of all checks share. */
#include "analysis/claims.h"

#include "analysis/curves.h"

#include <string.h>

finding found(estimate measured, size_t samples)
{
    finding f = {.measured = measured, .samples = samples};
    return samples ? f : demoted(f, UNMEASURED, "this run has no usable sample of it");
}

finding demoted(finding f, standing standing, const char *cause)
{
    if (standing > f.standing) {
        f.standing = standing;
        f.cause = cause;
    }
    return f;
}

static bool is_unhindered(const graph_id *graph)
{
    return graph->added_cost_ns == 0 && graph->workers <= graph->cores;
}

long most_cores(const results *r, const curve_list *curves)
{
    long most = 0;
    FOR_EACH (c, *curves)
        if (is_unhindered(&c->graph) && (!*c->graph.variant || is_uneven(c->graph.variant)) &&
            c->state == 0 && !uses_siblings(r, &c->graph) && c->graph.cores > most)
            most = c->graph.cores;
    return most;
}

const curve *subject_curve(const curve_list *curves, subject s, int state)
{
    FOR_EACH (c, *curves)
        if (c->state == state && c->graph.cores == s.cores && is_unhindered(&c->graph) &&
            !strcmp(c->executor, s.name) && !strcmp(c->graph.scenario, s.scenario) &&
            !strcmp(c->graph.variant, s.variant))
            return c;
    return NULL;
}

finding not_swept(subject s)
{
    return demoted((finding){.measured = NO_ESTIMATE}, UNMEASURED,
                   *s.scenario
                       ? lasting_format("this run has no curve of %s on %s", s.name, s.scenario)
                       : "this run has no curve to judge");
}
