/* The headers' path for compilers without GNU extensions, in C. */
#include "portable.h"

typedef enum {
    ONE = 1,
    TWO = 2
} number;

static int evaluations;
static double total;

static const double *fractions(void) {
    static const double values[] = {0.5, 0.25};
    evaluations++;
    return values;
}

static void __stdcall multiply(void) {
    const size_t sizes[] = {1, 10};
    char letters[] = {3, 4};
    const number numbers[] = {ONE, TWO};
    double product = NCONT_CHOOSE_FROM(fractions(), 2);
    product *= (double)AmbChoose(sizes, 2);
    product *= NCONT_CHOOSE_FROM(letters, 2);
    letters[1] = 0;
    product *= NCONT_CHOOSE_FROM(numbers, 2);
    total += product;
}

TEST(plain_c_chooses_from_arrays_of_numbers) {
    RunAmb(1, multiply);
    CHECK(total == 0.75 * 11 * 7 * 3);
    CHECK_EQ(evaluations, 1);
}
