/* The encoder's loops are plain C that the compiler vectorises. */
#ifndef FLAC_SIMD_H
#define FLAC_SIMD_H

/* Compiles a function for AVX2 as well, and lets the loader choose. Both versions compute the same
 * bits. The loader chooses before ThreadSanitizer is ready, so its builds have one version. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define VECTORISED
#endif
#endif
#ifndef VECTORISED
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
#endif

/* For a loop that must be compiled anew for each constant argument and each instruction set. */
#define SPECIALISED static inline __attribute__((always_inline))

/* Samples that a loop takes at once through a buffer on the stack, which stays in the L1 cache. */
enum { CHUNK = 1024 };

#endif
