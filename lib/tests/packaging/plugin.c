/* A plugin that holds the library, for plugin_host.c. */
#include <weft.h>

int use_weft(void);

static void take_scratch(void *taken)
{
    weft_arena *arena = weft_scratch(NULL, 0);
    *(int *)taken += arena && weft_arena_alloc(arena, 16, 0);
}

static void root(void *taken)
{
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
