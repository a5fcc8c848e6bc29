/* The pair of arenas of a job or a plain thread. */
#ifndef WEFT_SCRATCH_H
#define WEFT_SCRATCH_H

#include "memory/trim.h"

#define DEFAULT_SCRATCH_SIZE ((size_t)(sizeof(size_t) > 4 ? 64 : 4) << 20)

struct scratch;
struct worker;

/* Empties the pair, and keeps it for another job. */
void wf_scratch_release(const struct worker *w, struct scratch *scratch);
/* Gives such a pair back to the system. */
void wf_scratch_free(struct spare *spare);

#endif
