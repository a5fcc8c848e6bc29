/* The kernel and the C library, as the library sees them in the model. */
#ifndef WEFT_MODEL_SYSTEM_H
#define WEFT_MODEL_SYSTEM_H

/* One run of `scenario`, with run.seed. Returns only if nothing went wrong. */
void system_run(void (*scenario)(void));

#endif
