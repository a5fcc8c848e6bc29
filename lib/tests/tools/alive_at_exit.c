/* Ends while jobs are under way. Every block is still held, unless it is told to leak.
 *
 *   alive_at_exit exit|suspended|queued [leak]
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

static atomic_int started;

/* Also wipes the stack below the caller, where a stale pointer could pass for a live one. */
__attribute__((noinline)) static void wipe(void)
{
    volatile char below[4096];
    for (size_t i = 0; i < sizeof below; i++)
        below[i] = 0;
}

__attribute__((noinline)) static void allocate(void *volatile *place)
{
    *place = malloc(100);
}

static void lose_blocks(void *unused)
{
    for (int i = 0; i < 10; i++)
        allocate(weft_arena_alloc(weft_scratch(NULL, 0), sizeof(void *), 0));
    (void)unused;
}

static void hold_over(void *fn)
{
    void *volatile block;
    void **in_scratch = weft_arena_alloc(weft_scratch(NULL, 0), sizeof *in_scratch, 0);
    allocate(&block);
    allocate(in_scratch);
    wipe();
    (*(void (**)(void))fn)();
    free(*in_scratch);
    free(block);
}

static void leave(void)
{
    exit(0);
}

static void suspend(void)
{
    started++;
    weft_sleep_until(WEFT_FOREVER);
}

static void queue_and_block(void)
{
    for (int i = 0; i < 10; i++)
        weft_kick(&(weft_job){.fn = free, .arg = malloc(100)}, NULL);
    wipe();
    started += 4;
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    static void (*ways[])(void) = {leave, suspend, queue_and_block};
    bool queued = argc > 1 && strcmp(argv[1], "queued") == 0;
    weft_scheduler *s;
    if (argc < 2 || weft_create(&s, &(weft_config){.workers = queued ? 1 : 2}) != 0)
        return 2;
    if (argc > 2)
        weft_run(s, lose_blocks, NULL);
    void *volatile block;
    allocate(&block);
    wipe();
    if (strcmp(argv[1], "exit") == 0)
        weft_run(s, hold_over, &ways[0]);
    for (int i = 0; i < 4; i++)
        weft_submit(s, &(weft_job){.fn = hold_over, .arg = &ways[1 + queued]}, NULL);
    while (started < 4)
        usleep(1000);
    free(block);
    return 0;
}
