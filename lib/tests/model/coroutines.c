/* The threads' stacks and thread-local variables, and the seed's numbers. */
#include "coroutines.h"

#include <errno.h>
#include <link.h>
#include <string.h>

#include "context.h"
#include "threads.h"

enum { STACK_SIZE = 256 << 10, MOST_TLS = 256 };

struct run run;

static struct coroutine {
    struct wf_context context;
    char tls[MOST_TLS];
} coroutines[MAX_THREADS];
static struct wf_context outside;
static uint64_t random_state;

/* The program's thread-local variables, which are swapped at each switch. */
static struct {
    char *base;
    size_t size;
    int *error_number;
} tls;

/* SplitMix64. */
int model_random(int limit)
{
    uint64_t bits = random_state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int)((bits >> 32) * (uint64_t)limit >> 32);
}

/* ---- Thread-local variables ---- */

/* The first object is the program. */
static int find_tls(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            tls.size = object->dlpi_phdr[i].p_memsz;
    tls.base = object->dlpi_tls_data;
    tls.error_number = &errno;
    return 1;
}

bool is_thread_local(const void *address)
{
    return (uintptr_t)address - (uintptr_t)tls.base < tls.size || address == tls.error_number;
}

/* ---- Switching ---- */

void coroutines_begin(void)
{
    if (!tls.base)
        dl_iterate_phdr(find_tls, NULL);
    EXPECT(tls.base && tls.size <= MOST_TLS);
    memset(tls.base, 0, tls.size);
    random_state = run.seed * UINT64_C(0xd1342543de82ef95);
    run.self = 0;
}

void coroutine_make(int thread, void (*entry)(void *), void *arg)
{
    static char stacks[MAX_THREADS][STACK_SIZE];
    EXPECT(thread < MAX_THREADS);
    memset(coroutines[thread].tls, 0, tls.size);
    wf_context_make(&coroutines[thread].context, stacks[thread], STACK_SIZE, entry, arg);
}

void coroutines_enter(void)
{
    wf_context_switch(&outside, &coroutines[0].context);
}

void coroutine_switch(int next)
{
    struct coroutine *from = &coroutines[run.self];
    if (next < 0) {
        wf_context_switch(&from->context, &outside);
    } else if (next != run.self) {
        int error_number = errno;
        memcpy(from->tls, tls.base, tls.size);
        memcpy(tls.base, coroutines[next].tls, tls.size);
        run.self = next;
        wf_context_switch(&from->context, &coroutines[next].context);
        errno = error_number;
    }
}
