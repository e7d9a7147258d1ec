// Quiz solves a quiz about its own answers.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/ncont/ncont/gobind"
)

// The answers.
const (
	A = iota
	B
	C
	D
	E
)

func quiz(a *gobind.Amb, emit func(string)) {
	var answer [11]int // questions count from 1
	var used [5]int
	text := ""
	for q := 1; q <= 10; q++ {
		answer[q] = gobind.AmbChoose(a, A, B, C, D, E)
		used[answer[q]]++
		text += string(rune('A' + answer[q]))
		// 1. The first question answered B: 2, 3, 4, 5, 6
		if q <= answer[1]+2 && (answer[q] == B) != (q == answer[1]+2) {
			return
		}
		// 2. The only neighbours with equal answers: 2 and 3, 3 and 4, ...
		if q > 1 && (answer[q-1] == answer[q]) != (q == answer[2]+3) {
			return
		}
	}
	// 6. The letter used as often as A: B, C, D, E, none
	for letter := B; letter <= E; letter++ {
		if (used[letter] == used[A]) != (letter == answer[6]+1) {
			return
		}
	}
	vowels := used[A] + used[E]
	consonants := 10 - vowels
	// 3. A question with this one's answer: 1, 2, 4, 7, 6
	if answer[[]int{1, 2, 4, 7, 6}[answer[3]]] == answer[3] &&
		// 4. How many answers are A: 0, 1, 2, 3, 4
		used[A] == answer[4] &&
		// 5. A question with this one's answer: 10, 9, 8, 7, 6
		answer[10-answer[5]] == answer[5] &&
		// 7. Distance in the alphabet to the next answer: 4, 3, 2, 1, 0
		max(answer[7]-answer[8], answer[8]-answer[7]) == 4-answer[7] &&
		// 8. How many answers are vowels: 2, 3, 4, 5, 6
		vowels == answer[8]+2 &&
		// 9. The number of consonants, now 4 to 8, is a: prime, factorial, square, cube, multiple of 5
		[]bool{consonants == 5 || consonants == 7, consonants == 6, consonants == 4, consonants == 8, consonants == 5}[answer[9]] {
		// 10. This answer: A, B, C, D, E. Any is right.
		emit(text)
	}
}

func main() {
	for answers, err := range gobind.Solutions(context.Background(), gobind.UseNumOfProcessors, quiz) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(answers)
	}
}
