/* Names come from DbgHelp, which reads PDB files, and otherwise knows exported functions. */
#include "os/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "base/lock.h"
#include "os/windows/win32.h"

#include <dbghelp.h>

enum { LONGEST_NAME = 500 };

/* One address that has been looked up. */
struct place {
    struct place *next;
    uintptr_t address, in_file;
    char *file, *function;
};

enum { BUCKETS = 1021 };

/* A session of DbgHelp, under a handle of its own, so that the program's is left alone. */
struct module {
    HANDLE process;
    bool is_open;
    struct place *places[BUCKETS];
};

/* DbgHelp serves one thread at a time. */
static struct lock lock;

static struct module *open_session(void)
{
    struct module *session = calloc(1, sizeof *session);
    HANDLE self = GetCurrentProcess();
    if (session &&
        DuplicateHandle(self, self, self, &session->process, 0, FALSE, DUPLICATE_SAME_ACCESS))
        session->is_open = SymInitialize(session->process, NULL, FALSE);
    return session;
}

static char *function_at(const struct module *session, const wchar_t *path, HMODULE image,
                         uintptr_t address)
{
    union {
        SYMBOL_INFO symbol;
        char room[sizeof(SYMBOL_INFO) + LONGEST_NAME];
    } found = {.symbol = {.SizeOfStruct = sizeof(SYMBOL_INFO), .MaxNameLen = LONGEST_NAME}};
    if (!session->is_open)
        return NULL;
    if (!SymGetModuleBase64(session->process, address))
        SymLoadModuleExW(session->process, NULL, path, NULL, (uintptr_t)image, 0, NULL, 0);
    /* Beyond a function's own start, the nearest exported name would be a wrong one. */
    DWORD64 base = 0;
    const RUNTIME_FUNCTION *function = RtlLookupFunctionEntry(address, &base, NULL);
    bool named = SymFromAddr(session->process, address, &(DWORD64){0}, &found.symbol) &&
                 (!function || found.symbol.Address >= base + function->BeginAddress ||
                  address - found.symbol.Address < found.symbol.Size);
    return named ? _strdup(found.symbol.Name) : NULL;
}

static void describe(const struct module *session, struct place *place)
{
    HMODULE image = NULL;
    wchar_t path[MAX_PATH];
    char text[3 * MAX_PATH];
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
    if (!GetModuleHandleExW(flags, (const wchar_t *)place->address, &image))
        return;
    if (GetModuleFileNameW(image, path, MAX_PATH) &&
        WideCharToMultiByte(CP_UTF8, 0, path, -1, text, sizeof text, NULL, NULL)) {
        place->in_file = place->address - (uintptr_t)image;
        place->file = _strdup(text);
        place->function = function_at(session, path, image, place->address);
    }
    FreeLibrary(image);
}

static const struct place *place_of(struct module *session, uintptr_t address)
{
    struct place **link = &session->places[address % BUCKETS];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link))) {
        **link = (struct place){.address = address, .in_file = address};
        describe(session, *link);
    }
    return *link;
}

struct location wf_symbols_locate(struct module **modules, uintptr_t address)
{
    wf_lock(&lock);
    if (!*modules)
        *modules = open_session();
    const struct place *place = *modules ? place_of(*modules, address) : NULL;
    wf_unlock(&lock);
    return place ? (struct location){place->file, place->function, place->in_file}
                 : (struct location){.in_file = address};
}

void wf_symbols_free(struct module *modules)
{
    if (!modules)
        return;
    wf_lock(&lock);
    if (modules->is_open)
        SymCleanup(modules->process);
    wf_unlock(&lock);
    if (modules->process)
        CloseHandle(modules->process);
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct place *place = modules->places[i], *next; place; place = next) {
            next = place->next;
            free(place->file);
            free(place->function);
            free(place);
        }
    free(modules);
}
