/* Looking at this process: its memory, and the C++ libraries that it has loaded. */
#ifndef WEFT_INSPECT_H
#define WEFT_INSPECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies a few bytes that another thread may be changing or unmapping. False if it cannot. */
bool wf_peek(void *to, uintptr_t from, size_t size);

/* Passes the __cxa_get_globals of each shared C++ library in the process to `found`.
 * Returns at once if nothing has been loaded since the last call. */
void wf_find_cxx_libraries(void (*found)(void *(*get_globals)(void)));

/* The module that holds `code` will never be unloaded. */
void wf_keep_loaded(uintptr_t code);

#endif
