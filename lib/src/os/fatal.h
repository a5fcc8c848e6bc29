#ifndef WEFT_FATAL_H
#define WEFT_FATAL_H

/* To MinGW's gcc, `printf` means a dialect without %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define WF_PRINTF gnu_printf
#else
#define WF_PRINTF printf
#endif

/* Prints "weft: " and the message, and aborts. For misuse, and for a lack of
 * memory in a call that cannot return an error. */
__attribute__((noreturn, cold, format(WF_PRINTF, 1, 2))) void wf_fatal(const char *format, ...);

#endif
