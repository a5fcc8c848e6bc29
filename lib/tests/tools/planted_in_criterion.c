/* A Criterion test that leaks, and so must fail under ASan. */
#include "case.h"

static void *volatile last_block;

ONE_CASE(planted, leak)
{
    for (int i = 0; i < 10; i++)
        last_block = allocate(1, 100);
    CHECK(last_block != NULL);
}
