/* A quiz about its own answers, solved through the classic interface. */
#include <NativeContinuation.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum {
    A,
    B,
    C,
    D,
    E
} Answer;

static atomic_int solutions;

static void require(bool holds) {
    if (!holds)
        ncont_fail();
}

static void __stdcall quiz(void) {
    static const Answer letters[] = {A, B, C, D, E};
    int answer[11], used[5] = {0}; /* questions count from 1 */
    for (int q = 1; q <= 10; q++) {
        answer[q] = (int)NCONT_CHOOSE_FROM(letters, 5);
        used[answer[q]]++;
        /* 1. The first question answered B: 2, 3, 4, 5, 6 */
        require(q > answer[1] + 2 || (answer[q] == B) == (q == answer[1] + 2));
        /* 2. The only neighbours with equal answers: 2 and 3, 3 and 4, ... */
        require(q < 2 || (answer[q - 1] == answer[q]) == (q == answer[2] + 3));
    }
    int vowels = used[A] + used[E], consonants = 10 - vowels;
    /* 3. A question with this one's answer: 1, 2, 4, 7, 6 */
    require(answer[(const int[]){1, 2, 4, 7, 6}[answer[3]]] == answer[3]);
    /* 4. How many answers are A: 0, 1, 2, 3, 4 */
    require(used[A] == answer[4]);
    /* 5. A question with this one's answer: 10, 9, 8, 7, 6 */
    require(answer[10 - answer[5]] == answer[5]);
    /* 6. The letter used as often as A: B, C, D, E, none */
    for (int letter = B; letter <= E; letter++)
        require((used[letter] == used[A]) == (letter == answer[6] + 1));
    /* 7. Distance in the alphabet to the next answer: 4, 3, 2, 1, 0 */
    require(abs(answer[7] - answer[8]) == 4 - answer[7]);
    /* 8. How many answers are vowels: 2, 3, 4, 5, 6 */
    require(vowels == answer[8] + 2);
    /* 9. The number of consonants, now 4 to 8, is a: prime, factorial, square, cube, multiple of 5
     */
    require((const bool[]){consonants == 5 || consonants == 7, consonants == 6, consonants == 4,
                           consonants == 8, consonants == 5}[answer[9]]);
    /* 10. This answer: A, B, C, D, E. Any is right. */

    char text[11] = "";
    for (int q = 1; q <= 10; q++)
        text[q - 1] = (char)('A' + answer[q]);
    puts(text);
    solutions++;
}

int main(void) {
    RunAmb(USE_NUM_OF_PROCESSORS, quiz);
    printf("%d solution%s\n", solutions, solutions == 1 ? "" : "s");
    return 0;
}
