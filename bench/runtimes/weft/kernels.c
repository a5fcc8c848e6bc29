/* The kernels of runner/kernels.h on libweft. */
#include "runner/kernels.h"
#include "runtimes/weft/host.h"

#include <weft.h>

static weft_channel *channel;

static void enter(struct probe *p)
{
    probe_require(weft_channel_create(&channel, sizeof(uint64_t), LONG_CHANNEL_SLOTS) == 0,
                  "create a channel");
    jobs_enter(p);
    weft_channel_destroy(channel);
}

static const struct probe_host as_jobs = {enter, jobs_together, weft_yield, jobs_suspensions};

PATTERN void join(task_fn *fn, void *left, void *right)
{
    weft_join(fn, left, fn, right);
}

PATTERN void kick_and_wait(task_fn *fn, void *left, void *right)
{
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = fn, .arg = right}, &done);
    fn(left);
    weft_wait(&done, 0);
}

static void send(int unused, uint64_t item)
{
    (void)unused;
    weft_channel_send(channel, &item);
}

static uint64_t receive(int unused)
{
    (void)unused;
    uint64_t item = 0;
    weft_channel_receive(channel, &item);
    return item;
}

FORKING_KERNELS(joined, join)
FORKING_KERNELS(kicked, kick_and_wait)
PAIR(fan_in, channel_fan_in, 0, send, receive)

const struct probe_row weft_kernel_rows[] = {
    FORKING_ROWS(joined, "weft", &as_jobs),
    FORKING_ROWS(kicked, "weft-kick", &as_jobs),
    {"senders", "weft", &as_jobs, fan_in},
    {0},
};
