// Command go measures the Go binding against plain Go, and prints one line for each case: its name,
// our time, the peer's time, their ratio, and the target. An argument selects the cases whose names
// contain it.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"strings"
	"time"
)

var rounds = flag.Int("rounds", 9, "how often each side runs, at least; the shortest time counts")

// A shared machine is slow for a second at a time, and each side must meet a quiet moment.
const minTime = 4 * time.Second

func repeat(round func()) {
	start := time.Now()
	for done := 0; done < *rounds || time.Since(start) < minTime; done++ {
		round()
	}
}

func main() {
	flag.Parse()
	measureSearch()
	measureGenerator()
	measureStacks()
}

// A contender returns an answer, on which both sides must agree.
type contender func() int64

func selected(name string) bool {
	return strings.Contains(name, flag.Arg(0))
}

func timeOnce(run contender, best *time.Duration) int64 {
	start := time.Now()
	answer := run()
	*best = min(*best, time.Since(start))
	return answer
}

// compare runs the two sides in turn, so that a busy machine slows both.
func compare(name string, ours, peer contender, target float64) {
	if !selected(name) {
		return
	}
	ourBest, peerBest := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	repeat(func() {
		if want, got := timeOnce(peer, &peerBest), timeOnce(ours, &ourBest); got != want {
			log.Fatalf("%s: got %d, not %d", name, got, want)
		}
	})
	ratio := ourBest.Seconds() / peerBest.Seconds()
	fmt.Printf("%-52s %9.3f ms %9.3f ms %6.2fx%s\n", name, ourBest.Seconds()*1e3, peerBest.Seconds()*1e3, ratio, verdict(ratio, target))
}

// report is for a figure that has no peer. It takes the lowest.
func report(name string, measure func() float64, unit string, target float64) {
	if !selected(name) {
		return
	}
	lowest := math.Inf(1)
	repeat(func() { lowest = min(lowest, measure()) })
	fmt.Printf("%-52s %9.3f %-23s%s\n", name, lowest, unit, verdict(lowest, target))
}

func verdict(value, target float64) string {
	switch {
	case target == 0:
		return ""
	case value > target:
		return fmt.Sprintf("  target %g  MISSED", target)
	}
	return fmt.Sprintf("  target %g", target)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
