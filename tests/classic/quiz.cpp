// A program in the classic style, for 32-bit x86: a __stdcall body, and an array of enums that is
// cast to size_t *. It fills in a quiz about its own answers, and then marks it.
#include <NativeContinuation.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

static_assert(!std::is_same<void(__stdcall *)(), void (*)()>::value, "__stdcall must be real");

enum Answer {
    A,
    B,
    C,
    D,
    E
};

static std::atomic<int> sheets, solutions, threads;

__attribute__((noinline)) static void count_this_thread() {
    static thread_local bool counted;
    threads += !counted;
    counted = true;
}

static bool is_right(const Answer *answer) { // questions count from 1
    // 1. The first question answered B: 2, 3, 4, 5, 6
    for (int q = 1; q <= answer[1] + 2; q++)
        if ((answer[q] == B) != (q == answer[1] + 2))
            return false;
    // 2. The only neighbours with equal answers: 2 and 3, 3 and 4, ...
    for (int q = 2; q <= 10; q++)
        if ((answer[q - 1] == answer[q]) != (q == answer[2] + 3))
            return false;
    int used[5] = {};
    for (int q = 1; q <= 10; q++)
        used[answer[q]]++;
    // 6. The letter used as often as A: B, C, D, E, none
    for (int letter = B; letter <= E; letter++)
        if ((used[letter] == used[A]) != (letter == answer[6] + 1))
            return false;
    const int twins[] = {1, 2, 4, 7, 6}, vowels = used[A] + used[E], consonants = 10 - vowels;
    const bool kinds[] = {consonants == 5 || consonants == 7, consonants == 6, consonants == 4,
                          consonants == 8, consonants == 5};
    return answer[twins[answer[3]]] == answer[3] &&            // 3. A question with this answer
           used[A] == answer[4] &&                             // 4. How many are A
           answer[10 - answer[5]] == answer[5] &&              // 5. A question with this answer
           std::abs(answer[7] - answer[8]) == 4 - answer[7] && // 7. The distance to the next
           vowels == answer[8] + 2 &&                          // 8. How many are vowels
           kinds[answer[9]]; // 9. The consonants are a prime, factorial, square, cube or 5
}

static void __stdcall quiz() {
    Answer letters[] = {A, B, C, D, E}, answer[11];
    for (int q = 1; q <= 10; q++) {
        answer[q] = (Answer)AmbChoose((size_t *)letters, 5);
        if (q == 5) {
            sheets++;
            count_this_thread();
        }
    }
    if (!is_right(answer))
        return;
    for (int q = 1; q <= 10; q++)
        std::putchar('A' + answer[q]);
    solutions++;
}

int main() {
    RunAmb(4, quiz);
    std::printf("\n%d solution, from %d half-filled sheets, on %s\n", solutions.load(),
                sheets.load(), threads > 1 ? "several threads" : "one thread");
}
