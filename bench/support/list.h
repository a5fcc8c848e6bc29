/* Arrays that grow. A zeroed list is empty, and free(list.items) ends it. */
#ifndef BENCH_SUPPORT_LIST_H
#define BENCH_SUPPORT_LIST_H

#include "support/fail.h"

#include <stdlib.h>

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Pointers to the list's items do not survive it. */
#define APPEND(list, ...)                                                                          \
    do {                                                                                           \
        __typeof__(*(list).items) appended = __VA_ARGS__;                                          \
        (list).items = with_room((list).items, (list).count, sizeof appended);                     \
        (list).items[(list).count++] = appended;                                                   \
    } while (0)

/* `item` points to each in turn. */
#define FOR_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)

/* The room doubles whenever the count reaches a power of two. */
static inline void *with_room(void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    items = reallocarray(items, count ? 2 * count : 1, size);
    if (!items)
        fail(STATUS_FAILED, "out of memory");
    return items;
}

typedef LIST(const char *) text_list;

#endif
