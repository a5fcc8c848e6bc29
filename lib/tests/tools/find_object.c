/* Debian's musl-gcc links the unwinder that was built for glibc, which finds a function's unwind
 * table through this call of glibc's. A musl system's own unwinder needs no such thing. */
#include <link.h>

#ifndef __GLIBC__
struct found {
    unsigned long long flags;
    void *begin, *end, *link_map, *unwind_table;
};

static int look_in(struct dl_phdr_info *file, size_t size, void *arg)
{
    (void)size;
    struct found *found = arg;
    int holds = 0;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        ElfW(Addr) begin = file->dlpi_addr + segment->p_vaddr;
        holds |= segment->p_type == PT_LOAD && (ElfW(Addr))found->begin - begin < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            found->unwind_table = (void *)begin;
    }
    return holds;
}

__attribute__((visibility("hidden"))) int _dl_find_object(void *address, void *result)
{
    struct found *found = result;
    *found = (struct found){.begin = address};
    return dl_iterate_phdr(look_in, found) ? 0 : -1;
}
#endif
