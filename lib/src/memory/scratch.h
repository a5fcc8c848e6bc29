/* The pair of arenas of a job or a plain thread. */
#ifndef WEFT_SCRATCH_H
#define WEFT_SCRATCH_H

#include "sched/state.h"

#define DEFAULT_SCRATCH_SIZE ((size_t)64 << 20)

/* Empties the pair, and keeps it for another job. */
void wf_scratch_release(struct worker *w, struct scratch *scratch);
void wf_scratch_free_spares(struct weft_scheduler *s);

#endif
