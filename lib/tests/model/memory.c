/* Memory always holds the newest value, and each atomic location keeps its last
 * few stores. A load may return an older one unless the C11 rules forbid that. */
#include "memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "bits.h"
#include "shadow.h"

enum { HISTORY = 4, MOST_LOCATIONS = 4096, LONGEST_LAG = 64 };

/* Fences pass on only `sees`: they make stores visible, and excuse no data race. */
struct view {
    struct clock after; /* the operations that have happened before */
    struct clock sees;  /* the operations whose values loads can no longer miss */
};

struct store {
    uint64_t value;
    int64_t time;
    int lag;              /* how many more loads miss it, if they may */
    struct clock known;   /* when each thread wrote it or first read it; 0: never */
    struct view released; /* what an acquiring load gains */
};

struct location {
    struct location *next; /* in the same word */
    const void *address;
    size_t size;
    unsigned count; /* of stores; the last HISTORY are kept */
    struct store stores[HISTORY];
};

static struct {
    struct viewer {
        struct view view;
        struct view fenced; /* at its last full fence: what a relaxed store releases */
        struct view loaded; /* by relaxed loads: what its next full fence acquires */
        bool stored_last;   /* its last atomic write was no update */
    } threads[MAX_THREADS];
    /* What the fences of each kind have made visible so far. */
    struct clock full, light, heavy;
    int location_count, stores_per_lag;
    int64_t drain_ns;
} memory;

static struct location locations[MOST_LOCATIONS];
static const struct view no_view;

int model_fault;

static void join_clock(struct clock *restrict into, const struct clock *restrict from)
{
    for (int i = 0; i < MAX_THREADS; i++)
        into->of[i] = from->of[i] > into->of[i] ? from->of[i] : into->of[i];
}

static void join_view(struct view *into, const struct view *from)
{
    join_clock(&into->after, &from->after);
    join_clock(&into->sees, &from->sees);
}

static struct viewer *self(void)
{
    return &memory.threads[run.self];
}

static void advance(int thread)
{
    struct view *view = &memory.threads[thread].view;
    view->sees.of[thread] = ++view->after.of[thread];
}

void memory_begin(int64_t drain_ns)
{
    memset(&memory, 0, sizeof memory);
    memory.drain_ns = drain_ns;
    memory.stores_per_lag = 1 << model_random(6);
    for (int i = 0; i < MAX_THREADS; i++)
        advance(i);
    shadow_reset();
}

void memory_order_threads(int from, int to)
{
    join_view(&memory.threads[to].view, &memory.threads[from].view);
    advance(from);
}

/* ---- Locations ---- */

static struct store *newest(struct location *location)
{
    return &location->stores[(location->count - 1) % HISTORY];
}

/* Begins an atomic operation. */
static struct location *locate(const void *p, size_t size, unsigned kind, const char *site,
                               uint32_t caller)
{
    thread_step(site, caller);
    struct location **list = shadow_access((uintptr_t)p, size, kind, &self()->view.after, caller);
    struct location *location = *list;
    while (location && (location->address != p || location->size != size))
        location = location->next;
    if (!location) {
        EXPECT(memory.location_count < MOST_LOCATIONS);
        location = &locations[memory.location_count++];
        location->next = *list;
        location->address = p;
        location->size = size;
        location->count = 0;
        *list = location;
    }
    /* The C library's writes, such as those of memset, come unannounced. */
    uint64_t value = read_bits(p, size);
    if (location->count == 0 || newest(location)->value != value) {
        location->count = 1;
        location->stores[0] = (struct store){.value = value};
    }
    return location;
}

void memory_plain_access(const void *address, size_t size, bool write, uint32_t caller)
{
    if (is_thread_local(address))
        return;
    unsigned kind = ACCESS_IS_PLAIN | (write ? ACCESS_WRITES : 0);
    for (uintptr_t at = (uintptr_t)address, end = at + size, next; at < end; at = next) {
        next = (at | 7) + 1 < end ? (at | 7) + 1 : end;
        struct location *location =
            *shadow_access(at, next - at, kind, &self()->view.after, caller);
        for (; write && location; location = location->next)
            if ((uintptr_t)location->address - at < next - at)
                location->count = 0;
    }
}

/* ---- Operations ---- */

static void finish(const char *site, uint64_t value, const char *note)
{
    if (run.traced)
        printf("%6" PRId64 " %10" PRId64 " ns  thread %d  %s: %#" PRIx64 "%s\n", run.steps,
               run.now - SECOND, run.self, site, value, note);
    advance(run.self);
}

static bool can_be_missed(const struct store *store)
{
    if (store->lag == 0 || run.now - store->time > memory.drain_ns)
        return false;
    for (int i = 0; i < MAX_THREADS; i++)
        if (store->known.of[i] && store->known.of[i] <= self()->view.sees.of[i])
            return false;
    return true;
}

static uint64_t read_store(struct store *store, bool acquire)
{
    if (!store->known.of[run.self])
        store->known.of[run.self] = self()->view.sees.of[run.self];
    join_view(acquire ? &self()->view : &self()->loaded, &store->released);
    return store->value;
}

static void add_store(struct location *location, void *p, uint64_t value,
                      const struct view *released)
{
    write_bits(p, location->size, value);
    location->count++;
    struct store *store = newest(location);
    store->value = read_bits(p, location->size);
    store->time = run.now;
    store->lag = one_in(memory.stores_per_lag) ? model_random(LONGEST_LAG) : 0;
    store->known = no_view.sees;
    store->known.of[run.self] = self()->view.sees.of[run.self];
    store->released = *released;
}

uint64_t model_load(const void *p, size_t size, bool acquire, const char *site)
{
    struct location *location = locate(p, size, 0, site, CALLER());
    unsigned oldest = location->count > HISTORY ? location->count - HISTORY : 0;
    unsigned at = location->count - 1;
    for (; at > oldest && can_be_missed(&location->stores[at % HISTORY]); at--)
        location->stores[at % HISTORY].lag--;
    uint64_t value = read_store(&location->stores[at % HISTORY], acquire);
    finish(site, value, at == location->count - 1 ? "" : " (stale)");
    return value;
}

void model_store(void *p, size_t size, uint64_t value, bool release, const char *site)
{
    struct location *location = locate(p, size, ACCESS_WRITES, site, CALLER());
    add_store(location, p, value, release ? &self()->view : &self()->fenced);
    self()->stored_last = true;
    finish(site, value, "");
}

uint64_t model_update(void *p, size_t size, enum model_update how, uint64_t operand,
                      const char *site)
{
    struct location *location = locate(p, size, ACCESS_WRITES, site, CALLER());
    uint64_t old = read_store(newest(location), true);
    add_store(location, p, updated(old, how, operand), &self()->view);
    self()->stored_last = false;
    finish(site, old, " before");
    return old;
}

bool model_swap(void *p, size_t size, uint64_t expected, uint64_t value, const char *site)
{
    uint32_t caller = CALLER();
    struct location *location = locate(p, size, 0, site, caller);
    uint64_t old = read_store(newest(location), true);
    bool equal = same_bits(old, expected, size);
    if (equal) {
        shadow_access((uintptr_t)p, size, ACCESS_WRITES, &self()->view.after, caller);
        add_store(location, p, value, &self()->view);
    }
    self()->stored_last = false;
    finish(site, old, equal ? " before" : " (fails)");
    return equal;
}

void model_pause(void) {}

/* ---- Fences ---- */

void memory_fence(void)
{
    struct viewer *viewer = self();
    join_view(&viewer->view, &viewer->loaded);
    join_clock(&viewer->view.sees, &memory.full);
    memory.full = viewer->view.sees;
    viewer->fenced = viewer->view;
    advance(run.self);
}

void model_fence(enum model_fence kind, const char *site)
{
    thread_step(site, CALLER());
    struct clock *sees = &self()->view.sees;
    if (kind == MODEL_AFTER_UPDATE && self()->stored_last)
        model_fail("%s follows a store, so on x86-64 it is no fence", site);
    if (kind == MODEL_LIGHT) {
        join_clock(sees, &memory.heavy);
        join_clock(&memory.light, sees);
    } else {
        if (kind == MODEL_HEAVY)
            join_clock(sees, &memory.light);
        memory_fence();
        if (kind == MODEL_HEAVY)
            memory.heavy = memory.full;
    }
    finish(site, 0, "");
}
