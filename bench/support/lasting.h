/* Texts that last as long as the program, so that structs can share them and nobody frees them.
 * Equal texts are stored once. */
#ifndef BENCH_SUPPORT_LASTING_H
#define BENCH_SUPPORT_LASTING_H

#include "support/fail.h"

const char *lasting_text(const char *text);
const char *lasting_format(const char *format, ...) PRINTF_LIKE(1);

#endif
