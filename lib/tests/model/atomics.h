/* What atomic.h includes in place of the real atomics and fences. */
#ifndef WEFT_MODEL_ATOMICS_H
#define WEFT_MODEL_ATOMICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The compiler's instrumentation is on, but no sanitizer is behind it; see plain.c. */
#undef WEFT_TSAN

#define MODEL_QUOTE(line) #line
#define MODEL_SITE(line, text) __FILE__ ":" MODEL_QUOTE(line) " " text
#define MODEL_HERE(text) MODEL_SITE(__LINE__, text)

enum model_update { MODEL_EXCHANGE, MODEL_ADD, MODEL_OR, MODEL_AND };
enum model_fence { MODEL_FULL, MODEL_AFTER_UPDATE, MODEL_LIGHT, MODEL_HEAVY };

uint64_t model_load(const void *p, size_t size, bool acquire, const char *site);
void model_store(void *p, size_t size, uint64_t value, bool release, const char *site);
uint64_t model_update(void *p, size_t size, enum model_update how, uint64_t operand,
                      const char *site);
bool model_swap(void *p, size_t size, uint64_t expected, uint64_t value, const char *site);
void model_fence(enum model_fence kind, const char *site);
void model_pause(void);

/* The number of the fault that is switched on in a mutated copy of the library. */
extern int model_fault;

#define MODEL_OBJECT(p) (p), sizeof(__typeof__(*(p)))
#define MODEL_VALUE(p, bits) ((__typeof__(*(p)))(bits))
#define MODEL_LOAD(p, acquire, text)                                                               \
    MODEL_VALUE(p, model_load(MODEL_OBJECT(p), acquire, MODEL_HERE(text)))
#define MODEL_STORE(p, value, release, text)                                                       \
    model_store(MODEL_OBJECT(p), (uint64_t)MODEL_VALUE(p, value), release, MODEL_HERE(text))
#define MODEL_UPDATE(p, how, value, text)                                                          \
    __extension__({                                                                                \
        MODEL_VALUE(p, model_update(MODEL_OBJECT(p), how, (uint64_t)(value), MODEL_HERE(text)));   \
    })

#define load_relaxed(p) MODEL_LOAD(p, false, "load " #p)
#define load_acquire(p) MODEL_LOAD(p, true, "acquire " #p)
#define store_relaxed(p, value) MODEL_STORE(p, value, false, "store " #p)
#define store_release(p, value) MODEL_STORE(p, value, true, "release " #p)
#define exchange(p, value) MODEL_UPDATE(p, MODEL_EXCHANGE, value, "exchange " #p)
#define fetch_add(p, value) MODEL_UPDATE(p, MODEL_ADD, value, "add " #p)
#define fetch_or(p, value) MODEL_UPDATE(p, MODEL_OR, value, "or " #p)
#define fetch_and(p, value) MODEL_UPDATE(p, MODEL_AND, value, "and " #p)
#define compare_and_swap(p, expected, value)                                                       \
    model_swap(MODEL_OBJECT(p), (uint64_t)(expected), (uint64_t)(value), MODEL_HERE("swap " #p))

#define fence_full() model_fence(MODEL_FULL, MODEL_HERE("full fence"))
#define fence_after_update() model_fence(MODEL_AFTER_UPDATE, MODEL_HERE("fence after update"))
#define fence_light() model_fence(MODEL_LIGHT, MODEL_HERE("light fence"))
#define cpu_relax() model_pause()

#endif
