/* Names for code addresses. dladdr knows only exported functions, and most jobs
 * are static ones, so this reads the symbol tables of the loaded files. */
#ifndef WEFT_SYMBOLS_H
#define WEFT_SYMBOLS_H

#include <stdint.h>

/* The files that have been read so far. NULL means none. */
struct module;

/* The text stays valid until wf_symbols_free. */
struct location {
    const char *file;     /* NULL if unknown */
    const char *function; /* likewise */
    uintptr_t in_file;    /* as addr2line takes it; on Windows, from the image's base */
};

struct location wf_symbols_locate(struct module **modules, uintptr_t address);
void wf_symbols_free(struct module *modules);

#endif
