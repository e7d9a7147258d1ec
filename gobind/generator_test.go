package gobind_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"math"
	"os"
	"runtime"
	"runtime/cgo"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ncont/ncont/gobind"
	"github.com/ncont/ncont/gobind/internal/cgenerators"
	"github.com/ncont/ncont/gobind/internal/testenv"
)

func ExampleGenerator() {
	// cgenerators.Count is a C function that calls ncont_coro_yield(&count) up to a limit.
	tally := cgenerators.Tally{Limit: 100}
	counter, err := gobind.NewGenerator[int32](cgenerators.Count, unsafe.Pointer(&tally))
	if err != nil {
		log.Fatal(err)
	}
	for count := range counter.All() {
		fmt.Println(count)
		if count == 2 {
			break
		}
	}
	fmt.Println("returned", counter.Result(), counter.Err())
	// Output:
	// 1
	// 2
	// returned 2 <nil>
}

func newGenerator(t *testing.T, fn unsafe.Pointer, limit int32, opts ...gobind.GeneratorOption) (*gobind.Generator[int32], *cgenerators.Tally) {
	t.Helper()
	tally := &cgenerators.Tally{Limit: limit}
	g, err := gobind.NewGenerator[int32](fn, unsafe.Pointer(tally), opts...)
	must(t, err)
	return g, tally
}

func wantValues(t *testing.T, values iter.Seq[int32], want ...int32) {
	t.Helper()
	if got := slices.Collect(values); !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}

// upTo ends the loop at the value last.
func upTo(last int32, values iter.Seq[int32]) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		values(func(value int32) bool { return yield(value) && value != last })
	}
}

func TestEachLoopRunsTheFunctionAfresh(t *testing.T) {
	g, tally := newGenerator(t, cgenerators.Count, 3)
	for _, want := range [][]int32{{1, 2, 3}, {}, {1}} {
		tally.Limit = int32(len(want))
		wantValues(t, g.All(), want...)
		if g.Result() != uintptr(len(want)) || g.Err() != nil {
			t.Errorf("got the result %d, %v; want %d", g.Result(), g.Err(), len(want))
		}
	}
}

// departures are the ways to leave a loop at its second value.
var departures = map[string]func(iter.Seq[int32]){
	"break": func(values iter.Seq[int32]) { _ = slices.Collect(upTo(2, values)) },
	"panic": func(values iter.Seq[int32]) {
		panicOf(func() { values(func(value int32) bool { return 1/(value-2) != 0 }) })
	},
	"Goexit": func(values iter.Seq[int32]) {
		var exit sync.WaitGroup
		exit.Go(func() {
			for value := range values {
				if value == 2 {
					runtime.Goexit()
				}
			}
		})
		exit.Wait()
	},
	"stop": func(values iter.Seq[int32]) {
		next, stop := iter.Pull(values)
		next()
		next()
		stop()
	},
}

func TestLeavingALoopEndsTheFunctionOnce(t *testing.T) {
	for name, leave := range departures {
		polite, politeTally := newGenerator(t, cgenerators.Count, 9)
		deaf, deafTally := newGenerator(t, cgenerators.CountDeafly, 0)
		leave(polite.All())
		leave(deaf.All())
		if politeTally.Yields != 2 || politeTally.Endings != 1 || polite.Result() != 2 || polite.Err() != nil {
			t.Errorf("%s: got %+v, %d, %v", name, *politeTally, polite.Result(), polite.Err())
		}
		if deafTally.Yields != 3 || deafTally.Endings != 1 || deaf.Result() != 0 || deaf.Err() != nil {
			t.Errorf("%s, unheeded: got %+v, %d, %v", name, *deafTally, deaf.Result(), deaf.Err())
		}
		wantValues(t, upTo(3, polite.All()), 1, 2, 3)
	}
}

func TestGeneratorSurvivesChangesOfThread(t *testing.T) {
	const wanted = 20
	var loops sync.WaitGroup
	for range 4 {
		g, _ := newGenerator(t, cgenerators.CountMoves, 0)
		loops.Go(func() {
			turns := 0
			for moves := range g.All() {
				if turns++; moves < 0 || turns > 1000*wanted {
					t.Errorf("%d moves in %d turns", moves, turns)
					break
				}
				if moves == wanted {
					break
				}
				endThisThread()
			}
		})
	}
	loops.Wait()
}

// endThisThread hands the caller's thread to a goroutine that exits locked to it, unless the
// scheduler picks another.
func endThisThread() {
	locked := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		close(locked)
	}()
	<-locked
}

func TestGeneratorCallsGoThatCollectsAndLoops(t *testing.T) {
	inner, tally := newGenerator(t, cgenerators.Count, 2)
	handle := cgo.NewHandle(func() {
		runtime.GC()
		wantValues(t, inner.All(), 1, 2)
	})
	defer handle.Delete()
	outer, err := gobind.NewGenerator[int32](cgenerators.CallBack, unsafe.Pointer(&handle))
	must(t, err)
	wantValues(t, upTo(3, outer.All()), 1, 2, 3)
	must(t, gobind.CallInStack(openStack(t, mebibyte), func() { wantValues(t, upTo(2, outer.All()), 1, 2) }))
	if tally.Endings != 5 {
		t.Errorf("%d calls; want 5", tally.Endings)
	}
}

func TestGoBodyChoosesInsideALoop(t *testing.T) {
	found, err := collect(gobind.Solutions(context.Background(), 2, func(a *gobind.Amb, emit func(int)) {
		g, _ := newGenerator(t, cgenerators.Count, 3)
		total := 0
		for value := range g.All() {
			total += int(value) * a.Choose(2)
		}
		emit(total)
	}, gobind.Ordered()))
	if want := []int{0, 3, 2, 5, 1, 4, 3, 6}; err != nil || !slices.Equal(found, want) {
		t.Errorf("got %v, %v; want %v", found, err, want)
	}
}

func TestMisuseOfAGeneratorIsNamed(t *testing.T) {
	_, err := gobind.NewGenerator[int32](nil, nil)
	wantError(t, err, gobind.ErrInvalid, "the function is nil")
	_, err = gobind.NewGenerator[int32](cgenerators.Count, nil, nil)
	wantError(t, err, gobind.ErrInvalid, "an option is nil")
	for _, size := range []int{-1, 0} {
		_, err = gobind.NewGenerator[int32](cgenerators.Count, nil, gobind.GeneratorStackSize(size))
		wantError(t, err, gobind.ErrInvalid, fmt.Sprint(size, " bytes"))
	}

	var unmade gobind.Generator[int32]
	wantValues(t, unmade.All())
	wantError(t, unmade.Err(), gobind.ErrInvalid, "not from NewGenerator")

	g, _ := newGenerator(t, cgenerators.YieldNull, 2)
	wantValues(t, g.All(), 1, 2)
	wantError(t, g.Err(), gobind.ErrInvalid, "yielded null")
	if g.Result() != 7 {
		t.Error("it was not told to stop")
	}

	g, _ = newGenerator(t, cgenerators.Count, 2)
	for range g.All() {
		err, _ = panicOf(func() { wantValues(t, g.All()) }).(error)
		wantError(t, err, gobind.ErrState, "another loop")
	}
	if g.Result() != 2 {
		t.Errorf("the outer loop returned %d", g.Result())
	}
}

func TestGeneratorHasTheStackThatWasAskedFor(t *testing.T) {
	const variable = "NCONT_OVERFLOW_A_GENERATOR"
	depth := int32(2000)
	if os.Getenv(variable) != "" {
		depth = math.MaxInt32
	}
	g, _ := newGenerator(t, cgenerators.Descend, 0, gobind.GeneratorStackSize(4*mebibyte))
	if got := len(slices.Collect(upTo(depth, g.All()))); got != int(depth) {
		t.Fatalf("%d levels; want %d", got, depth)
	}
	output, err := testenv.Self(t, []string{variable + "=1"}, "-test.run=^"+t.Name()+"$").CombinedOutput()
	if want := `the stack "gobind.Generator" of 4194304 bytes is full`; err == nil || !strings.Contains(string(output), want) {
		t.Errorf("got %v and\n%s\nwant a failure that says %q", err, output, want)
	}
}
