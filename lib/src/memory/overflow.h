/* Turns a fault in a stack's guard into a message. */
#ifndef WEFT_OVERFLOW_H
#define WEFT_OVERFLOW_H

/* For wf_fault_handler_retain. Aborts if `address` is in the guard of the calling job's stack. */
void wf_report_overflow(const char *address);

#endif
