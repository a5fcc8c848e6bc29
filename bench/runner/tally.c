#include "runner/tally.h"

#include <pthread.h>

__thread struct tally thread_tally;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t at_thread_exit;
static struct tally ended; /* sums the threads that have ended, and heads the list of the others */

static void retire(void *arg)
{
    struct tally *tally = arg;
    pthread_mutex_lock(&lock);
    for (int kind = 0; kind < TALLY_KINDS; kind++)
        ended.counts[kind] += tally->counts[kind];
    *tally->link = tally->next;
    if (tally->next)
        tally->next->link = tally->link;
    pthread_mutex_unlock(&lock);
}

static void create_key(void)
{
    pthread_key_create(&at_thread_exit, retire);
}

void tally_enlist(void)
{
    pthread_once(&once, create_key);
    pthread_setspecific(at_thread_exit, &thread_tally);
    pthread_mutex_lock(&lock);
    thread_tally.enlisted = true;
    thread_tally.next = ended.next;
    thread_tally.link = &ended.next;
    if (ended.next)
        ended.next->link = &thread_tally.next;
    ended.next = &thread_tally;
    pthread_mutex_unlock(&lock);
}

void tally_total(struct wait_counts *counts)
{
    int64_t sums[TALLY_KINDS] = {0};
    pthread_mutex_lock(&lock);
    for (struct tally *tally = &ended; tally; tally = tally->next)
        for (int kind = 0; kind < TALLY_KINDS; kind++)
            sums[kind] += __atomic_load_n(&tally->counts[kind], __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    *counts =
        (struct wait_counts){sums[TALLY_WAITS], sums[TALLY_SUSPENSIONS], sums[TALLY_FUTEX_CALLS]};
}
