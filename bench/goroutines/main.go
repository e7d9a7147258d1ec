// Command goroutines is the peer of bench/c/sched.c. It runs one case, named by its argument, on two
// threads: once to warm up, and once timed. It prints the seconds and the case's answer.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"sync"
	"time"
)

// These match bench/c/sched.c.
const (
	operations = 1_000_000
	batch      = 1000
	yielders   = 100
)

func spawnInBatches(size int) (sum int) {
	results := make([]int, size)
	var group sync.WaitGroup
	for first := 0; first < operations; first += size {
		group.Add(size)
		for i := range size {
			go echo(first+i, &results[i], &group)
		}
		group.Wait()
		for _, result := range results {
			sum += result & 1
		}
	}
	return sum
}

func echo(value int, result *int, group *sync.WaitGroup) {
	*result = value
	group.Done()
}

func yield() int {
	var group sync.WaitGroup
	for range yielders {
		group.Add(1)
		go func() {
			defer group.Done()
			for range operations / yielders {
				runtime.Gosched()
			}
		}()
	}
	group.Wait()
	return operations
}

func roundTrips() (value int) {
	there, back := make(chan int), make(chan int)
	go func() {
		for value := range there {
			back <- value + 1
		}
	}()
	for range operations {
		there <- value
		value = <-back
	}
	close(there)
	return value
}

func main() {
	cases := map[string]func() int{
		"spawn":   func() int { return spawnInBatches(1) },
		"batch":   func() int { return spawnInBatches(batch) },
		"yield":   yield,
		"channel": roundTrips,
	}
	if len(os.Args) != 2 || cases[os.Args[1]] == nil {
		log.Fatal("usage: goroutines spawn|batch|yield|channel")
	}
	runtime.GOMAXPROCS(2)
	run := cases[os.Args[1]]
	run()
	start := time.Now()
	answer := run()
	fmt.Println(time.Since(start).Seconds(), answer)
}
