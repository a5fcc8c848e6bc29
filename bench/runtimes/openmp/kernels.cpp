// The kernels of runner/kernels.h, on OpenMP's tasks.
#include "runner/kernels.h"

#include <omp.h>

namespace
{

void enter(probe *p)
{
#pragma omp parallel num_threads(p->cores)
    {
        probe_bind(p, omp_get_thread_num(), 1);
#pragma omp barrier
#pragma omp master
        probe_measure(p);
    }
}

const probe_host in_region = {enter, [](probe *p) { p->party(p, 0); }, threads_yield, nullptr};

void fork_task(task_fn *fn, void *left, void *right)
{
#pragma omp task
    fn(right);
    fn(left);
#pragma omp taskwait
}

FORKING_KERNELS(forked, fork_task)

} // namespace

extern const probe_row openmp_rows[] = {FORKING_ROWS(forked, "openmp", &in_region), {}};
