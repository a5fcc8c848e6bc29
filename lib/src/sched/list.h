/* A list of fibers that are ready, oldest first. Zeroed is empty. Whoever guards it lets
 * others read `first` and the counts. */
#ifndef WEFT_LIST_H
#define WEFT_LIST_H

#include "sched/sched.h"

struct list {
    struct fiber *first, *last;
    uint32_t length;
    uint32_t movable; /* how many may run on any worker */
};

static inline bool fiber_is_movable(const struct fiber *fiber)
{
    return fiber->job->place == PLACE_ANY;
}

static inline bool list_is_empty(const struct list *list)
{
    return !load_relaxed(&list->first);
}

static inline void list_append(struct list *list, struct fiber *fiber)
{
    fiber->next = NULL;
    if (list->first)
        list->last->next = fiber;
    else
        store_relaxed(&list->first, fiber);
    list->last = fiber;
    store_relaxed(&list->length, list->length + 1);
    store_relaxed(&list->movable, list->movable + fiber_is_movable(fiber));
}

/* Takes the fiber after `before`, or with NULL the first. */
static inline struct fiber *list_take_after(struct list *list, struct fiber *before)
{
    struct fiber *fiber = before ? before->next : list->first;
    if (!fiber)
        return NULL;
    if (before)
        before->next = fiber->next;
    else
        store_relaxed(&list->first, fiber->next);
    if (list->last == fiber)
        list->last = before;
    store_relaxed(&list->length, list->length - 1);
    store_relaxed(&list->movable, list->movable - fiber_is_movable(fiber));
    return fiber;
}

static inline struct fiber *list_take_movable(struct list *list)
{
    if (list->movable == 0)
        return NULL;
    struct fiber *before = NULL;
    for (struct fiber *fiber = list->first; !fiber_is_movable(fiber); fiber = fiber->next)
        before = fiber;
    return list_take_after(list, before);
}

/* Takes the first that is tied to a worker or counts on `done`. NULL matches any. */
static inline struct fiber *list_take(struct list *list, const void *done)
{
    struct fiber *before = NULL;
    for (struct fiber *fiber = list->first;
         done && fiber && fiber_is_movable(fiber) && fiber->done != done; fiber = fiber->next)
        before = fiber;
    return list_take_after(list, before);
}

#endif
