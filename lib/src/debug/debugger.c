/* What lib/gdb/weft-gdb.py reads: the schedulers of this process, and where
 * their fields lie. It finds both through a section of their own, so it needs
 * neither debug information nor symbols, and no change when a field moves. */
#include "debug/backtrace.h"
#include "debug/trace.h"
#include "memory/trim.h"

#define OFFSET(type, field)                                                                        \
    {                                                                                              \
#type "." #field, offsetof(struct type, field)                                             \
    }
#define REGISTER(name, field)                                                                      \
    {                                                                                              \
        "$" name, offsetof(struct fiber, context.field)                                            \
    }
#ifdef WEFT_UCONTEXT
#define X86_64(name, index) REGISTER(name, state.uc_mcontext.gregs[index])
#define AARCH64(number) REGISTER("x" #number, state.uc_mcontext.regs[number])
#else
#define AARCH64(number) REGISTER("x" #number, x19_to_x28[(number)-19])
#endif

static const struct offset {
    const char *name;
    size_t offset;
} offsets[] = {
    OFFSET(observers, older),
    OFFSET(observers, scheduler),
    OFFSET(observers, stacks),
    OFFSET(stacks, newest),
    OFFSET(fiber, older),
    OFFSET(fiber, id),
    OFFSET(fiber, bottom),
    OFFSET(fiber, occupied),
    OFFSET(fiber, job),
    OFFSET(fiber, waiter),
    OFFSET(fiber, worker),
    OFFSET(worker_head, index),
    OFFSET(job, outer),
    OFFSET(job, name),
    OFFSET(waiter, call),
    OFFSET(waiter, object),
    OFFSET(waiter, by_value.key),
    OFFSET(waiter, timer.key),
    OFFSET(weft_counter, changes_),
    OFFSET(weft_counter, own_kicks_),
    OFFSET(weft_counter, own_ends_),
    OFFSET(weft_mutex, owner_),
    {"fiber.end", sizeof(struct fiber)},
/* The registers that a suspended fiber keeps, by gdb's names. */
#if defined(SAVED_SP) && defined(__x86_64__)
    REGISTER("rsp", SAVED_SP),
    REGISTER("rip", SAVED_PC),
    REGISTER("rbp", SAVED_FP),
#ifdef WEFT_UCONTEXT
    X86_64("rbx", REG_RBX),
    X86_64("r12", REG_R12),
    X86_64("r13", REG_R13),
    X86_64("r14", REG_R14),
    X86_64("r15", REG_R15),
#endif
#elif defined(SAVED_SP)
    REGISTER("sp", SAVED_SP),
    REGISTER("pc", SAVED_PC),
    REGISTER("x29", SAVED_FP),
    REGISTER("x30", SAVED_PC),
    AARCH64(19),
    AARCH64(20),
    AARCH64(21),
    AARCH64(22),
    AARCH64(23),
    AARCH64(24),
    AARCH64(25),
    AARCH64(26),
    AARCH64(27),
    AARCH64(28),
#endif
    {NULL, 0},
};

/* volatile: only a debugger reads `offsets`, and the compiler must keep it. */
__attribute__((used, section(".weft_debug"))) static struct {
    const struct offset *volatile offsets;
    struct observers *newest;
    uint64_t latch; /* guards the list */
} process = {.offsets = offsets};

void wf_debugger_add(struct weft_scheduler *s)
{
    struct observers *observers = parts_of(s)->observers;
    observers->scheduler = s;
    observers->stacks = &parts_of(s)->reserves->stacks;
    latch_close(&process.latch);
    observers->older = process.newest;
    if (process.newest)
        process.newest->link = &observers->older;
    observers->link = &process.newest;
    process.newest = observers;
    latch_open(&process.latch);
}

void wf_debugger_remove(struct observers *observers)
{
    latch_close(&process.latch);
    if (observers->link)
        *observers->link = observers->older;
    if (observers->older)
        observers->older->link = observers->link;
    latch_open(&process.latch);
}

/* The parent's schedulers are never destroyed here, so nobody will look for them. */
void wf_debugger_after_fork(void)
{
    wf_trace_after_fork();
    process.newest = NULL;
    latch_open(&process.latch);
}
