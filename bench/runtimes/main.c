/* weft-sample: the runner of the built-in executors. */
#include "runner/executor.h"

int main(void)
{
    return runner_main(executors);
}
