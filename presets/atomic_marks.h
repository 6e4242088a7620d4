/* Cutaway compiles this ahead of a source whose races are to be found. It puts a mark before each atomic operation,
 * which gives its address and its order. src/lenses/races/instrument/atomic_marks.h tells why, and reads the marks.
 *
 * <stdatomic.h> and <atomic> are written with the compiler's own functions, which are wrapped here. A macro is not
 * expanded within itself, so it can have the name of the function that it calls. */
#if !defined __ASSEMBLER__ && (!defined __cplusplus || __cplusplus >= 201103L)
#pragma GCC system_header

/* clang-format off */

/* This section says that the program has marks. */
__asm__(".pushsection .cutaway.atomics\n.byte 0\n.popsection");

#define __cutaway_load 0x41746f00
#define __cutaway_store 0x41746f01
#define __cutaway_modify 0x41746f02
#define __cutaway_exchange_if 0x41746f03
#define __cutaway_fence 0x41746f04

#define __cutaway_mark(kind, address, order) \
    __asm__ __volatile__("nopl %c2(%0,%1)" : : "r"(address), "r"((long)(order)), "i"(kind))

#ifdef __cplusplus
#define __cutaway_let(name, value) auto name = (value)
#else
#define __cutaway_let(name, value) __auto_type name = ((void)0, (value))
#endif

/* A call with an address and so many operands. They are worked out first, since they may use the same variable, and the
 * mark speaks of the very next access to it. The orders stay as they are written, since a compiler takes one that is not
 * a constant for the strongest. */
#define __cutaway_call0(function, kind, address, order) __extension__({ \
    __cutaway_let(__cutaway_address, address); \
    __cutaway_mark(kind, __cutaway_address, order); \
    function(__cutaway_address, order); })

#define __cutaway_call1(function, kind, address, first, order) __extension__({ \
    __cutaway_let(__cutaway_address, address); \
    __cutaway_let(__cutaway_first, first); \
    __cutaway_mark(kind, __cutaway_address, order); \
    function(__cutaway_address, __cutaway_first, order); })

#define __cutaway_call2(function, kind, address, first, second, orders, ...) __extension__({ \
    __cutaway_let(__cutaway_address, address); \
    __cutaway_let(__cutaway_first, first); \
    __cutaway_let(__cutaway_second, second); \
    __cutaway_mark(kind, __cutaway_address, orders); \
    function(__cutaway_address, __cutaway_first, __cutaway_second, __VA_ARGS__); })

#define __cutaway_update(function, address, value, order) \
    __cutaway_call1(function, __cutaway_modify, address, value, order)

#define __cutaway_compare(function, address, expected, value, success, failure, ...) \
    __cutaway_call2(function, __cutaway_exchange_if, address, expected, value, \
                    (long)(success) | (long)(failure) << 8, __VA_ARGS__)

/* In what follows, a is the address, v a value, e the expected value, r the place for a result, o the order, f the order
 * on failure, and w says whether it may fail for no reason. */
#define __atomic_load_n(a, o) __cutaway_call0(__atomic_load_n, __cutaway_load, a, o)
#define __atomic_load(a, r, o) __cutaway_call1(__atomic_load, __cutaway_load, a, r, o)
#define __atomic_store_n(a, v, o) __cutaway_call1(__atomic_store_n, __cutaway_store, a, v, o)
#define __atomic_store(a, v, o) __cutaway_call1(__atomic_store, __cutaway_store, a, v, o)
#define __atomic_clear(a, o) __cutaway_call0(__atomic_clear, __cutaway_store, a, o)
#define __atomic_test_and_set(a, o) __cutaway_call0(__atomic_test_and_set, __cutaway_modify, a, o)
#define __atomic_exchange_n(a, v, o) __cutaway_update(__atomic_exchange_n, a, v, o)
#define __atomic_exchange(a, v, r, o) __cutaway_call2(__atomic_exchange, __cutaway_modify, a, v, r, o, o)
#define __atomic_compare_exchange_n(a, e, v, w, o, f) \
    __cutaway_compare(__atomic_compare_exchange_n, a, e, v, o, f, w, o, f)
#define __atomic_compare_exchange(a, e, v, w, o, f) __cutaway_compare(__atomic_compare_exchange, a, e, v, o, f, w, o, f)
#define __atomic_fetch_add(a, v, o) __cutaway_update(__atomic_fetch_add, a, v, o)
#define __atomic_add_fetch(a, v, o) __cutaway_update(__atomic_add_fetch, a, v, o)
#define __atomic_fetch_sub(a, v, o) __cutaway_update(__atomic_fetch_sub, a, v, o)
#define __atomic_sub_fetch(a, v, o) __cutaway_update(__atomic_sub_fetch, a, v, o)
#define __atomic_fetch_and(a, v, o) __cutaway_update(__atomic_fetch_and, a, v, o)
#define __atomic_and_fetch(a, v, o) __cutaway_update(__atomic_and_fetch, a, v, o)
#define __atomic_fetch_or(a, v, o) __cutaway_update(__atomic_fetch_or, a, v, o)
#define __atomic_or_fetch(a, v, o) __cutaway_update(__atomic_or_fetch, a, v, o)
#define __atomic_fetch_xor(a, v, o) __cutaway_update(__atomic_fetch_xor, a, v, o)
#define __atomic_xor_fetch(a, v, o) __cutaway_update(__atomic_xor_fetch, a, v, o)
#define __atomic_fetch_nand(a, v, o) __cutaway_update(__atomic_fetch_nand, a, v, o)
#define __atomic_nand_fetch(a, v, o) __cutaway_update(__atomic_nand_fetch, a, v, o)
#define __atomic_thread_fence(o) __extension__({ __cutaway_mark(__cutaway_fence, 0L, o); __atomic_thread_fence(o); })

/* The older functions that are not listed are locked instructions with the strongest order, and need no mark. */
#define __sync_lock_release(a) __atomic_store_n(a, 0, __ATOMIC_RELEASE)
#define __sync_synchronize() __atomic_thread_fence(__ATOMIC_SEQ_CST)

/* clang has others for <stdatomic.h>. */
#define __c11_atomic_load(a, o) __cutaway_call0(__c11_atomic_load, __cutaway_load, a, o)
#define __c11_atomic_store(a, v, o) __cutaway_call1(__c11_atomic_store, __cutaway_store, a, v, o)
#define __c11_atomic_exchange(a, v, o) __cutaway_update(__c11_atomic_exchange, a, v, o)
#define __c11_atomic_compare_exchange_strong(a, e, v, o, f) \
    __cutaway_compare(__c11_atomic_compare_exchange_strong, a, e, v, o, f, o, f)
#define __c11_atomic_compare_exchange_weak(a, e, v, o, f) \
    __cutaway_compare(__c11_atomic_compare_exchange_weak, a, e, v, o, f, o, f)
#define __c11_atomic_fetch_add(a, v, o) __cutaway_update(__c11_atomic_fetch_add, a, v, o)
#define __c11_atomic_fetch_sub(a, v, o) __cutaway_update(__c11_atomic_fetch_sub, a, v, o)
#define __c11_atomic_fetch_and(a, v, o) __cutaway_update(__c11_atomic_fetch_and, a, v, o)
#define __c11_atomic_fetch_or(a, v, o) __cutaway_update(__c11_atomic_fetch_or, a, v, o)
#define __c11_atomic_fetch_xor(a, v, o) __cutaway_update(__c11_atomic_fetch_xor, a, v, o)
#define __c11_atomic_thread_fence(o) __atomic_thread_fence(o)

/* clang-format on */
#endif
