/* The built-in executors. */
#include "runner/executor.h"

extern const struct executor fibers_executor, threads_executor, threads_spin_executor,
    pool_executor, pool_spin_executor, callbacks_executor, thread_per_task_executor,
    pool_elastic_executor, fibers_shared_executor;

const struct executor *const executors[] = {
    &serial_executor,
    &fibers_executor,
    &threads_executor,
    &threads_spin_executor,
    &pool_executor,
    &pool_spin_executor,
    &callbacks_executor,
    &thread_per_task_executor,
    &pool_elastic_executor,
    &fibers_shared_executor,
    NULL,
};

bool sample_take(const struct sample_request *request, struct sample_reply *reply,
                 struct failure *failure)
{
    return sample_take_from(executors, request, reply, failure);
}
