/* The switch of arch/win64.h, and the report of an overflow. */
#include "arch/context.h"
#include "base/lock.h"
#include "os/fatal.h"
#include "os/windows/win32.h"

/* At the low end of a stack: the system's guard pages, and the room for an exception handler. */
enum { LOW_END = 64 << 10, HANDLER_ROOM = 32 << 10, FIRST_COMMIT = 8 << 10 };

void wf_context_jump(struct wf_context *from, struct wf_context *to)
{
    __asm__ volatile("lea 0(%%rip), %%rax\n\t"
                     "mov %%rax, 0(%0)\n\t"
                     "mov %%rsp, 8(%0)\n\t"
                     "mov %%rbx, 16(%0)\n\t"
                     "mov %%rbp, 24(%0)\n\t"
                     "mov %%rsi, 32(%0)\n\t"
                     "mov %%rdi, 40(%0)\n\t"
                     "mov %%r12, 48(%0)\n\t"
                     "mov %%r13, 56(%0)\n\t"
                     "mov %%r14, 64(%0)\n\t"
                     "mov %%r15, 72(%0)\n\t"
                     "mov %%gs:0x20, %%rax\n\t" /* GetCurrentFiber, which gcc warns of */
                     "mov %%rax, (%1)"
                     :
                     : "r"(from->registers), "r"(&from->handle)
                     : "rax", "memory");
    SwitchToFiber(to->handle);
    __asm__ volatile(""); /* a tail call would give up the frame that those registers describe */
}

bool wf_context_create(struct wf_context *context, size_t size, void (*entry)(void *), void *arg)
{
    context->handle =
        CreateFiberEx(FIRST_COMMIT, size + LOW_END, FIBER_FLAG_FLOAT_SWITCH, entry, arg);
    return context->handle != NULL;
}

void wf_context_destroy(struct wf_context *context)
{
    DeleteFiber(context->handle);
}

static void get_stack(char **low, char **high)
{
    ULONG_PTR limits[2];
    GetCurrentThreadStackLimits(&limits[0], &limits[1]);
    *low = (char *)limits[0];
    *high = (char *)limits[1];
}

void wf_context_claim_stack(char **bottom, char **top)
{
    SetThreadStackGuarantee(&(ULONG){HANDLER_ROOM});
    get_stack(bottom, top);
    *bottom += LOW_END;
}

size_t wf_context_unwind(const struct wf_context *context, uintptr_t *addresses, size_t capacity)
{
    const uintptr_t *saved = context->registers;
    CONTEXT frame = {.Rip = saved[0],
                     .Rsp = saved[1],
                     .Rbx = saved[2],
                     .Rbp = saved[3],
                     .Rsi = saved[4],
                     .Rdi = saved[5],
                     .R12 = saved[6],
                     .R13 = saved[7],
                     .R14 = saved[8],
                     .R15 = saved[9]};
    size_t count = 0;
    while (count < capacity && frame.Rip) {
        addresses[count++] = frame.Rip;
        DWORD64 image = 0;
        RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(frame.Rip, &image, NULL);
        if (!function)
            break;
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, image, frame.Rip, function, &frame, &(void *){NULL},
                         &(DWORD64){0}, NULL);
    }
    return count;
}

/* ---- Threads ---- */

enum { CONVERTED = 1 };

unsigned wf_thread_enter(void *signal_stack)
{
    (void)signal_stack;
    if (IsThreadAFiber())
        return 0;
    if (!ConvertThreadToFiberEx(NULL, FIBER_FLAG_FLOAT_SWITCH))
        wf_fatal("a worker's thread cannot become a fiber: out of memory");
    return CONVERTED;
}

void wf_thread_leave(unsigned changes)
{
    if (changes & CONVERTED)
        ConvertFiberToThread();
}

/* ---- Overflows ---- */

static struct {
    struct lock lock;
    int users;
    void (*inspect)(const char *address);
    void *registration;
} handler;

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    if (exception->ExceptionRecord->ExceptionCode == (DWORD)EXCEPTION_STACK_OVERFLOW) {
        char *low = NULL;
        char *high = NULL;
        get_stack(&low, &high);
        handler.inspect(low);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

void wf_fault_handler_retain(void (*inspect)(const char *address))
{
    wf_lock(&handler.lock);
    if (handler.users++ == 0) {
        handler.inspect = inspect;
        handler.registration = AddVectoredExceptionHandler(TRUE, on_exception);
    }
    wf_unlock(&handler.lock);
}

void wf_fault_handler_release(void)
{
    wf_lock(&handler.lock);
    if (--handler.users == 0 && handler.registration)
        RemoveVectoredExceptionHandler(handler.registration);
    wf_unlock(&handler.lock);
}
