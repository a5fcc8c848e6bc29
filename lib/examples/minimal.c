#include <stdio.h>
#include <weft.h>

static void fibonacci(void *arg)
{
    long *n = arg;
    if (*n < 2)
        return;
    long a = *n - 1, b = *n - 2;
    weft_counter done = {0};
    weft_kick(&(weft_job){.fn = fibonacci, .arg = &a}, &done); /* any worker may take this */
    fibonacci(&b);
    weft_wait(&done, 0); /* suspends the job, not the thread */
    *n = a + b;
}

int main(void)
{
    weft_scheduler *scheduler;
    long n = 30;
    if (weft_create(&scheduler, NULL) != 0 || weft_run(scheduler, fibonacci, &n) != 0)
        return 1;
    weft_destroy(scheduler);
    printf("fibonacci(30) = %ld\n", n);
}
