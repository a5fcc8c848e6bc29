/* A pipeline over channels: one job produces numbers, several keep the primes
 * among them, and the root counts those. Each stage is a plain loop. A full
 * channel holds its sender back, and closing one tells the next stage to finish. */
#include <stdio.h>
#include <weft.h>

enum { LIMIT = 100000, PRIMES_BELOW_LIMIT = 9592, FILTERS = 4, CAPACITY = 64 };

typedef struct pipeline {
    weft_channel *numbers;
    weft_channel *primes;
    int count;
} pipeline;

static void produce(void *arg)
{
    pipeline *p = arg;
    int n = 2;
    while (n < LIMIT && weft_channel_send(p->numbers, &n) == 0)
        n++;
    weft_channel_close(p->numbers);
}

static bool is_prime(int n)
{
    for (int divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return true;
}

static void filter(void *arg)
{
    pipeline *p = arg;
    for (int n; weft_channel_receive(p->numbers, &n) == 0;)
        if (is_prime(n) && weft_channel_send(p->primes, &n) != 0)
            return;
}

/* A stage of several jobs closes its output when the last of them has ended. */
static void run_filters(void *arg)
{
    pipeline *p = arg;
    weft_counter done = {0};
    for (int i = 0; i < FILTERS; i++)
        weft_kick(&(weft_job){.fn = filter, .arg = p, .name = "filter"}, &done);
    weft_wait(&done, 0);
    weft_channel_close(p->primes);
}

static void count_primes(void *arg)
{
    pipeline *p = arg;
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = produce, .arg = p, .name = "produce"}, &done);
    weft_kick(&(weft_job){.fn = run_filters, .arg = p, .name = "filters"}, &done);
    for (int prime; weft_channel_receive(p->primes, &prime) == 0;)
        p->count++;
    weft_wait(&done, 0);
}

int main(void)
{
    pipeline p = {0};
    weft_scheduler *scheduler = NULL;
    bool ran = weft_channel_create(&p.numbers, sizeof(int), CAPACITY) == 0 &&
               weft_channel_create(&p.primes, sizeof(int), CAPACITY) == 0 &&
               weft_create(&scheduler, NULL) == 0 && weft_run(scheduler, count_primes, &p) == 0;
    weft_destroy(scheduler);
    weft_channel_destroy(p.numbers);
    weft_channel_destroy(p.primes);
    if (!ran) {
        fputs("pipeline: out of memory or threads\n", stderr);
        return 1;
    }
    printf("%d primes below %d\n", p.count, LIMIT);
    return p.count == PRIMES_BELOW_LIMIT ? 0 : 1;
}
