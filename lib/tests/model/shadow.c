#include "shadow.h"

enum { WORD = 8, WORDS = 1 << 14, ACCESSES = 7, MOST_FREED = 128, MOST_ACCESSES = 100000000 };

struct access {
    uint32_t time, caller;
    uint8_t thread, bytes, kind;
};

struct word {
    uintptr_t number;
    struct location *locations;
    uint32_t generation, count;
    struct access accesses[ACCESSES];
};

static struct word words[WORDS];
static uint32_t generation;
static int used_words, access_count, freed_count;
static struct {
    uintptr_t begin, size;
} freed[MOST_FREED];

void shadow_reset(void)
{
    generation++;
    used_words = access_count = freed_count = 0;
}

static bool is_freed(uintptr_t address)
{
    for (int i = 0; i < freed_count; i++)
        if (address - freed[i].begin < freed[i].size)
            return true;
    return false;
}

void shadow_forbid(const void *memory, size_t size)
{
    EXPECT(freed_count < MOST_FREED && !is_freed((uintptr_t)memory));
    freed[freed_count].begin = (uintptr_t)memory;
    freed[freed_count++].size = size;
}

static struct word *find_word(uintptr_t number)
{
    for (size_t at = (number + (number >> 9) * 1031) % WORDS;; at = (at + 1) % WORDS) {
        struct word *word = &words[at];
        if (word->generation != generation) {
            EXPECT(++used_words < WORDS);
            word->generation = generation;
            word->number = number;
            word->locations = NULL;
            word->count = 0;
        }
        if (word->number == number)
            return word;
    }
}

static const char *name_of(const struct access *access)
{
    static const char *const names[] = {"atomic read", "atomic write", "read", "write"};
    return names[access->kind];
}

struct location **shadow_access(uintptr_t address, size_t size, unsigned kind,
                                const struct clock *after, uint32_t caller)
{
    const struct access new = {
        .time = after->of[run.self],
        .caller = caller,
        .thread = (uint8_t)run.self,
        .bytes = (uint8_t)(((1U << size) - 1) << address % WORD),
        .kind = (uint8_t)kind,
    };
    if (is_freed(address))
        model_fail("use after free: %s at @%x", name_of(&new), caller);
    if (++access_count > MOST_ACCESSES)
        model_fail("endless: a loop at @%x", caller);

    struct word *word = find_word(address / WORD);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < word->count; i++) {
        const struct access old = word->accesses[i];
        bool ordered = old.time <= after->of[old.thread];
        if (!ordered && (old.bytes & new.bytes) &&
            (old.kind | new.kind) == (ACCESS_WRITES | ACCESS_IS_PLAIN))
            model_fail("data race: %s at @%x, and thread %d's %s at @%x", name_of(&new), caller,
                       old.thread, name_of(&old), old.caller);
        /* Whatever would race with a covered access races with the new one too. */
        bool covered = ordered && !(old.bytes & ~new.bytes) && !(old.kind & ~new.kind);
        if (!covered)
            word->accesses[kept++] = old;
    }
    word->count = kept < ACCESSES ? kept + 1 : kept;
    word->accesses[kept < ACCESSES ? kept : (uint32_t)access_count % ACCESSES] = new;
    return &word->locations;
}
