#include <stdio.h>
#include <weft.h>

static void fibonacci(void *arg)
{
    long *n = arg;
    if (*n < 2)
        return;
    long a = *n - 1, b = *n - 2;
    weft_join(fibonacci, &a, fibonacci, &b); /* side by side, if a worker is free */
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
