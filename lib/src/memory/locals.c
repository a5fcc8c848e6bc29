/* A job's locals are an open-addressed table, keyed by address and at most half full. */
#include "memory/locals.h"

#include <stdlib.h>

#include "sched/sched.h"

struct local {
    const weft_local *key;
    void *value;
};

struct locals {
    size_t count, capacity; /* a power of two */
    struct local slots[];
};

enum { FIRST_CAPACITY = 8 };

/* The key's slot, or the empty one that it would get. */
static struct local *slot_for(struct locals *locals, const weft_local *key)
{
    size_t at = (size_t)((uint64_t)(uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; at++) {
        struct local *slot = &locals->slots[at & (locals->capacity - 1)];
        if (slot->key == key || !slot->key)
            return slot;
    }
}

static struct locals *grow(struct locals *old)
{
    size_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    struct locals *locals = calloc(1, sizeof *locals + capacity * sizeof *locals->slots);
    if (!locals)
        return NULL;
    locals->capacity = capacity;
    locals->count = old ? old->count : 0;
    for (size_t i = 0; old && i < old->capacity; i++)
        if (old->slots[i].key)
            *slot_for(locals, old->slots[i].key) = old->slots[i];
    free(old);
    return locals;
}

int weft_local_set(const weft_local *key, void *value)
{
    struct job *job = fiber_of(worker_of_job("weft_local_set"))->job;
    if (!key)
        return -EINVAL;
    struct local *slot = job->locals ? slot_for(job->locals, key) : NULL;
    if (!slot || !slot->key) {
        if (!slot || 2 * job->locals->count >= job->locals->capacity) {
            struct locals *grown = grow(job->locals);
            if (!grown)
                return -ENOMEM;
            job->locals = grown;
            slot = slot_for(grown, key);
        }
        job->locals->count++;
    }
    *slot = (struct local){key, value};
    return 0;
}

void *weft_local_get(const weft_local *key)
{
    struct locals *locals = fiber_of(worker_of_job("weft_local_get"))->job->locals;
    return locals ? slot_for(locals, key)->value : NULL;
}

/* A destructor may read or set other locals, so go on until a pass calls none. */
void wf_locals_destroy(struct job *job)
{
    for (bool called = true; called;) {
        called = false;
        for (size_t i = 0; i < job->locals->capacity; i++) {
            struct local local = job->locals->slots[i];
            if (local.value && local.key->destroy) {
                job->locals->slots[i].value = NULL;
                local.key->destroy(local.value);
                called = true;
            }
        }
    }
    free(job->locals);
    job->locals = NULL;
}
