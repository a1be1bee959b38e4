/* The kernels decide what is inlined, even at -Os: constant arguments select their code, and inner
 * loops use nearly every register. */
#ifndef SNUGFIT_INLINING_H
#define SNUGFIT_INLINING_H

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define SNUGFIT_INLINED static inline __attribute__((always_inline))
#define SNUGFIT_OUTLINED static __attribute__((noinline, unused))
#else
#define SNUGFIT_INLINED static inline
#define SNUGFIT_OUTLINED static inline
#endif

/* Hides a variable's value from the optimizer. GCC then steps it as written, instead of deriving it
 * from a loop's counter with more registers and a long preamble. */
#if defined(__arm__) && defined(__GNUC__)
#define SNUGFIT_OPAQUE(variable) __asm__("" : "+r"(variable))
#else
#define SNUGFIT_OPAQUE(variable) ((void)0)
#endif

/* Keeps the compiler, which knows little of these cores, from moving loads and stores across it,
 * or from merging them. */
#if defined(__arm__) && defined(__GNUC__)
#define SNUGFIT_BARRIER() __asm__ volatile("" ::: "memory")
#else
#define SNUGFIT_BARRIER() ((void)0)
#endif

/* Whether a condition holds that seldom does, so that the other side is laid out for speed. */
#ifdef __GNUC__
#define SNUGFIT_RARELY(condition) __builtin_expect((condition) != 0, 0)
#else
#define SNUGFIT_RARELY(condition) ((condition) != 0)
#endif

#endif
