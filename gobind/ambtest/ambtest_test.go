package ambtest_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ncont/ncont/gobind/ambtest"
	"github.com/ncont/ncont/gobind/internal/testenv"
)

// A recorder stands in for a test that is meant to fail.
type recorder struct {
	testing.TB
	output          strings.Builder
	failed, skipped bool
}

func (r *recorder) Logf(format string, args ...any)   { fmt.Fprintf(&r.output, format+"\n", args...) }
func (r *recorder) Fail()                             { r.failed = true }
func (r *recorder) Failed() bool                      { return r.failed }
func (r *recorder) FailNow()                          { r.Fail(); runtime.Goexit() }
func (r *recorder) Errorf(format string, args ...any) { r.Logf(format, args...); r.Fail() }
func (r *recorder) Error(args ...any)                 { r.Errorf("%s", fmt.Sprint(args...)) }
func (r *recorder) Fatalf(format string, args ...any) { r.Logf(format, args...); r.FailNow() }
func (r *recorder) Fatal(args ...any)                 { r.Fatalf("%s", fmt.Sprint(args...)) }
func (r *recorder) Skip(...any)                       { r.skipped = true; runtime.Goexit() }

func (r *recorder) run(body func(*ambtest.T)) *recorder {
	done := make(chan struct{})
	go func() {
		defer close(done)
		ambtest.Run(r, body)
	}()
	<-done
	return r
}

func (r *recorder) wantFailure(texts ...string) {
	r.Helper()
	for _, text := range texts {
		if !r.failed || !strings.Contains(r.output.String(), text) {
			r.TB.Errorf("want a failure that says %q; got %v and:\n%s", text, r.failed, &r.output)
		}
	}
}

func TestHelpersGiveEveryCombinationOnce(t *testing.T) {
	for want, choose := range map[string]func(*ambtest.T) any{
		"false true": func(t *ambtest.T) any { return t.Bool() },
		"-1 0 1":     func(t *ambtest.T) any { return t.Range(-1, 1) },
		"x y":        func(t *ambtest.T) any { return ambtest.OneOf(t, "x", "y") },
		"[1 2 3] [1 3 2] [2 1 3] [2 3 1] [3 1 2] [3 2 1]": func(t *ambtest.T) any { return ambtest.Permutation(t, 1, 2, 3) },
		"[] [2] [1] [1 2]": func(t *ambtest.T) any { return ambtest.Subset(t, 1, 2) },
		"[1 2 8 9] [1 8 2 9] [1 8 9 2] [8 1 2 9] [8 1 9 2] [8 9 1 2]": func(t *ambtest.T) any {
			return ambtest.Interleaving(t, []int{1, 2}, nil, []int{8, 9})
		},
		"[] [] []": func(t *ambtest.T) any {
			return fmt.Sprint(ambtest.Permutation[int](t), ambtest.Subset[int](t), ambtest.Interleaving[int](t))
		},
	} {
		var got []string
		ambtest.Run(t, func(t *ambtest.T) { got = append(got, fmt.Sprint(choose(t))) })
		if strings.Join(got, " ") != want {
			t.Errorf("got %v; want %s", got, want)
		}
	}
}

func TestTheFirstFailureEndsTheTestWithItsPath(t *testing.T) {
	for want, fail := range map[string]func(*ambtest.T){
		"by Errorf":        func(t *ambtest.T) { t.Errorf("by %s", "Errorf") },
		"by Fatal":         func(t *ambtest.T) { t.Fatal("by Fatal") },
		"panic: by panic":  func(*ambtest.T) { panic("by panic") },
		"by the outer t":   func(t *ambtest.T) { t.TB.Error("by the outer t") },
		"by a cleanup":     func(t *ambtest.T) { t.Cleanup(func() { t.Fatalf("by a cleanup") }) },
		"before a skip":    func(t *ambtest.T) { t.Error("before a skip"); t.Skip() },
		"too many values ": func(t *ambtest.T) { t.Range(math.MinInt, math.MaxInt) },
	} {
		runs := 0
		r := (&recorder{TB: t}).run(func(t *ambtest.T) {
			runs++
			x, y := t.Choose(3), t.Choose(3)
			t.Log("at", x, y)
			if x == 1 && y == 2 {
				fail(t)
			}
		})
		r.wantFailure(want, "failed on path 1.2.", "ambtest_test.go:", "at 1 2", "-ambtest.replay="+t.Name()+":1.2")
		if runs != 6 || strings.Contains(r.output.String(), "at 0") {
			t.Errorf("%s: %d runs, and:\n%s", want, runs, &r.output)
		}
	}
}

func TestAFailureIsFoundInATestThatHasFailedAlready(t *testing.T) {
	(&recorder{TB: t, failed: true}).run(func(t *ambtest.T) {
		if t.Choose(3) == 2 {
			t.Fail()
		}
	}).wantFailure("failed on path 2.")
}

func TestABodyThatIsNotDeterministicFails(t *testing.T) {
	set := map[string]int{"a": 1, "b": 2}
	keys := func() []string { return slices.Collect(maps.Keys(set)) }
	runs := 0
	for _, body := range []func(*ambtest.T){
		func(t *ambtest.T) { ambtest.OneOf(t, keys()...) },
		func(t *ambtest.T) { ambtest.Permutation(t, keys()...) },
		func(t *ambtest.T) { ambtest.Subset(t, keys()...) },
		func(t *ambtest.T) { ambtest.Interleaving(t, keys(), []string{"c"}) },
		func(t *ambtest.T) {
			if ambtest.OneOf(t, 1, 2) == 2 {
				ambtest.OneOf(t, keys()...)
			}
		},
		func(t *ambtest.T) { runs++; t.Choose(1 + runs) },
	} {
		(&recorder{TB: t}).run(body).wantFailure("not deterministic")
	}
}

func TestCleanupsAndSkipsBelongToOneCombination(t *testing.T) {
	var events []string
	ambtest.Run(t, func(t *ambtest.T) {
		t.Cleanup(func() { events = append(events, "last") })
		t.Cleanup(func() { events = append(events, "first") })
		if !t.Bool() {
			t.Skipf("not %v", false)
		}
		events = append(events, "end")
	})
	if got := strings.Join(events, " "); got != "first last end first last" {
		t.Error(got)
	}
}

func TestNothingRunIsNoPass(t *testing.T) {
	(&recorder{TB: t}).run(func(t *ambtest.T) { t.Range(2, 1) }).wantFailure("no combination")
	if r := (&recorder{TB: t}).run(func(t *ambtest.T) { t.SkipNow() }); !r.skipped || r.failed {
		t.Errorf("skipped is %v, and failed is %v", r.skipped, r.failed)
	}
}

func TestABadReplayFlagIsNamed(t *testing.T) {
	defer func() { _ = flag.Set("ambtest.replay", "") }()
	for value, want := range map[string]string{"1.0": "looks like", t.Name() + ":5": "does not fit", t.Name() + ":x": "not like"} {
		if err := flag.Set("ambtest.replay", value); err != nil {
			t.Fatal(err)
		}
		(&recorder{TB: t}).run(func(t *ambtest.T) { t.Bool() }).wantFailure(want)
	}
}

func TestThePrintedCommandReplaysTheFailure(t *testing.T) {
	testenv.NeedGoTool(t)
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	first, _ := exec.Command("go", "test", "-tags=planted", "-run=TestPlanted").CombinedOutput()
	_, command, _ := strings.Cut(string(first), "To run it alone:\n")
	command, _, _ = strings.Cut(command, "\n")
	again, err := exec.Command("sh", "-c", command).CombinedOutput()
	if err == nil || strings.Count(string(again), "visited") != 1 || !strings.Contains(string(again), "planted_test.go:20: planted at 2") {
		t.Errorf("the test printed\n%s\nand its command gave %v and\n%s", first, err, again)
	}
}
