/* Stands between the static library and the C library (ld --wrap), to make one
 * kind of call fail and to keep account of what the library holds. */
#ifndef WEFT_TESTS_INJECT_H
#define WEFT_TESTS_INJECT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum resource { ALLOCATION, MMAP, MADVISE, MPROTECT, THREAD, RESOURCES } resource;

typedef struct fault {
    resource resource;
    /* Counted from 0. */
    int call;
    /* Whether all later calls of the kind fail too. */
    bool lasting;
    atomic_int calls_seen;
} fault;

/* From now on; `f` must stay valid. */
void inject(fault *f);

size_t blocks_held(void);
size_t bytes_mapped(void);

#endif
