/* The C++ libraries of this process, and moving a job's exceptions out of them and back. */
#include "arch/carried.h"

#include <stdlib.h>
#include <weft.h>

#include "os/fatal.h"
#include "os/inspect.h"
#include "os/os.h"

/* Weak, so that a C program needs no C++ library. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the ABI's name */
OPTIONAL_FUNCTION(void *, __cxa_get_globals, void);

/* The linked library, if there is one, and then those that came later. None ever leaves. */
static struct library {
    wf_exceptions_fn *exceptions;
    struct library *next;
} linked = {.exceptions = __cxa_get_globals};

uintptr_t wf_has_late_cxx;

void weft_add_cxx_library(void *(*get_globals)(void))
{
    struct library *last = &linked;
    for (struct library *known = last; known; known = load_acquire(&known->next)) {
        /* One function can have two addresses, so compare what they return. */
        if (known->exceptions && known->exceptions() == get_globals())
            return;
        last = known;
    }
    struct library *added = malloc(sizeof *added);
    if (!added)
        wf_fatal("weft_add_cxx_library: out of memory");
    *added = (struct library){.exceptions = get_globals};
    wf_keep_loaded((uintptr_t)get_globals);
    /* A race may list one library twice, which does no harm. */
    while (!compare_and_swap(&last->next, NULL, added))
        last = load_acquire(&last->next);
    store_release(&wf_has_late_cxx, 1);
}

void wf_carrier_bind(struct wf_carrier *carrier)
{
    static const struct wf_exceptions none;
    carrier->error = wf_errno_location();
    carrier->exceptions = linked.exceptions ? linked.exceptions() : &none;
}

void wf_notice_cxx_libraries(void)
{
    if (!linked.exceptions)
        wf_find_cxx_libraries(weft_add_cxx_library);
}

void wf_exceptions_take(struct wf_held *held)
{
    for (const struct library *each = &linked; each; each = load_acquire(&each->next)) {
        struct wf_exceptions *now = each->exceptions ? each->exceptions() : NULL;
        if (!now || (!now->caught && !now->uncaught))
            continue;
        if (held->library && !(held = held->more = malloc(sizeof *held)))
            wf_fatal("a wait with exceptions of two C++ libraries in flight: out of memory");
        *held = (struct wf_held){.library = each->exceptions, .exceptions = *now};
        *now = (struct wf_exceptions){0};
    }
}

void wf_exceptions_give_back(const struct wf_held *held)
{
    *(struct wf_exceptions *)held->library() = held->exceptions;
    for (struct wf_held *each = held->more, *next; each; each = next) {
        *(struct wf_exceptions *)each->library() = each->exceptions;
        next = each->more;
        free(each);
    }
}
