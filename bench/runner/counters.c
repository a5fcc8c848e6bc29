/* Each thread has an event set of its own, and only that thread may read it. So a
 * reading signals every thread in turn. PAPI's ways round that, inheriting and
 * attaching, are refused wherever there is no PMU, as in most virtual machines. */
#include "runner/counters.h"

#include <stdlib.h>
#include <string.h>

#include "runner/placement.h"

#ifdef HAVE_PAPI
#include <errno.h>
#include <papi.h>
#include <semaphore.h>
#include <signal.h>
#endif

#define MAX_EVENTS 32

static json_t *events;     /* by name; null stands for one that is being counted */
static const char *domain; /* what was granted; NULL unless something is being counted */
static long long before[MAX_EVENTS], after[MAX_EVENTS];

static void mark_unavailable(const char *name, const char *reason, const char *remedy)
{
    json_t *event = json_pack("{sn ss ss}", "count", "reason", reason, "remedy", remedy);
    json_object_set_new(events, name, event);
}

static void give_up(const char *reason, const char *remedy)
{
    const char *name;
    json_t *event;
    json_object_foreach (events, name, event)
        if (json_is_null(event))
            mark_unavailable(name, reason, remedy);
    domain = NULL;
}

#ifdef HAVE_PAPI

#define HARDWARE_REMEDY "a virtual machine must expose its PMU, and a new CPU needs a current PAPI"
#define ACCESS_REMEDY "allow perf events (sysctl kernel.perf_event_paranoid=1); " HARDWARE_REMEDY
#define EVENT_REMEDY "give --events a few that papi_native_avail lists; " HARDWARE_REMEDY
#define THREAD_REMEDY "each thread needs a file for each event: raise ulimit -n"
#define READ_SIGNAL SIGRTMIN

struct thread_counters {
    pthread_t thread;
    int set;
    int error;
    long long values[MAX_EVENTS];
    struct thread_counters *next;
};

/* Held over every PAPI call, so that no signal arrives within one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread_counters *threads;
static long long of_ended_threads[MAX_EVENTS];
static int codes[MAX_EVENTS];
static int code_count;
static pthread_key_t own_counters;
static sem_t has_read;
static struct sigaction callers_action;

static void read_own(int signal)
{
    (void)signal;
    int saved_errno = errno;
    struct thread_counters *own = pthread_getspecific(own_counters);
    own->error = PAPI_read(own->set, own->values);
    sem_post(&has_read);
    errno = saved_errno;
}

static void destroy_set(int *set)
{
    PAPI_cleanup_eventset(*set);
    PAPI_destroy_eventset(set);
}

static void at_thread_exit(void *arg)
{
    struct thread_counters *own = arg;
    pthread_setspecific(own_counters, own); /* a reading may come while this waits */
    pthread_mutex_lock(&lock);
    pthread_setspecific(own_counters, NULL);
    for (struct thread_counters **link = &threads; *link; link = &(*link)->next) {
        if (*link == own) {
            *link = own->next;
            break;
        }
    }
    if (PAPI_stop(own->set, own->values) == PAPI_OK)
        for (int i = 0; i < code_count; i++)
            of_ended_threads[i] += own->values[i];
    destroy_set(&own->set);
    PAPI_unregister_thread();
    pthread_mutex_unlock(&lock);
    free(own);
}

static int start_set(int *set)
{
    *set = PAPI_NULL;
    int error = PAPI_create_eventset(set);
    for (int i = 0; i < code_count && error == PAPI_OK; i++)
        error = PAPI_add_event(*set, codes[i]);
    return error == PAPI_OK ? PAPI_start(*set) : error;
}

static void count_this_thread(void)
{
    if (pthread_getspecific(own_counters))
        return;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, READ_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);

    struct thread_counters *own = needed(calloc(1, sizeof *own));
    own->thread = pthread_self();
    pthread_setspecific(own_counters, own);
    pthread_mutex_lock(&lock);
    own->next = threads;
    threads = own;
    int error = start_set(&own->set);
    if (error != PAPI_OK)
        give_up(PAPI_strerror(error), THREAD_REMEDY);
    pthread_mutex_unlock(&lock);
}

static void read_all(long long *totals)
{
    pthread_mutex_lock(&lock);
    memcpy(totals, of_ended_threads, sizeof of_ended_threads);
    for (struct thread_counters *each = threads; each && domain; each = each->next) {
        pthread_kill(each->thread, READ_SIGNAL);
        while (sem_wait(&has_read) != 0)
            continue;
        if (each->error != PAPI_OK)
            give_up(PAPI_strerror(each->error), EVENT_REMEDY);
        for (int i = 0; i < code_count; i++)
            totals[i] += each->values[i];
    }
    pthread_mutex_unlock(&lock);
}

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

/* NULL, or why nothing can be counted. Initialisation succeeds even then. */
static const char *start_library(void)
{
    int version = PAPI_library_init(PAPI_VER_CURRENT);
    if (version != PAPI_VER_CURRENT)
        return version < 0 ? PAPI_strerror(version) : "PAPI's library and header differ";
    const PAPI_component_info_t *info =
        PAPI_get_component_info(PAPI_get_component_index("perf_event"));
    if (!info)
        return "PAPI has no perf_event component";
    if (info->disabled)
        return info->disabled_reason;
    int error = PAPI_thread_init(thread_id);
    return error == PAPI_OK ? NULL : PAPI_strerror(error);
}

/* PAPI may accept a domain and then fail to open any event in it. */
static bool try_domain(int modes)
{
    int set = PAPI_NULL;
    bool works = PAPI_set_domain(modes) == PAPI_OK && PAPI_create_eventset(&set) == PAPI_OK &&
                 PAPI_add_named_event(set, "perf::TASK-CLOCK") == PAPI_OK;
    destroy_set(&set);
    return works;
}

/* Keeps the events that fit into one set together. */
static void probe_events(void)
{
    int set = PAPI_NULL;
    PAPI_create_eventset(&set);
    code_count = 0;
    const char *name;
    json_t *event;
    json_object_foreach (events, name, event) {
        int code = 0;
        int error = code_count < MAX_EVENTS ? PAPI_event_name_to_code(name, &code) : PAPI_ECOUNT;
        if (error == PAPI_OK)
            error = PAPI_add_event(set, code);
        if (error == PAPI_OK)
            codes[code_count++] = code;
        else
            mark_unavailable(name, PAPI_strerror(error), EVENT_REMEDY);
    }
    destroy_set(&set);
}

static void start_counting(void)
{
    const char *problem = start_library();
    if (!problem && try_domain(PAPI_DOM_USER | PAPI_DOM_KERNEL))
        domain = "user+kernel";
    else if (!problem && try_domain(PAPI_DOM_USER))
        domain = "user";
    else
        give_up(problem ? problem : "the kernel lets this process count nothing", ACCESS_REMEDY);
    if (domain)
        probe_events();
    if (!domain || code_count == 0) {
        domain = NULL;
        return;
    }
    memset(of_ended_threads, 0, sizeof of_ended_threads);
    sem_init(&has_read, 0, 0);
    pthread_key_create(&own_counters, at_thread_exit);
    struct sigaction action = {.sa_handler = read_own, .sa_flags = SA_RESTART};
    sigaction(READ_SIGNAL, &action, &callers_action);
    on_thread_arrival = count_this_thread;
    thread_arrived();
}

/* A peer's threads may live on, and must not come back here when they end. */
static void stop_counting(void)
{
    if (on_thread_arrival) {
        on_thread_arrival = NULL;
        at_thread_exit(pthread_getspecific(own_counters));
        pthread_key_delete(own_counters);
        sigaction(READ_SIGNAL, &callers_action, NULL);
    }
    if (!threads)
        PAPI_shutdown();
}

#else

static void start_counting(void)
{
    give_up("this build has no PAPI", "install PAPI (libpapi-dev) and build again");
}

static void read_all(long long *totals)
{
    (void)totals;
}

static void stop_counting(void) {}

#endif

void counters_open(const char *names)
{
    events = needed(json_object());
    domain = NULL;
    char *copy = needed(strdup(names));
    char *rest;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        json_object_set_new(events, name, json_null());
    free(copy);
    start_counting();
}

void counters_begin(void)
{
    read_all(before);
}

void counters_end(void)
{
    read_all(after);
}

json_t *counters_close(void)
{
    stop_counting();
    size_t index = 0;
    const char *name;
    json_t *event;
    json_object_foreach (events, name, event) {
        if (!json_is_null(event))
            continue;
        json_int_t count = after[index] - before[index];
        json_object_set_new(events, name, json_pack("{sI}", "count", count));
        index++;
    }
    return json_pack("{ss? so}", "domain", domain, "events", events);
}
