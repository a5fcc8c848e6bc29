/* Dumps one suspended job, with whichever unwinder the program is linked to. */
#include <weft.h>

static weft_event surface;

__attribute__((noinline)) static void frame_of_the_job(void *unused)
{
    (void)unused;
    weft_event_wait(&surface);
    __asm__ volatile("");
}

__attribute__((noinline)) static void frame_of_the_dumper(void *unused)
{
    weft_kick(&(weft_job){.fn = frame_of_the_job, .arg = unused}, NULL);
    weft_yield();
    weft_dump(weft_current(), stdout);
    weft_event_set(&surface);
    __asm__ volatile("");
}

int main(void)
{
    weft_scheduler *s;
    if (weft_create(&s, &(weft_config){.workers = 1}) != 0)
        return 2;
    weft_run(s, frame_of_the_dumper, NULL);
    weft_destroy(s);
    return 0;
}
