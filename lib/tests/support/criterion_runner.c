/* What the cases need from Criterion, which supplies main. */
#include "case.h"

void skip_if(bool condition, const char *reason)
{
    if (condition)
        cr_skip_test("%s", reason);
}

/* Criterion passes a test whose process exits with ASan's status for a leak. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "abort_on_error=1";
}
