#include "cli/screen.h"

#include "analysis/series.h"
#include "cli/tables.h"
#include "support/table.h"
#include "support/units.h"

#include <string.h>

enum { MOST_GRAPHS = 12, MOST_FAILURES = 3, MAIN_WARNINGS = 2, SENTENCE_LINES = 2 };

/* Where the screen is too short, lines go in this order. */
typedef enum worth { REMEDY, SPACING, ASIDE, REASON, SENTENCE, NOTICE, ESSENTIAL } worth;

typedef struct line {
    const char *text;
    worth worth;
    bool continues; /* it stands and goes with the line before */
} line;

typedef LIST(line) screen;

/* ---- Text ---- */

FILE *capture_begin(capture *c)
{
    *c = (capture){0};
    c->stream = open_memstream(&c->text, &c->size);
    if (!c->stream)
        fail(STATUS_FAILED, "out of memory");
    return c->stream;
}

text_list capture_lines(capture *c)
{
    if (fclose(c->stream) != 0)
        fail(STATUS_FAILED, "out of memory");
    text_list lines = {0};
    for (char *rest = c->text; rest && *rest;)
        APPEND(lines, lasting_text(strsep(&rest, "\n")));
    free(c->text);
    return lines;
}

static int width(const char *text)
{
    return width_of(text, strlen(text));
}

bool fits_screen(const text_list *lines, size_t others)
{
    FOR_EACH (text, *lines)
        if (width(*text) > SCREEN_COLUMNS)
            return false;
    return lines->count + others < SCREEN_LINES;
}

void print_lines(const text_list *lines)
{
    FOR_EACH (text, *lines) {
        print_text(*text, strlen(*text), stdout);
        putchar('\n');
    }
}

/* How many bytes go into `columns`: all, or up to the last space, or failing that what fits. */
static int fitting_bytes(const char *text, int columns)
{
    int end = 0;
    int space = 0;
    for (int used = 0; text[end]; end++) {
        space = text[end] == ' ' ? end : space;
        if ((used += width_of(text + end, 1)) > columns)
            return space ? space : end;
    }
    return end;
}

static const char *clipped(const char *text, int columns)
{
    if (width(text) <= columns)
        return text;
    return lasting_format("%.*s ...", fitting_bytes(text, columns - (int)strlen(" ...")), text);
}

static void wrap(text_list *lines, const char *text, size_t most_lines)
{
    for (size_t count = 1; *text; count++) {
        const char *indent = count > 1 ? "  " : "";
        int columns = SCREEN_COLUMNS - width(indent);
        text = count == most_lines ? clipped(text, columns) : text;
        int bytes = fitting_bytes(text, columns);
        APPEND(*lines, lasting_format("%s%.*s", indent, bytes, text));
        text += bytes + (text[bytes] == ' ');
    }
}

void add_wrapped(text_list *lines, const char *text)
{
    wrap(lines, text, SIZE_MAX);
}

static void add_line(screen *out, worth w, const char *text)
{
    APPEND(*out, {clipped(text, SCREEN_COLUMNS), w, false});
}

static void add_sentence(screen *out, worth w, const char *text, size_t most_lines)
{
    text_list lines = {0};
    wrap(&lines, text, most_lines);
    FOR_EACH (part, lines)
        APPEND(*out, {*part, w, part > lines.items});
    free(lines.items);
}

/* ---- The parts of the answer ---- */

const char *latency_words(const summary *s, long cores, int state)
{
    double near_ns = s->results->states[state].latency_ns;
    if (cores <= 2)
        return lasting_format("%s from core to core", show_duration(near_ns).text);
    FOR_EACH (c, s->curves)
        if (c->graph.cores == cores && c->state == state && !isnan(c->far_latency_ns))
            return lasting_format("%s to %s from core to core",
                                  show_duration(fmin(near_ns, c->far_latency_ns)).text,
                                  show_duration(fmax(near_ns, c->far_latency_ns)).text);
    return lasting_format("%s between the first two", show_duration(near_ns).text);
}

const char *machine_line(const summary *s)
{
    const results *r = s->results;
    long cores = s->headline.cores ? s->headline.cores : (long)r->facts.cpus;
    char *text = format_text("%s", clipped(*r->facts.model ? r->facts.model : "This machine", 34));
    if (cores)
        append_text(&text, ", ", lasting_format("%ld core%s", cores, cores == 1 ? "" : "s"));
    if (!isnan(r->states[0].latency_ns))
        append_text(&text, ", ", latency_words(s, cores, 0));
    const char *whole = lasting_text(text);
    free(text);
    return whole;
}

static shown show_c(const curve *c)
{
    return show_rough_duration(c ? c->c_ns : NO_ESTIMATE);
}

static shown show_g90(const curve *c, bool with_interval)
{
    if (!c)
        return show_rough_duration(NO_ESTIMATE);
    estimate g = c->g90.g_ns;
    if (c->g90.kind == NOT_REACHED)
        g.value = fmin(c->points.items[c->points.count - 1].g_ns, g.low);
    bool thin = c->g90.samples < ENOUGH_SAMPLES;
    if (c->g90.kind != CROSSES || !with_interval || thin)
        g.low = NAN;
    shown text;
    snprintf(text.text, sizeof text.text, "%s%.60s%s",
             c->g90.kind == CROSSES   ? ""
             : c->g90.kind == AT_MOST ? "<"
                                      : ">",
             show_rough_duration(g).text, thin ? " ?" : "");
    return text;
}

static text_list headline_lines(const headline *h, bool spin_interval)
{
    table t = {0};
    table_row(&t, "\tfibers: c\tg90\tthreads: c\tg90\tpool-spin: g90");
    table_row(&t, "claimed\t%s\t%s\t%s\t%s", show_duration(h->fibers.claimed_c_ns).text,
              show_duration(h->fibers.claimed_g90_ns).text,
              show_duration(h->threads.claimed_c_ns).text,
              show_duration(h->threads.claimed_g90_ns).text);
    if (!isnan(h->fibers.ring_c_ns.value) || !isnan(h->threads.ring_c_ns.value))
        table_row(&t, "one wait\t%s\t\t%s\t", show_rough_duration(h->fibers.ring_c_ns).text,
                  show_rough_duration(h->threads.ring_c_ns).text);
    const char *above = "";
    for (size_t i = 0; i < h->graphs.count && i < MOST_GRAPHS; i++) {
        const headline_graph *g = &h->graphs.items[i];
        bool again = strcmp(above, g->graph->scenario) == 0;
        above = g->graph->scenario;
        table_row(&t, "%s\t%s\t%s\t%s\t%s\t%s", again ? "  uneven" : clipped(above, 12),
                  show_c(g->fibers).text, show_g90(g->fibers, true).text, show_c(g->threads).text,
                  show_g90(g->threads, true).text, show_g90(g->pool_spin, spin_interval).text);
    }
    capture printed;
    table_print(&t, capture_begin(&printed));
    return capture_lines(&printed);
}

static void add_headline(screen *out, const summary *s)
{
    bool any = !isnan(s->headline.fibers.ring_c_ns.value);
    FOR_EACH (g, s->headline.graphs)
        any = any || g->fibers || g->threads;
    if (!any || (s->verdicts.count == 0 && has_few_grains(&s->curves)))
        return;
    text_list lines = headline_lines(&s->headline, true);
    if (!fits_screen(&lines, 0)) {
        free(lines.items);
        lines = headline_lines(&s->headline, false);
    }
    add_line(out, NOTICE,
             "c is the cost of a dependency, and g90 the smallest task that is 90% efficient.");
    add_line(out, SPACING, "");
    FOR_EACH (text, lines)
        add_line(out, ESSENTIAL, *text);
    free(lines.items);
}

static void add_sides(screen *out, const verdict *v, const char *indent)
{
    const char *holds = lasting_format("%sholds for %s", indent, v->holds);
    const char *both = lasting_format("%s. Fails for %s", holds, v->fails);
    if (width(both) <= SCREEN_COLUMNS) {
        add_line(out, NOTICE, both);
        return;
    }
    add_line(out, NOTICE, holds);
    add_line(out, NOTICE, lasting_format("%sfails for %s", indent, v->fails));
    out->items[out->count - 1].continues = true;
}

static void add_verdicts(screen *out, const summary *s)
{
    static const char indent[] = "    ";
    if (s->verdicts.count)
        add_line(out, SENTENCE, "");
    FOR_EACH (v, s->verdicts) {
        add_line(out, ESSENTIAL,
                 lasting_format("%-16s %-13s %s", v->id, judgement_names[v->verdict], v->text));
        if (v->verdict == MIXED)
            add_sides(out, v, indent);
        else if (*v->reason)
            add_line(out, v->verdict == INCONCLUSIVE ? REASON : REMEDY,
                     lasting_format("%s%s", indent, v->reason));
        if (*v->other_cores)
            add_line(out, NOTICE,
                     lasting_format("%son %ld cores; %s", indent, v->cores, v->other_cores));
    }
}

static void add_troubles(screen *out, const summary *s)
{
    add_line(out, SPACING, "");
    size_t failures = 0;
    for (size_t i = 0; i < s->results->count; i++) {
        const sample *failure = &s->results->samples[i];
        if (failure->kind == SAMPLE_FAILURE && failures++ < MOST_FAILURES)
            add_line(out, ESSENTIAL,
                     lasting_format("Failed: %s %s", failure->what, failure->problem));
    }
    if (failures > MOST_FAILURES)
        add_line(out, ESSENTIAL, lasting_format("Failed: %zu more.", failures - MOST_FAILURES));
    FOR_EACH (w, s->warnings) {
        /* Rarer states are usual on a virtual machine, and bias nothing: they are kept apart. */
        worth of = w < s->warnings.items + MAIN_WARNINGS ? NOTICE : REASON;
        add_sentence(out, strcmp(w->id, "latency-states") == 0 ? ASIDE : of,
                     lasting_format("Warning: %s", w->text), SENTENCE_LINES);
        add_line(out, REMEDY, lasting_format("  %s", w->remedy));
    }
}

/* Drops the last line of least worth, with the lines that belong to it. */
static void drop_least(screen *lines)
{
    size_t least = 0;
    for (size_t i = 0; i < lines->count; i++)
        if (!lines->items[i].continues && lines->items[i].worth <= lines->items[least].worth)
            least = i;
    size_t end = least + 1;
    while (end < lines->count && lines->items[end].continues)
        end++;
    memmove(lines->items + least, lines->items + end, (lines->count - end) * sizeof(line));
    lines->count -= end - least;
}

text_list answer_screen(const summary *s)
{
    screen lines = {0};
    add_line(&lines, ESSENTIAL, lasting_format("%s. [95%% intervals]", machine_line(s)));
    add_headline(&lines, s);
    add_line(&lines, SPACING, "");
    FOR_EACH (sentence, s->answer)
        add_sentence(&lines, sentence < s->answer.items + s->main_sentences ? SENTENCE : ASIDE,
                     *sentence, s->verdicts.count ? SENTENCE_LINES : SIZE_MAX);
    add_verdicts(&lines, s);
    add_troubles(&lines, s);
    while (lines.count > SCREEN_LINES)
        drop_least(&lines);

    text_list texts = {0};
    FOR_EACH (l, lines)
        APPEND(texts, l->text);
    free(lines.items);
    return texts;
}
