#include "recording.h"

void recording_add(struct recording *recording, struct work_span span)
{
    size_t index = __atomic_fetch_add(&recording->count, 1, __ATOMIC_RELAXED);
    if (index < recording->capacity)
        recording->spans[index] = span;
}
