// Package ambtest runs a test over every combination of its choices.
//
//	func TestSort(t *testing.T) {
//		ambtest.Run(t, func(t *ambtest.T) {
//			list := ambtest.Permutation(t, 1, 2, 3, 4)
//			Sort(list)
//			if !slices.IsSorted(list) {
//				t.Errorf("got %v", list)
//			}
//		})
//	}
//
// The first combination that fails ends the test, which prints its path and the command that replays
// it alone.
package ambtest

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ncont/ncont/gobind"
)

// Run calls body once for each combination of its choices, one after another, on the caller's
// goroutine. The same choices must lead to the same next choice, so body should make its state anew.
//
// The test fails if body is seen not to be deterministic. To find that out, Run repeats the start of
// body, up to each call that chooses among values, for about a tenth of a second at most.
func Run(t testing.TB, body func(t *T)) {
	t.Helper()
	e := &exploration{test: t, body: body, name: nameRun(t), failedBefore: t.Failed(), sites: map[uintptr]bool{}}
	defer e.report()
	var err error
	if path, ok := pathToReplay(t, e.name); ok {
		e.replaying = true
		err = e.search(context.Background(), nil, gobind.OnlyPath(path))
	} else if err = e.search(context.Background(), nil); err == nil {
		err = e.probe()
	}
	switch {
	case e.failure != nil:
		t.FailNow()
	case errors.Is(err, gobind.ErrDiverged) && !e.replaying:
		t.Fatalf("ambtest: the body is not deterministic. Does it range over a map, or keep state between runs?\n%v", err)
	case err != nil:
		t.Fatal(err)
	case e.passed == 0 && e.skipped > 0:
		t.Skip("ambtest: every combination was skipped")
	case e.passed == 0:
		t.Fatal("ambtest: no combination reached the end of the body: each met a choice among nothing")
	}
	t.Logf("ambtest: %d passed, %d skipped", e.passed, e.skipped)
}

// An exploration is one call of Run.
type exploration struct {
	test         testing.TB
	body         func(*T)
	name         string
	failedBefore bool
	replaying    bool

	passed, skipped int
	latest, failure *T

	sites  map[uintptr]bool // the calls in the body that have chosen among values
	probes []probe
}

// A probe leads to the first choice among values that was made at one place in the body.
type probe struct {
	path    string
	choices int
}

// A map of two keys changes its order in only one range of eight.
const (
	probeRepeats = 128
	probeTime    = 100 * time.Millisecond
)

func (e *exploration) probe() error {
	for _, p := range e.probes {
		ctx, cancel := context.WithTimeout(context.Background(), probeTime/time.Duration(len(e.probes)))
		err := e.search(ctx, &p, gobind.OnlyPath(p.path))
		cancel()
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return nil
}

func (e *exploration) search(ctx context.Context, p *probe, opts ...gobind.Option) error {
	e.test.Helper()
	defer func() {
		e.test.Helper()
		value := recover()
		if panicked, ok := value.(*gobind.PanicError); ok {
			e.failure = &T{path: panicked.Path, logs: e.latest.logs}
			e.test.Errorf("panic: %v\n\n%s", panicked.Value, panicked.Stack)
			e.test.FailNow()
		} else if value != nil {
			panic(value)
		}
	}()
	_, err := gobind.RunAmb(ctx, 1, func(a *gobind.Amb) {
		if e.failure != nil {
			e.test.FailNow()
		}
		t := &T{TB: e.test, exploration: e, amb: a, probe: p}
		e.latest = t
		defer func() {
			if t.Failed() {
				t.path, e.failure = a.Path(), t
			}
		}()
		defer t.cleanUp()
		e.body(t)
		e.passed++
	}, opts...)
	return err
}

// report is deferred, since a failure may leave by FailNow.
func (e *exploration) report() {
	e.test.Helper()
	if e.failure == nil {
		return
	}
	for _, line := range e.failure.logs {
		e.test.Logf("%s", line)
	}
	e.test.Logf("ambtest: failed on path %s. To run it alone:\n%s", e.failure.path, replayCommand(e.test.Name(), e.name, e.failure.path))
}
