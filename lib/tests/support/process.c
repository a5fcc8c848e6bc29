/* What is the same on every system. linux.c and windows/support.c have the rest. */
#include "process.h"

#include "check.h"

#include <stdlib.h>
#include <string.h>

bool emulated(void)
{
    return getenv("WEFT_TEST_EMULATOR") != NULL;
}

bool under_valgrind(void)
{
    const char *emulator = getenv("WEFT_TEST_EMULATOR");
    return emulator && strcmp(emulator, "valgrind") == 0;
}

bool instrumented(void)
{
    return emulated() || UNDER_ASAN + UNDER_TSAN > 0;
}

int scaled(int count)
{
    return instrumented() ? (count + 19) / 20 : count;
}

unsigned watchdog_seconds(void)
{
    const char *seconds = getenv("WEFT_TEST_TIMEOUT");
    return seconds ? (unsigned)strtoul(seconds, NULL, 10) : 120;
}

char *read_back(FILE *file)
{
    long size = ftell(file);
    char *text = calloc((size_t)size + 1, 1);
    rewind(file);
    CHECK(text && fread(text, 1, (size_t)size, file) == (size_t)size);
    fclose(file);
    return text;
}

void check_child_succeeds(void (*fn)(void *), void *arg)
{
    child_result child = run_in_child(fn, arg);
    CHECK_THAT(child.exit_code == 0, "the child gave status %d, signal %d: %s", child.exit_code,
               child.signal, child.errors);
}
