/* Virtual threads, for the checker and the simulator. Each has its own rule for who runs next. */
#ifndef WEFT_MODEL_COROUTINES_H
#define WEFT_MODEL_COROUTINES_H

/* A run is these three calls. The last starts thread 0, and returns at a switch to -1. */
void coroutines_begin(void);
void coroutine_make(int thread, void (*entry)(void *), void *arg);
void coroutines_enter(void);

void coroutine_switch(int next);

#endif
