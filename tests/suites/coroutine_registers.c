/* What the ABI promises across a call holds across each kind of switch. */
#include "../probe/probe.h"
#include "coroutines.h"

#define FUNCTION(name) ((void (*)(void))(name))

static uintptr_t call_with_patterns(uint64_t seed, struct probe probe) {
    for (unsigned word = 0; word < PROBE_WORDS; word++)
        probe.registers[word] = (uintptr_t)test_mix(seed * PROBE_WORDS + word);
    uintptr_t result = probe_call(&probe);
    for (unsigned word = 0; word < PROBE_WORDS; word++)
        CHECK_EQ(probe.registers[word], (uintptr_t)test_mix(seed * PROBE_WORDS + word));
    return result;
}

static void *probed_switches(void *unused) {
    ncont_coro *partner = ncont_coro_local(ncont_coro_current());
    for (uint64_t seed = (uintptr_t)partner; seed < (uintptr_t)partner + 6; seed++) {
        call_with_patterns(seed, (struct probe){FUNCTION(ncont_coro_yield), {0}, {0}});
        struct probe transfer = {FUNCTION(ncont_coro_transfer), {(uintptr_t)partner}, {0}};
        CHECK_OK((ncont_status)call_with_patterns(~seed, transfer));
    }
    return unused;
}

TEST(preserved_registers_survive_switches_on_both_sides) {
    for (int own_modes = 0; own_modes < 2; own_modes++) {
        ncont_coro *first = test_coro(probed_switches);
        ncont_coro *second = test_coro_with(
            probed_switches, (ncont_coro_options){.local = first, .own_fp_modes = own_modes});
        ncont_coro_set_local(first, second);
        uint64_t seed = 1;
        while ((ncont_status)call_with_patterns(
                   seed, (struct probe){FUNCTION(ncont_coro_resume),
                                        {(uintptr_t)(seed % 3 ? first : second)},
                                        {0}}) == NCONT_YIELDED)
            seed++;
        CHECK(seed > 6);
        ncont_coro_destroy(first);
        ncont_coro_destroy(second);
    }
}

/* The compiler's own use of registers, which an inline switch must tell it to give up. */

static ncont_coro *other_side;

/* Runs a holder as a coroutine, and as its resumer. */
static void check_both_sides(void *(*holder)(void *)) {
    other_side = test_coro(holder);
    test_step(other_side, boxed(1000));
    holder(boxed(1));
    CHECK_EQ(ncont_coro_status(other_side), NCONT_CORO_FINISHED);
    ncont_coro_destroy(other_side);
}

#define SWITCH_SIDES(seed)                                                                         \
    ((seed) == 1 ? (void)ncont_coro_resume(other_side, NULL, NULL) : (void)ncont_coro_yield(NULL))

/* Holds four values across switches. Leaves 125 times the seed in `sum`. */
#define HOLD_VALUES(type, constraint, seed, switch_sides)                                          \
    type a = {0}, b = {0}, c = {0}, d = {0};                                                       \
    for (int i = 0; i < 5; i++) {                                                                  \
        a += (seed), b += a, c += b, d += c;                                                       \
        __asm__ volatile("" : constraint(a), constraint(b), constraint(c), constraint(d));         \
        switch_sides(seed);                                                                        \
        __asm__ volatile("" : constraint(a), constraint(b), constraint(c), constraint(d));         \
    }                                                                                              \
    type sum = a + b + c + d

static void *hold_integers(void *first) {
    uintptr_t seed = (uintptr_t)first;
    HOLD_VALUES(uintptr_t, "+r", seed, SWITCH_SIDES);
    CHECK_EQ(sum, 125 * seed);
    return NULL;
}

/* A frame that is both realigned and of variable size needs a third register. */
static void *hold_locals(void *first) {
    uintptr_t seed = (uintptr_t)first;
    _Alignas(128) volatile uintptr_t aligned = seed;
    volatile uintptr_t *variable = __builtin_alloca(seed + sizeof *variable);
    long double extended = (long double)seed;
    *variable = seed;
    for (int i = 0; i < 5; i++) {
        SWITCH_SIDES(seed);
        aligned += *variable;
        extended += (long double)aligned;
    }
    CHECK_EQ(extended, 21 * seed);
    return NULL;
}

static void *hold_in_red_zone(void *first) {
    uintptr_t seed = (uintptr_t)first;
    volatile uintptr_t canaries[14];
    for (uintptr_t i = 0; i < 14; i++)
        canaries[i] = seed + i;
    for (int i = 0; i < 5; i++)
        ncont_coro_yield(NULL);
    for (uintptr_t i = 0; i < 14; i++)
        seed += canaries[i];
    return boxed(seed);
}

TEST(locals_survive_switches) {
    check_both_sides(hold_integers);
    check_both_sides(hold_locals);
    ncont_coro *leaf = test_coro(hold_in_red_zone);
    for (int i = 0; i < 5; i++)
        CHECK_EQ(i % 2 ? ncont_coro_resume(leaf, NULL, NULL)
                       : (ncont_coro_resume)(leaf, boxed(100), NULL),
                 NCONT_YIELDED);
    CHECK_EQ(test_finish(leaf, NULL), 1500 + 91);
}

/* MinGW's gcc does not align the stack for these vectors. */
#if (defined(__x86_64__) || defined(__i386__)) && !defined(_WIN32)

/* gcc may see which registers this changes, and keep a wider caller's values in the rest. */
__attribute__((noinline)) static void yield_in_a_narrow_function(void) {
    ncont_coro_yield(NULL);
}

#define SWITCH_NARROWLY(seed) ((seed) == 1 ? SWITCH_SIDES(seed) : yield_in_a_narrow_function())

#define VECTOR_TEST(name, feature, bytes, switch_sides)                                            \
    __attribute__((target(feature))) static void *name##_holder(void *first) {                     \
        typedef uint32_t vector __attribute__((vector_size(bytes)));                               \
        uint32_t seed = (uint32_t)(uintptr_t)first;                                                \
        HOLD_VALUES(vector, "+v", seed, switch_sides);                                             \
        for (int lane = 0; lane < (bytes) / 4; lane++)                                             \
            CHECK_EQ(sum[lane], 125 * seed);                                                       \
        return NULL;                                                                               \
    }                                                                                              \
    TEST(name) {                                                                                   \
        if (__builtin_cpu_supports(feature))                                                       \
            check_both_sides(name##_holder);                                                       \
        else                                                                                       \
            test_skip("the processor lacks " feature);                                             \
    }

VECTOR_TEST(sse_values_survive_switches, "sse2", 16, SWITCH_SIDES)
VECTOR_TEST(avx2_values_survive_switches, "avx2", 32, SWITCH_SIDES)
VECTOR_TEST(avx512_values_survive_switches, "avx512f", 64, SWITCH_SIDES)
VECTOR_TEST(avx512_values_survive_switches_in_a_callee, "avx512f", 64, SWITCH_NARROWLY)

#ifdef __x86_64__
__attribute__((target("avx512bw"))) static void *hold_masks(void *first) {
    uint64_t seed = (uintptr_t)first, mask = seed * 0x10000000001U;
    for (int i = 0; i < 5; i++) {
        __asm__ volatile("" : "+k"(mask));
        SWITCH_SIDES(seed);
        __asm__ volatile("" : "+k"(mask));
    }
    CHECK_EQ(mask, seed * 0x10000000001U);
    return NULL;
}

TEST(avx512_masks_survive_switches) {
    if (__builtin_cpu_supports("avx512bw"))
        check_both_sides(hold_masks);
    else
        test_skip("the processor lacks avx512bw");
}
#endif

#endif
