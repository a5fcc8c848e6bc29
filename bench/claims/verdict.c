/* From a finding and a rule to a verdict. */
#include "claims/claims.h"

#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <stdarg.h>

static const struct {
    const char *name;
    shown (*show)(double);
} units[] = {
    [NANOSECONDS] = {"ns", show_duration},      [RATIO] = {"ratio", show_number},
    [EFFICIENCY] = {"efficiency", show_number}, [PER_SEGMENT] = {"per segment", show_number},
    [SHARE] = {"share", show_percent},
};

finding found(estimate measured)
{
    finding f = {.measured = measured};
    if (isnan(measured.value) && isnan(measured.low))
        return qualified(f, NOT_TESTABLE, "this run has no usable sample of it");
    return f;
}

finding qualified(finding f, standing standing, const char *format, ...)
{
    if (standing < f.standing)
        return f;
    f.standing = standing;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f.reason, sizeof f.reason, format, arguments);
    va_end(arguments);
    return f;
}

static const char too_few[] = "too few samples for an interval: take more rounds";

finding resting_on(finding f, size_t samples)
{
    return samples < ENOUGH_SAMPLES ? qualified(f, DOUBTFUL, too_few) : f;
}

typedef struct verdict {
    const char *word, *direction, *reason;
} verdict;

static verdict decide(rule r, const finding *f)
{
    estimate m = f->measured;
    const char *reason = f->reason[0] ? f->reason : NULL;
    if (f->standing == NOT_TESTABLE)
        return (verdict){"not-testable", NULL, reason};
    if (f->standing == DOUBTFUL)
        return (verdict){"inconclusive", NULL, reason};
    if (isnan(m.low) || isnan(m.high))
        return (verdict){"inconclusive", NULL, too_few};
    if (m.low >= r.low && m.high <= r.high)
        return (verdict){"consistent", NULL, reason};
    if (m.low > r.high || m.high < r.low)
        return (verdict){"contradicted", m.low > r.high ? "higher" : "lower", reason};
    return (verdict){"inconclusive", NULL, reason ? reason : "the interval straddles the rule"};
}

static json_t *measured_text(estimate m, shown (*show)(double))
{
    if (!isnan(m.value) || isnan(m.low))
        return json_string(show_estimate(m, show).text);
    return isinf(m.high) ? json_sprintf("above %s", show(m.low).text)
                         : json_sprintf("at most %s", show(m.high).text);
}

json_t *claim_judge(const claim *c, subject s, finding f)
{
    verdict v = decide(c->rule, &f);
    estimate m = f.measured;
    const char *scenario = s.scenario ? s.scenario : "";
    json_t *row = json_pack(
        "{so ss so ss ss ss ss so ss ss? ss?}", "id",
        json_sprintf("%s.%s%s%s", c->id, s.name, s.scenario ? "." : "", scenario), "claim",
        c->statement, "subject", json_sprintf("%s%s%s", s.name, s.scenario ? " on " : "", scenario),
        "measurement", c->measurement, "claimed", c->claimed, "rule", c->rule.text, "unit",
        units[c->unit].name, "measured_text", measured_text(m, units[c->unit].show), "verdict",
        v.word, "direction", v.direction, "reason", v.reason);

    if (isnan(m.value))
        m.low = m.high = NAN;
    double scale = c->claimed_value;
    field_set_estimate(row, "measured", "ci", m);
    field_set_number(row, "claimed_value", scale);
    field_set_estimate(row, "ratio", "ratio_ci",
                       (estimate){m.value / scale, m.low / scale, m.high / scale});
    json_object_set_new(
        row, "rule_range",
        json_pack("[oo]", number_or_null(c->rule.low), number_or_null(c->rule.high)));
    return row;
}
