/* The return addresses on a suspended stack. They come from the unwind tables, so
 * no code needs frame pointers. */
#ifndef WEFT_BACKTRACE_H
#define WEFT_BACKTRACE_H

#include <stdint.h>

#include "context.h"

/* Where a struct wf_context keeps the registers that unwinding starts from. */
#if defined(_WIN32)
/* The switch unwinds it. */
#elif !defined(WEFT_UCONTEXT)
#define SAVED_SP sp
#define SAVED_PC pc
#define SAVED_FP fp
#elif defined(__x86_64__) && defined(__LP64__)
#define SAVED_SP state.uc_mcontext.gregs[REG_RSP]
#define SAVED_PC state.uc_mcontext.gregs[REG_RIP]
#define SAVED_FP state.uc_mcontext.gregs[REG_RBP]
#elif defined(__aarch64__) && defined(__LP64__)
#define SAVED_SP state.uc_mcontext.sp
#define SAVED_PC state.uc_mcontext.regs[1] /* glibc's swapcontext returns through x1 */
#define SAVED_FP state.uc_mcontext.regs[29]
#endif

/* Stores up to `capacity` addresses, innermost first, and returns their number,
 * which is 0 on a target that is not named above. Nobody may be on the stack. */
size_t wf_backtrace(const struct wf_context *context, uintptr_t *addresses, size_t capacity);

#endif
