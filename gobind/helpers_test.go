package gobind_test

import (
	"errors"
	"iter"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ncont/ncont/gobind"
)

var workerCounts = []int{1, 2, 5}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, cause string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v; want %q that says %q", err, kind, cause)
	}
}

func collect[T any](solutions iter.Seq2[T, error]) (all []T, err error) {
	for solution, err := range solutions {
		if err != nil {
			return all, err
		}
		all = append(all, solution)
	}
	return all, nil
}

func sum(t *testing.T, stats gobind.Stats) int64 {
	t.Helper()
	total, err := stats.Sum(0)
	must(t, err)
	return total
}

func newSearch[T any](t *testing.T, workers int, body func(*gobind.Amb, func(T)), opts ...gobind.Option) *gobind.Search[T] {
	t.Helper()
	search, err := gobind.NewSearch(workers, body, opts...)
	must(t, err)
	t.Cleanup(func() { must(t, search.Close()) })
	return search
}

// vast emits without end.
func vast(a *gobind.Amb, emit func(int)) {
	a.Choose(math.MaxInt)
	emit(a.Choose(math.MaxInt))
}

// queens emits the column of each row, as a digit.
func queens(n int) func(*gobind.Amb, func(string)) {
	return func(a *gobind.Amb, emit func(string)) {
		var columns, left, right uint64
		rows := make([]byte, 0, 16)
		for range n {
			attacked := columns | left | right
			column, ok := a.ChooseIf(n, func(column int) bool { return attacked>>column&1 == 0 })
			if !ok {
				return
			}
			queen := uint64(1) << column
			columns, left, right = columns|queen, (left|queen)<<1, (right|queen)>>1
			rows = append(rows, byte('0'+column))
		}
		a.Sum(0, 1)
		emit(string(rows))
	}
}

// checkNoGoroutineLeaks fails the test if it ends with more goroutines than there are now.
func checkNoGoroutineLeaks(t *testing.T) {
	t.Helper()
	before := runtime.NumGoroutine()
	t.Cleanup(func() {
		// A goroutine that has been waited for may still be on its way out.
		for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%d goroutines, after %d", runtime.NumGoroutine(), before)
			}
		}
	})
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}
