/* What each access costs, by where its cache line is. This takes the place of the checker's
 * memory.c, and every load sees the newest value.
 *
 * A line goes to one writer at a time, and readers queue behind that. A load waits for its line.
 * A store does not, but the next update or full fence waits for all stores. */
#include <string.h>

#include "bits.h"
#include "cores.h"
#include "memory.h"

/* A hand-off between cores is two moves: the writer takes the line, and the reader fetches it. */
#define NEAR_MOVE (19 * NS)
#define FAR_MOVE (95 * NS)
#define ACCESS (NS / 3) /* stands for the instructions around it too */
#define UPDATE (2 * NS)

enum { LINE = 64, LINES = 1 << 21, WORDS = MAX_THREADS / 64 };
enum access { READ, STORE, READ_AND_WRITE };

static struct line {
    uintptr_t number;
    int64_t free_at; /* when its last writer has it */
    uint64_t holders[WORDS];
} lines[LINES];
static int used_lines;
static int64_t stores_done[MAX_THREADS];

static struct line *line_at(uintptr_t number)
{
    for (size_t at = (number + (number >> 12) * 40503) % LINES;; at = (at + 1) % LINES) {
        if (!lines[at].number) {
            EXPECT(++used_lines < LINES / 2);
            lines[at].number = number;
        }
        if (lines[at].number == number)
            return &lines[at];
    }
}

static bool holds(const struct line *line, int core)
{
    return line->holders[core / 64] >> core % 64 & 1;
}

static int other_holders(const struct line *line)
{
    int count = -holds(line, run.self);
    for (int i = 0; i < WORDS; i++)
        count += line->holders[i] ? __builtin_popcountll(line->holders[i]) : 0;
    return count;
}

/* A reader needs the nearest copy, and a writer waits for the farthest to go. */
static int64_t time_to_move(const struct line *line, enum access access)
{
    int first, end, near = 0;
    cores_near(&first, &end);
    for (int core = first; core < end; core++)
        near += core != run.self && holds(line, core);
    return (access == READ ? near > 0 : near == other_holders(line)) ? NEAR_MOVE : FAR_MOVE;
}

static void await_stores(void)
{
    core_clock = stores_done[run.self] > core_clock ? stores_done[run.self] : core_clock;
}

static void touch(const void *address, enum access access)
{
    core_clock += ACCESS;
    if (access == READ_AND_WRITE) {
        await_stores();
        core_clock += UPDATE;
    }
    struct line *line = line_at((uintptr_t)address / LINE);
    if (access == READ && holds(line, run.self))
        return;
    if (other_holders(line) > 0) {
        core_keep_in_step();
        int64_t done =
            (line->free_at > core_clock ? line->free_at : core_clock) + time_to_move(line, access);
        if (access == STORE)
            stores_done[run.self] = done > stores_done[run.self] ? done : stores_done[run.self];
        else
            core_clock = done;
        if (access != READ) {
            line->free_at = done;
            memset(line->holders, 0, sizeof line->holders);
            machine.taken_lines++;
        }
    }
    line->holders[run.self / 64] |= UINT64_C(1) << run.self % 64;
}

void memory_plain_access(const void *address, size_t size, bool write, uint32_t caller)
{
    (void)caller;
    if (is_thread_local(address))
        return;
    for (const char *at = address, *end = at + size; at < end; at += LINE - (uintptr_t)at % LINE)
        touch(at, write ? STORE : READ);
}

void memory_order_threads(int from, int to)
{
    (void)from, (void)to;
}

/* ---- Atomics ---- */

uint64_t model_load(const void *p, size_t size, bool acquire, const char *site)
{
    (void)acquire, (void)site;
    touch(p, READ);
    return read_bits(p, size);
}

void model_store(void *p, size_t size, uint64_t value, bool release, const char *site)
{
    (void)release, (void)site;
    touch(p, STORE);
    write_bits(p, size, value);
}

uint64_t model_update(void *p, size_t size, enum model_update how, uint64_t operand,
                      const char *site)
{
    (void)site;
    touch(p, READ_AND_WRITE);
    uint64_t old = read_bits(p, size);
    write_bits(p, size, updated(old, how, operand));
    return old;
}

bool model_swap(void *p, size_t size, uint64_t expected, uint64_t value, const char *site)
{
    (void)site;
    touch(p, READ_AND_WRITE);
    bool equal = same_bits(read_bits(p, size), expected, size);
    if (equal)
        write_bits(p, size, value);
    return equal;
}

void model_fence(enum model_fence kind, const char *site)
{
    (void)site;
    if (kind == MODEL_FULL) {
        await_stores();
        core_clock += UPDATE;
    }
}
