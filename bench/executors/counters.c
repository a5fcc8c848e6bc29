#include "counters.h"

#include <stdlib.h>
#include <string.h>

#include "placement.h"

#ifdef HAVE_PAPI
#include <papi.h>
#endif

struct counters {
    json_t *events;   /* by name; `null` stands for one that is being counted */
    int set;          /* PAPI's event set */
    const char *mode; /* the domain that was granted, once counting has started */
    long long *before, *after;
};

static json_t *unavailable(const char *reason, const char *remedy)
{
    return json_pack("{sn ss ss}", "count", "reason", reason, "remedy", remedy);
}

static void give_up(struct counters *counters, const char *reason, const char *remedy)
{
    const char *name;
    json_t *event;
    json_object_foreach (counters->events, name, event)
        if (json_is_null(event))
            json_object_set_new(counters->events, name, unavailable(reason, remedy));
    counters->mode = NULL;
}

#ifdef HAVE_PAPI

#define ACCESS_REMEDY                                                                              \
    "allow perf events (sysctl kernel.perf_event_paranoid=1; in a container, CAP_PERFMON); "       \
    "a virtual machine must expose its PMU, and a new CPU needs a current PAPI"
#define EVENT_REMEDY                                                                               \
    "choose from papi_avail or papi_native_avail with --events, and fewer at a time; a virtual "   \
    "machine must expose its PMU, and a new CPU needs a current PAPI"

/* NULL, or why nothing can be counted. Initialisation succeeds even then. */
static const char *start_library(int *component)
{
    int version = PAPI_library_init(PAPI_VER_CURRENT);
    if (version != PAPI_VER_CURRENT)
        return version < 0 ? PAPI_strerror(version) : "PAPI's library and header differ";
    *component = PAPI_get_component_index("perf_event");
    const PAPI_component_info_t *info = PAPI_get_component_info(*component);
    if (!info)
        return "PAPI has no perf_event component";
    return info->disabled ? info->disabled_reason : NULL;
}

static int create_set(int component, int domain, int *set)
{
    *set = PAPI_NULL;
    int error = PAPI_create_eventset(set);
    if (error == PAPI_OK)
        error = PAPI_assign_eventset_component(*set, component);
    PAPI_option_t inherit = {.inherit = {.eventset = *set, .inherit = PAPI_INHERIT_ALL}};
    if (error == PAPI_OK)
        error = PAPI_set_opt(PAPI_INHERIT, &inherit);
    PAPI_option_t modes = {.domain = {.eventset = *set, .domain = domain}};
    return error == PAPI_OK ? PAPI_set_opt(PAPI_DOMAIN, &modes) : error;
}

/* PAPI may accept the kernel's domain and then fail to open an event in it. */
static bool may_count_kernel(int component)
{
    int set;
    bool allowed = create_set(component, PAPI_DOM_USER | PAPI_DOM_KERNEL, &set) == PAPI_OK &&
                   PAPI_add_named_event(set, "perf::TASK-CLOCK") == PAPI_OK;
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
    return allowed;
}

static void start_counting(struct counters *counters)
{
    int component = 0;
    const char *problem = start_library(&component);
    if (problem) {
        give_up(counters, problem, ACCESS_REMEDY);
        return;
    }
    bool kernel = may_count_kernel(component);
    int error =
        create_set(component, PAPI_DOM_USER | (kernel ? PAPI_DOM_KERNEL : 0), &counters->set);
    const char *name;
    json_t *event;
    json_object_foreach (counters->events, name, event) {
        int refused = error == PAPI_OK ? PAPI_add_named_event(counters->set, name) : PAPI_OK;
        if (refused != PAPI_OK)
            json_object_set_new(counters->events, name,
                                unavailable(PAPI_strerror(refused), EVENT_REMEDY));
    }
    if (error == PAPI_OK)
        error = PAPI_start(counters->set);
    if (error == PAPI_OK)
        counters->mode = kernel ? "user+kernel" : "user";
    else
        give_up(counters, PAPI_strerror(error), ACCESS_REMEDY);
}

static void read_counts(struct counters *counters, long long *values)
{
    int error = counters->mode ? PAPI_read(counters->set, values) : PAPI_OK;
    if (error != PAPI_OK)
        give_up(counters, PAPI_strerror(error), EVENT_REMEDY);
}

static void stop_counting(struct counters *counters)
{
    if (counters->mode)
        PAPI_stop(counters->set, NULL);
    PAPI_shutdown();
}

#else

static void start_counting(struct counters *counters)
{
    give_up(counters, "this build has no PAPI", "install PAPI (libpapi-dev) and build again");
}

static void read_counts(struct counters *counters, long long *values)
{
    (void)counters;
    (void)values;
}

static void stop_counting(struct counters *counters)
{
    (void)counters;
}

#endif

struct counters *counters_open(const char *events)
{
    struct counters *counters = needed(calloc(1, sizeof *counters));
    counters->events = needed(json_object());
    char *names = needed(strdup(events));
    char *rest;
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        json_object_set_new(counters->events, name, json_null());
    free(names);

    size_t count = json_object_size(counters->events);
    counters->before = needed(calloc(2 * count + 1, sizeof *counters->before));
    counters->after = counters->before + count;
    start_counting(counters);
    return counters;
}

void counters_begin(struct counters *counters)
{
    read_counts(counters, counters->before);
}

void counters_end(struct counters *counters)
{
    read_counts(counters, counters->after);
}

json_t *counters_close(struct counters *counters)
{
    stop_counting(counters);
    size_t index = 0;
    const char *name;
    json_t *event;
    json_object_foreach (counters->events, name, event) {
        if (!json_is_null(event))
            continue;
        json_int_t count = counters->after[index] - counters->before[index];
        json_object_set_new(counters->events, name, json_pack("{sI}", "count", count));
        index++;
    }
    json_t *result = json_pack("{ss? so}", "domain", counters->mode, "events", counters->events);
    free(counters->before);
    free(counters);
    return result;
}
