/* The context switch alone: libweft's, and the C library's. */
#include "runner/switch_depth.h"

#include <context.h>
#include <ucontext.h>

static struct wf_context caller, answerer;

PATTERN void to_answerer(void)
{
    wf_context_switch(&caller, &answerer);
}

PATTERN void to_caller(void)
{
    wf_context_switch(&answerer, &caller);
}

SWITCH_SIDES(ours, to_answerer, to_caller)

static void answer(void *unused)
{
    (void)unused;
    ours_answer();
}

static void weft_switches(struct probe *p, int party)
{
    (void)party;
    wf_context_make(&answerer, switch_stack, sizeof switch_stack, answer, NULL);
    ours_call(p);
#ifdef WEFT_UCONTEXT
    p->extra_name = "without_assembly";
    p->extra = 1;
#endif
}

static ucontext_t libc_caller, libc_answerer;

PATTERN void swap_to_answerer(void)
{
    swapcontext(&libc_caller, &libc_answerer);
}

PATTERN void swap_to_caller(void)
{
    swapcontext(&libc_answerer, &libc_caller);
}

SWITCH_SIDES(libc, swap_to_answerer, swap_to_caller)

static void ucontext_switches(struct probe *p, int party)
{
    (void)party;
    getcontext(&libc_answerer);
    libc_answerer.uc_stack = (stack_t){.ss_sp = switch_stack, .ss_size = sizeof switch_stack};
    makecontext(&libc_answerer, libc_answer, 0);
    libc_call(p);
}

const struct probe_row switch_rows[] = {
    {"switch", "weft", &plain_threads, weft_switches},
    {"switch", "ucontext", &plain_threads, ucontext_switches},
    {"deep-switch", "weft", &plain_threads, weft_switches},
    {"deep-switch", "ucontext", &plain_threads, ucontext_switches},
    {0},
};
