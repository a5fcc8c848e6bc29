#include "measure/shapes.h"

#include "results/sample.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <stdlib.h>

/* Tasks from a quarter of their mean size to four times it. */
static const double UNEVEN = 4;

static size_t resolve_width(const struct scenario *scenario, double asked)
{
    double width = asked > 0 ? asked : fmax(round(-asked * (double)scenario->defaults.width), 1);
    if (width > SHAPE_MAX_WIDTH)
        fail(STATUS_USAGE, "--width: %gx makes %s %.0f wide on each core; the limit is %d", -asked,
             scenario->name, width, SHAPE_MAX_WIDTH);
    return (size_t)width;
}

static void add_shape(shape_list *list, const struct scenario *scenario, struct shape asked)
{
    struct shape shape = scenario_shape(scenario, asked);
    for (const struct shape *known = list->items; known < list->items + list->count; known++)
        if (known->width == shape.width && known->buffer == shape.buffer &&
            known->imbalance == shape.imbalance && known->working_set == shape.working_set)
            return;
    if (list->count == MAX_SHAPES)
        fail(STATUS_USAGE, "too many shapes of %s; the limit is %d", scenario->name, MAX_SHAPES);
    list->items[list->count++] = shape;
}

/* Adds `base` with the members that `change` sets. */
static void add_variant(shape_list *list, const struct scenario *scenario, struct shape base,
                        struct shape change)
{
    base.width = change.width ? change.width : base.width;
    base.buffer = change.buffer ? change.buffer : base.buffer;
    base.imbalance = change.imbalance > 0 ? change.imbalance : base.imbalance;
    base.working_set = change.working_set ? change.working_set : base.working_set;
    add_shape(list, scenario, base);
}

static void add_standard_variants(shape_list *list, const struct scenario *scenario,
                                  struct shape base)
{
    const struct shape changes[] = {
        {.width = resolve_width(scenario, -0.5)},
        {.width = resolve_width(scenario, -4)},
        {.buffer = 1},
        {.buffer = 64},
        {.imbalance = UNEVEN},
        {.working_set = 16 << 10},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        add_variant(list, scenario, base, changes[i]);
}

void shapes_of(shape_list *out, const struct scenario *scenario, const options *o)
{
    struct shape base = {
        .width = o->widths.count ? resolve_width(scenario, o->widths.items[0]) : 0,
        .buffer = o->buffers.count ? (size_t)o->buffers.items[0] : 0,
        .imbalance = o->imbalances.count ? o->imbalances.items[0] : 0,
        .working_set = o->working_sets.count ? (size_t)o->working_sets.items[0] : 0,
    };
    out->count = 0;
    add_shape(out, scenario, base);
    for (size_t i = 1; i < o->widths.count; i++)
        add_variant(out, scenario, base,
                    (struct shape){.width = resolve_width(scenario, o->widths.items[i])});
    for (size_t i = 1; i < o->buffers.count; i++)
        add_variant(out, scenario, base, (struct shape){.buffer = (size_t)o->buffers.items[i]});
    for (size_t i = 1; i < o->imbalances.count; i++)
        add_variant(out, scenario, base, (struct shape){.imbalance = o->imbalances.items[i]});
    for (size_t i = 1; i < o->working_sets.count; i++) {
        struct shape changed = base; /* not add_variant, since here 0 is a value */
        changed.working_set = (size_t)o->working_sets.items[i];
        add_shape(out, scenario, changed);
    }
    if (o->variants)
        add_standard_variants(out, scenario, base);
    out->by_default = !o->variants && !o->grains_ns.count && !o->widths.count &&
                      !o->buffers.count && !o->imbalances.count && !o->working_sets.count;
    if (out->by_default)
        add_variant(out, scenario, base, (struct shape){.imbalance = UNEVEN});
}

void shapes_check_options(const struct scenario *const *chosen, const options *o)
{
    const char *idle[] = {o->widths.count ? "width" : NULL, o->buffers.count ? "buffer" : NULL,
                          o->imbalances.count ? "imbalance" : NULL,
                          o->working_sets.count ? "working-set" : NULL};
    for (; *chosen; chosen++) {
        struct shape has = scenario_shape(*chosen, (struct shape){1, 1, 1, 1});
        const bool used[] = {has.width > 0, has.buffer > 0, has.imbalance > 0, has.working_set > 0};
        for (size_t i = 0; i < COUNT_OF(idle); i++)
            idle[i] = used[i] ? NULL : idle[i];
    }
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        if (idle[i])
            fail(STATUS_USAGE,
                 "--%s changes none of the chosen scenarios; 'weft-bench list' shows "
                 "which sizes each has",
                 idle[i]);
}

json_t *shape_members(struct shape shape, int busy)
{
    json_t *members = json_object();
    if (shape.width)
        field_set_number(members, "width", (double)shape.width);
    if (shape.buffer)
        field_set_number(members, "buffer", (double)shape.buffer);
    if (shape.imbalance > 0)
        field_set_number(members, "imbalance", shape.imbalance);
    field_set_number(members, "working_set", (double)shape.working_set);
    if (busy)
        field_set_number(members, "busy", busy);
    return members;
}

const char *shape_variant(const struct scenario *scenario, struct shape shape, int busy)
{
    const struct shape *usual = &scenario->defaults;
    const struct {
        bool differs;
        const char *name;
        shown value;
    } members[] = {
        {shape.width != usual->width, "width", show_exact((double)shape.width)},
        {shape.buffer != usual->buffer, "buffer", show_exact((double)shape.buffer)},
        {shape.imbalance != usual->imbalance, "imbalance", show_exact(shape.imbalance)},
        {shape.working_set != usual->working_set, "working set",
         show_bytes((double)shape.working_set)},
        {busy > 0, "busy processes", show_exact(busy)},
    };
    char *words = NULL;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i].differs) {
            append_text(&words, ", ", members[i].name);
            append_text(&words, " ", members[i].value.text);
        }
    }
    const char *variant = lasting_text(words ? words : "");
    free(words);
    return variant;
}
