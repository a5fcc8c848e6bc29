/* What LeakSanitizer needs to be told. It looks for pointers only on the stack that each
 * thread is on, so it would take whatever a suspended stack holds for leaked. */
#ifndef WEFT_LEAKS_H
#define WEFT_LEAKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The live words of a suspended stack, where the sanitizer sees them. Zeroed is empty.
 * Showing it the whole stack would let dead frames hide real leaks. */
struct stack_copy {
    uintptr_t *words;
    size_t count, capacity;
};

/* Whether the program runs under it. The calls below need that. */
bool wf_leaks_are_checked(void);

/* Copies the caller's registers, and its stack up to `top`. */
void wf_leaks_copy_stack(struct stack_copy *copy, const char *top);
void wf_leaks_clear_copy(struct stack_copy *copy);
void wf_leaks_free_copy(struct stack_copy *copy);

/* The calls from here on are always allowed. */

/* `block` is no leak, though only a stack may point to it. */
void wf_leaks_ignore(const void *block);

/* Has it look for pointers in mapped memory, and stop that. */
void wf_leaks_watch(const void *memory, size_t size);
void wf_leaks_unwatch(const void *memory, size_t size);

#endif
