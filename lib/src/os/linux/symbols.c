#include "os/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"

struct function {
    uintptr_t begin, end;
    const char *name;
};

/* One segment of a loaded file. */
struct module {
    struct module *next;
    uintptr_t begin, end;
    uintptr_t bias; /* from addresses in the file to those in memory */
    char *path;
    char *image;
    size_t image_size;
    struct function *functions; /* in order of address */
    size_t function_count;
};

/* ---- Reading a file. Whatever fails only leaves functions without names. ---- */

static void map_image(struct module *module, const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    struct stat status;
    void *image = fstat(file, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    close(file);
    if (image != MAP_FAILED) {
        module->image = image;
        module->image_size = (size_t)status.st_size;
    }
}

/* NULL if the file is too short. */
static const void *part_of(const struct module *module, uint64_t offset, uint64_t size)
{
    bool fits =
        module->image && offset <= module->image_size && size <= module->image_size - offset;
    return fits ? module->image + offset : NULL;
}

static bool has_part(const struct module *module, uint64_t offset, const void *bytes, size_t size)
{
    const void *part = part_of(module, offset, size);
    return part && memcmp(part, bytes, size) == 0;
}

/* A file that was rebuilt since it was loaded has other segments, or another build ID. */
static bool is_what_was_loaded(const struct module *module, const ElfW(Ehdr) * header,
                               const struct dl_phdr_info *loaded)
{
    const ElfW(Phdr) *segments = loaded->dlpi_phdr;
    bool same = has_part(module, header->e_phoff, segments, loaded->dlpi_phnum * sizeof *segments);
    for (int i = 0; i < loaded->dlpi_phnum && same; i++)
        if (segments[i].p_type == PT_NOTE)
            same = has_part(module, segments[i].p_offset,
                            (void *)(module->bias + segments[i].p_vaddr), segments[i].p_filesz);
    return same;
}

static int by_address(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static void list_functions(struct module *module, const ElfW(Shdr) * table,
                           const ElfW(Shdr) * strings)
{
    const ElfW(Sym) *symbols = part_of(module, table->sh_offset, table->sh_size);
    const char *names = part_of(module, strings->sh_offset, strings->sh_size);
    size_t count = table->sh_size / sizeof *symbols;
    if (!symbols || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0' ||
        !(module->functions = calloc(count, sizeof *module->functions)))
        return;
    for (const ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size > 0 &&
            symbol->st_name < strings->sh_size)
            module->functions[module->function_count++] = (struct function){
                symbol->st_value, symbol->st_value + symbol->st_size, names + symbol->st_name};
    qsort(module->functions, module->function_count, sizeof *module->functions, by_address);
}

/* A stripped file still has its dynamic symbols. */
static void read_functions(struct module *module, const struct dl_phdr_info *loaded)
{
    const ElfW(Ehdr) *header = part_of(module, 0, sizeof *header);
    if (!header || !is_what_was_loaded(module, header, loaded))
        return;
    const ElfW(Shdr) *sections =
        part_of(module, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)));
    const ElfW(Shdr) *table = NULL;
    for (int i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (table && table->sh_link < header->e_shnum)
        list_functions(module, table, &sections[table->sh_link]);
}

/* ---- Finding the file ---- */

struct search {
    uintptr_t address;
    struct module *found;
};

static struct module *open_module(const struct dl_phdr_info *loaded, uintptr_t begin, size_t size)
{
    struct module *module = malloc(sizeof *module);
    if (!module)
        return NULL;
    *module = (struct module){.begin = begin, .end = begin + size, .bias = loaded->dlpi_addr};
    bool is_program = (uintptr_t)loaded->dlpi_phdr == getauxval(AT_PHDR);
    const char *path = is_program ? OWN_FILE : loaded->dlpi_name;
    module->path = realpath(path, NULL);
    if (!module->path)
        module->path = strdup(is_program ? program_invocation_name : path);
    map_image(module, path);
    read_functions(module, loaded);
    return module;
}

static int open_if_it_holds(struct dl_phdr_info *loaded, size_t size, void *arg)
{
    (void)size;
    struct search *search = arg;
    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t begin = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && search->address - begin < segment->p_memsz) {
            search->found = open_module(loaded, begin, segment->p_memsz);
            return 1;
        }
    }
    return 0;
}

static struct module *module_of(struct module **modules, uintptr_t address)
{
    for (struct module *module = *modules; module; module = module->next)
        if (address >= module->begin && address < module->end)
            return module;
    struct search search = {.address = address};
    dl_iterate_phdr(open_if_it_holds, &search);
    if (search.found) {
        search.found->next = *modules;
        *modules = search.found;
    }
    return search.found;
}

static int against_function(const void *key, const void *element)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct function *function = element;
    return (address >= function->end) - (address < function->begin);
}

struct location wf_symbols_locate(struct module **modules, uintptr_t address)
{
    const struct module *module = module_of(modules, address);
    if (!module)
        return (struct location){.in_file = address};
    uintptr_t in_file = address - module->bias;
    const struct function *function =
        module->functions ? bsearch(&in_file, module->functions, module->function_count,
                                    sizeof *function, against_function)
                          : NULL;
    return (struct location){module->path, function ? function->name : NULL, in_file};
}

void wf_symbols_free(struct module *modules)
{
    for (struct module *module = modules, *next; module; module = next) {
        next = module->next;
        if (module->image)
            munmap(module->image, module->image_size);
        free(module->functions);
        free(module->path);
        free(module);
    }
}
