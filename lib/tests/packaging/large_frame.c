/* A job uses the near end of an array that is far larger than its stack. Built with the
 * library's published flags, this aborts with a message. */
#include <weft.h>

static void overflow(void *unused)
{
    (void)unused;
    volatile char frame[2 << 20];
    frame[sizeof frame - 1] = 1;
    frame[sizeof frame - 2] = frame[sizeof frame - 1];
}

int main(void)
{
    weft_scheduler *scheduler = NULL;
    if (weft_create(&scheduler, NULL) != 0 ||
        weft_submit(scheduler, &(weft_job){.fn = overflow}, NULL) != 0)
        return 1;
    weft_destroy(scheduler);
    return 0;
}
