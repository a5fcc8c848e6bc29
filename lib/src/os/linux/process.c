#include <unistd.h>

#include "base/atomic.h"
#include "os/linux/linux.h"

int wf_process_id(void)
{
    return (int)getpid();
}

static void after_fork(void)
{
    wf_fault_handler_after_fork();
    wf_threads_after_fork();
}

bool wf_on_fork(void (*in_child)(void))
{
    /* Two threads may both register, which does no harm. */
    static bool registered;
    if (load_acquire(&registered))
        return true;
    if (pthread_atfork(NULL, NULL, after_fork) != 0 || pthread_atfork(NULL, NULL, in_child) != 0)
        return false;
    store_release(&registered, true);
    return true;
}

void wf_write_error(const char *text, size_t length)
{
    (void)!write(STDERR_FILENO, text, length);
}
