/* When and where each piece of work ran, for drawing a timeline. */
#ifndef SCENARIOS_RECORDING_H
#define SCENARIOS_RECORDING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RECORDING_MAX_SPANS ((size_t)1 << 20)

struct work_span {
    int64_t start_ns, end_ns;
    int cpu;       /* where it started */
    uint32_t task; /* the branch, stage, lane or leaf */
    uint64_t step; /* the step, item, iteration or repeat */
};

struct recording {
    struct work_span *spans;
    size_t capacity;
    size_t count; /* spans offered; those past the capacity are dropped */
};

/* From any thread, at the end of a piece of work. */
void recording_add(struct recording *recording, struct work_span span);

#ifdef __cplusplus
}
#endif

#endif
