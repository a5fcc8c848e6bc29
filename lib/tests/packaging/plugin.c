/* A plugin that holds the library, for plugin_host.c. */
#include <weft.h>

int use_weft(void);

static void take_scratch(void *taken)
{
    weft_arena *arena = weft_scratch(NULL, 0);
    *(int *)taken += arena && weft_arena_alloc(arena, 16, 0);
}

static void announce(void *progress)
{
    weft_progress_set(progress, 1);
}

static void await(void *progress)
{
    weft_progress_wait(progress, 1);
}

static void root(void *taken)
{
    /* The inline paths must find the library's thread-local variable from a plugin too. */
    weft_progress progress = {0};
    weft_join(await, &progress, announce, &progress);
    weft_join(announce, &progress, await, &progress);
    take_scratch(taken);
    (void)weft_blocking(take_scratch, taken);
}

/* Returns 3. */
int use_weft(void)
{
    int taken = 0;
    weft_scheduler *scheduler = NULL;
    take_scratch(&taken);
    if (weft_create(&scheduler, &(weft_config){.workers = 2}) == 0)
        (void)weft_run(scheduler, root, &taken);
    weft_destroy(scheduler);
    return taken;
}
