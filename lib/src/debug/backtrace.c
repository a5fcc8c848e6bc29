#include "debug/backtrace.h"

#ifdef SAVED_SP

#include <unwind.h>

/* In arch/unwind.S. */
__attribute__((visibility("hidden"))) void wf_unwind_from(const uintptr_t registers[3],
                                                          _Unwind_Trace_Fn visit, void *arg);

struct walk {
    uintptr_t first;
    uintptr_t *addresses;
    size_t count, capacity;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *arg)
{
    struct walk *walk = arg;
    uintptr_t address = _Unwind_GetIP(frame);
    if (address == 0 || walk->count == walk->capacity)
        return _URC_END_OF_STACK;
    if (walk->count > 0 || address == walk->first) /* the walk's own frames come before */
        walk->addresses[walk->count++] = address;
    return _URC_NO_REASON;
}

size_t wf_backtrace(const struct wf_context *context, uintptr_t *addresses, size_t capacity)
{
    const uintptr_t registers[] = {(uintptr_t)context->SAVED_SP, (uintptr_t)context->SAVED_PC,
                                   (uintptr_t)context->SAVED_FP};
    struct walk walk = {.first = registers[1], .addresses = addresses, .capacity = capacity};
    wf_unwind_from(registers, visit, &walk);
    return walk.count;
}

#elif defined(_WIN32)

size_t wf_backtrace(const struct wf_context *context, uintptr_t *addresses, size_t capacity)
{
    return wf_context_unwind(context, addresses, capacity);
}

#else

size_t wf_backtrace(const struct wf_context *context, uintptr_t *addresses, size_t capacity)
{
    (void)context, (void)addresses, (void)capacity;
    return 0;
}

#endif
