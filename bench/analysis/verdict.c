/* From findings and rules to checks, and from a claim's checks to its verdict. */
#include "analysis/claims.h"

#include "analysis/curves.h"
#include "support/units.h"

#include <string.h>

static const struct {
    const char *name;
    shown (*show)(double);
} units[] = {
    [NANOSECONDS] = {"ns", show_duration},      [RATIO] = {"ratio", show_number},
    [EFFICIENCY] = {"efficiency", show_number}, [PER_SEGMENT] = {"per segment", show_number},
    [SHARE] = {"share", show_percent},
};

/* A time moves by this share between runs, with the processor's clock, which no interval of one run
 * shows. Nearer to its limit than that, it would be judged one way today and another tomorrow. */
static const double DRIFT = 0.03;
enum { DRIFT_SAMPLES = 15 }; /* that it lies there is believed after so many */

/* ---- One check ---- */

/* Adds so many of its widths to each end: as factors, for a time or a ratio above zero. */
static estimate widened(estimate m, double widths, unit u)
{
    if (isnan(m.value) || widths == 0)
        return m;
    double high = isinf(m.high) ? m.value : m.high;
    if (m.low > 0 && (u == NANOSECONDS || u == RATIO))
        return (estimate){m.value, m.low / pow(high / m.low, widths),
                          m.high * pow(high / m.low, widths)};
    return (estimate){m.value, m.low - (high - m.low) * widths, m.high + (high - m.low) * widths};
}

/* The bootstrap gives three or four samples their range, which misses the median 25% and 12% of
 * the time. These widths make it as wide as Student's interval is on average. */
static double widths_for(size_t samples)
{
    return samples == 3 ? 1 : samples == 4 ? 0.25 : 0;
}

static judgement apply_rule(rule r, estimate m)
{
    if (m.low >= r.low && m.high <= r.high)
        return CONSISTENT;
    return m.low > r.high || m.high < r.low ? CONTRADICTED : INCONCLUSIVE;
}

/* The limit that a time lies within DRIFT of, or NAN. */
static double limit_within_drift(const claim_part *part, double value)
{
    const double limits[] = {part->rule.low, part->rule.high};
    for (size_t i = 0; i < COUNT_OF(limits) && part->unit == NANOSECONDS; i++)
        if (fabs(value / limits[i] - 1) < DRIFT)
            return limits[i];
    return NAN;
}

static const char *measured_text(estimate m, shown (*show)(double))
{
    if (!isnan(m.value) && isinf(m.high))
        return lasting_format("%s [%s or more]", show(m.value).text, show(m.low).text);
    if (!isnan(m.value) || isnan(m.low))
        return lasting_text(show_estimate(m, show).text);
    return isinf(m.high) ? lasting_format("above %s", show(m.low).text)
                         : lasting_format("at most %s", show(m.high).text);
}

static const char *joined(const char *first, const char *second)
{
    return first && second ? lasting_format("%s; %s", first, second) : first ? first : second;
}

static void decide(check *c, const claim_part *part, finding f)
{
    shown (*show)(double) = units[part->unit].show;
    if (f.samples < ENOUGH_SAMPLES)
        f = demoted(f, DOUBTFUL,
                    lasting_format("it rests on %zu sample%s, and a verdict takes %d", f.samples,
                                   f.samples == 1 ? "" : "s", ENOUGH_SAMPLES));
    if (isnan(f.measured.low) || isnan(f.measured.high))
        f = demoted(f, DOUBTFUL, "the samples give no interval");
    double limit = limit_within_drift(part, f.measured.value);
    if (!isnan(limit))
        f = demoted(
            f, DOUBTFUL,
            lasting_format("%s is within %.0f%% of the limit of %s, and runs differ by that",
                           show(f.measured.value).text, DRIFT * 100, show(limit).text));
    estimate m = widened(f.measured, f.has_own_margins ? 0 : widths_for(f.samples), part->unit);

    c->measured = m;
    c->measured_text = measured_text(m, show);
    c->samples = f.samples;
    c->state = f.state;
    c->verdict = f.standing >= UNMEASURED ? NOT_TESTABLE
                 : f.standing > JUDGED    ? INCONCLUSIVE
                                          : apply_rule(c->rule, m);
    c->direction = c->verdict != CONTRADICTED ? "" : m.low > c->rule.high ? "higher" : "lower";
    if (c->verdict == INCONCLUSIVE && f.standing == JUDGED)
        f.cause =
            lasting_format("after %zu samples the interval still straddles the limit of %s",
                           f.samples, show(m.low < c->rule.low ? c->rule.low : c->rule.high).text);
    const char *reason = joined(f.cause, f.standing == UNMEASURED ? NULL : f.detail);
    c->reason = reason ? reason : "";
}

/* Looking after every pass gives chance many tries at a narrow interval on the wrong side. So
 * sampling stops only once the verdict would stand with the interval twice as wide. */
static bool is_settled(const check *c, const claim_part *part, finding f)
{
    if (f.standing == UNTESTABLE || (f.standing == UNPROVEN && f.samples >= SAFE_SAMPLES))
        return true;
    if (f.has_own_margins || f.state > 0 || f.samples < SAFE_SAMPLES)
        return false;
    if (!isnan(limit_within_drift(part, f.measured.value)))
        return f.samples >= DRIFT_SAMPLES && !*c->scenario;
    return f.samples >= MOST_SAMPLES ||
           (c->verdict != INCONCLUSIVE &&
            apply_rule(c->rule, widened(c->measured, 0.5, part->unit)) == c->verdict);
}

static bool is_in_article(const char *executor)
{
    return strcmp(executor, "fibers") == 0 || strcmp(executor, "threads") == 0;
}

static void add_check(check_list *checks, const evidence *e, const claim *of,
                      const claim_part *part, subject s)
{
    size_t first_wish = e->wishes ? e->wishes->count : 0;
    finding f = part->measure(e, s);
    if (of->needs_two_cpus && e->results->facts.cpus == 1)
        f = demoted(f, UNTESTABLE, "it takes two CPUs, and the run had one");
    if (f.state > 0)
        f.detail = joined(
            f.detail, lasting_format("in a rarer latency state, of %s",
                                     show_duration(e->results->states[f.state].latency_ns).text));

    const char *on = *s.scenario ? place_of(s.scenario, s.variant) : NULL;
    check c = {.id = lasting_format("%s.%s%s%s%s", of->id, s.name, on ? "." : "", s.scenario,
                                    *s.variant ? ".uneven" : ""),
               .claim_id = of->id,
               .claim = of->text,
               .measurement = part->measurement,
               .claimed = part->claimed,
               .unit = units[part->unit].name,
               .subject = on ? lasting_format("%s on %s", s.name, on) : s.name,
               .executor = s.name,
               .scenario = s.scenario,
               .variant = s.variant,
               .claimed_value = part->claimed_value > 0 ? part->claimed_value : NAN,
               .rule = part->rule,
               .cores = f.cores       ? f.cores
                        : *s.scenario ? s.cores
                                      : 0,
               .counts = strcmp(s.name, "fibers-shared") != 0};
    decide(&c, part, f);
    APPEND(*checks, c);

    if (!e->wishes)
        return;
    if (is_settled(&c, part, f))
        e->wishes->count = first_wish;
    bool matters = c.counts && (part->subjects || is_in_article(s.name));
    for (size_t i = first_wish; i < e->wishes->count; i++)
        e->wishes->items[i].urgency = !matters                    ? URGENCY_LOW
                                      : c.verdict >= INCONCLUSIVE ? URGENCY_HIGH
                                                                  : URGENCY_USUAL;
}

static void check_subjects(check_list *checks, const evidence *e, const claim *of,
                           const claim_part *part, subject s)
{
    for (const char *const *name = part->subjects; name && *name; name++) {
        s.name = *name;
        add_check(checks, e, of, part, s);
    }
    if (part->subjects)
        return;
    FOR_EACH (c, *e->curves) {
        s.name = c->executor;
        if (c->state == 0 && strcmp(c->graph.scenario, s.scenario) == 0 &&
            subject_curve(e->curves, s, 0) == c)
            add_check(checks, e, of, part, s);
    }
}

static void check_part(check_list *checks, const evidence *e, const claim *of,
                       const claim_part *part)
{
    size_t before = checks->count;
    subject s = {"any", "", "", most_cores(e->results, e->curves)};
    if (!part->scenarios)
        check_subjects(checks, e, of, part, s);
    for (const char *const *scenario = part->scenarios; scenario && *scenario; scenario++) {
        const char *uneven = uneven_variant(e->curves, *scenario);
        check_subjects(checks, e, of, part, (subject){NULL, *scenario, "", s.cores});
        if (uneven)
            check_subjects(checks, e, of, part, (subject){NULL, *scenario, uneven, s.cores});
    }
    /* A claim is never dropped in silence. */
    if (checks->count == before)
        add_check(checks, e, of, part, s);
}

/* ---- One claim ---- */

static bool has_say(const check *c)
{
    return c->counts && c->verdict != NOT_TESTABLE;
}

/* The graphs on which the subject's checks came out so, or "" if all did; NULL if none did. */
static const char *places_of(check_list checks, const char *executor, judgement wanted)
{
    char *places = NULL;
    bool all = true;
    const check *end = checks.items + checks.count;
    FOR_EACH (c, checks) {
        if (!has_say(c) || strcmp(c->executor, executor) != 0)
            continue;
        all = all && c->verdict == wanted;
        const check *twin = checks.items; /* the same with the other kind of tasks */
        while (twin < end && !(twin != c && has_say(twin) && !strcmp(twin->executor, executor) &&
                               !strcmp(twin->scenario, c->scenario)))
            twin++;
        bool alike = twin == end || twin->verdict == wanted;
        if (c->verdict == wanted && !(alike && twin < c))
            append_text(
                &places, ", ",
                alike && (twin < end || !*c->variant)
                    ? c->scenario
                    : lasting_format("%s %s", *c->variant ? "uneven" : "equal", c->scenario));
    }
    const char *text = !places ? NULL : all ? "" : lasting_text(places);
    free(places);
    return text;
}

static bool is_first_of_subject(check_list checks, const check *c)
{
    for (const check *earlier = checks.items; earlier < c; earlier++)
        if (has_say(earlier) && strcmp(earlier->executor, c->executor) == 0)
            return false;
    return has_say(c);
}

/* "threads; fibers on pipeline, uneven tree". A claim's only subject is left unnamed if it can be:
 * it may be the one that the claim's own is measured against. */
static const char *where(check_list checks, judgement wanted)
{
    size_t subjects = 0;
    FOR_EACH (c, checks)
        subjects += is_first_of_subject(checks, c);
    char *text = NULL;
    FOR_EACH (c, checks) {
        const char *places =
            is_first_of_subject(checks, c) ? places_of(checks, c->executor, wanted) : NULL;
        if (places && subjects == 1 && *c->scenario)
            append_text(&text, "", *places ? places : "every graph checked");
        else if (places)
            append_text(&text, "; ",
                        lasting_format("%s%s%s", c->executor, *places ? " on " : "", places));
    }
    const char *lasting = lasting_text(text ? text : "");
    free(text);
    return lasting;
}

static void name_cores(verdict *v, check_list checks)
{
    FOR_EACH (c, checks)
        if (c->counts && c->cores > v->cores)
            v->cores = c->cores;
    char *text = NULL;
    FOR_EACH (c, checks)
        if (has_say(c) && c->cores < v->cores)
            append_text(&text, ", ", lasting_format("%s at %ld cores", c->subject, c->cores));
    v->other_cores = lasting_text(text ? text : "");
    free(text);
}

static verdict verdict_on(const claim *of, const check_list *all, size_t first)
{
    check_list checks = {all->items + first, all->count - first};
    const check *with[JUDGEMENTS] = {0}; /* the first that counts, for each outcome */
    FOR_EACH (c, checks)
        if (c->counts && !with[c->verdict])
            with[c->verdict] = c;

    verdict v = {of->id,
                 of->text,
                 NOT_TESTABLE,
                 where(checks, CONSISTENT),
                 where(checks, CONTRADICTED),
                 where(checks, INCONCLUSIVE),
                 "",
                 first,
                 checks.count,
                 0,
                 ""};
    name_cores(&v, checks);
    if (with[CONSISTENT] && with[CONTRADICTED])
        v.verdict = MIXED;
    else if (with[INCONCLUSIVE]) /* it might yet turn out on the other side */
        v.verdict = INCONCLUSIVE;
    else if (with[CONSISTENT] || with[CONTRADICTED])
        v.verdict = with[CONSISTENT] ? CONSISTENT : CONTRADICTED;

    if (v.verdict == INCONCLUSIVE)
        v.reason =
            lasting_format("%s: %s", with[INCONCLUSIVE]->subject, with[INCONCLUSIVE]->reason);
    if (v.verdict == NOT_TESTABLE)
        v.reason = with[NOT_TESTABLE] ? with[NOT_TESTABLE]->reason
                                      : "this run has only fibers-shared, which does not count";
    return v;
}

void judge_claims(const evidence *e, check_list *checks, verdict_list *verdicts)
{
    for (const claim *of = claim_table; of < claim_table + claim_count; of++) {
        size_t first = checks->count;
        size_t first_wish = e->wishes ? e->wishes->count : 0;
        for (const claim_part *part = of->parts; part->measurement; part++)
            check_part(checks, e, of, part);
        verdict v = verdict_on(of, checks, first);
        APPEND(*verdicts, v);
        /* No open check can change that verdict. */
        for (size_t i = first_wish; e->wishes && i < e->wishes->count && v.verdict == MIXED; i++)
            if (e->wishes->items[i].urgency == URGENCY_HIGH)
                e->wishes->items[i].urgency = URGENCY_USUAL;
    }
}

double claimed_value(const char *id, const char *executor)
{
    for (const claim *of = claim_table; of < claim_table + claim_count; of++)
        for (const claim_part *part = of->parts; part->measurement && !strcmp(of->id, id); part++)
            for (const char *const *name = part->subjects; name && *name; name++)
                if (strcmp(*name, executor) == 0)
                    return part->claimed_value;
    return NAN;
}
