/* What the sanitizers and Valgrind need to be told. AddressSanitizer and LeakSanitizer
 * are found at run time, so they work with any build of the library. */
#ifndef WEFT_TOOLS_H
#define WEFT_TOOLS_H

#include "sched/sched.h"

/* Aborts under ThreadSanitizer if this build of the library is invisible to it. */
void wf_tools_check_build(void);

/* Whether switches must go through wf_tools_switch. */
bool wf_tools_follow_switches(void);
/* Whether arenas must report their allocations. */
bool wf_tools_check_memory(void);
bool wf_tools_under_valgrind(void);

void wf_tools_adopt_thread(struct fiber *native);
void wf_tools_release_thread(struct fiber *native);
void wf_tools_add_fiber(struct fiber *fiber);
void wf_tools_remove_fiber(struct fiber *fiber);

void wf_tools_switch(struct fiber *from, struct fiber *to);
/* The first thing that a new fiber calls. */
void wf_tools_arrive(struct fiber *fiber);

/* wf_peek, of which no tool complains. */
bool wf_tools_peek(void *to, uintptr_t from, size_t size);

void wf_tools_forbid(void *memory, size_t size);
void wf_tools_allow(void *memory, size_t size);

#endif
