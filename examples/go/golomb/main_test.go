package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"testing"
)

func TestKnownLengths(t *testing.T) {
	checkpoint := filepath.Join(t.TempDir(), "golomb")
	for n, want := range map[int]int{1: 0, 2: 1, 7: 25, 8: 34, 9: 44} {
		marks, err := solve(n, checkpoint, nil)
		if err != nil || len(marks) != n || marks[n-1] != want {
			t.Fatalf("%d marks: %v, %v; want length %d", n, marks, err, want)
		}
		distances := map[int]bool{}
		for i, mark := range marks {
			for _, earlier := range marks[:i] {
				distances[mark-earlier] = true
			}
		}
		if len(distances) != n*(n-1)/2 {
			t.Errorf("%v measures a distance twice", marks)
		}
	}
}

// An impatientUser presses Ctrl-C on seeing the progress bar.
type impatientUser struct{ nodesSeen int }

var bar = regexp.MustCompile(`^\r\[#* *\] +\d+%  (\d+) nodes$`)

func (u *impatientUser) Write(text []byte) (int, error) {
	match := bar.FindSubmatch(text)
	if match == nil || u.nodesSeen > 0 {
		return len(text), nil
	}
	if u.nodesSeen, _ = strconv.Atoi(string(match[1])); u.nodesSeen == 0 {
		return len(text), nil
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return 0, err
	}
	return len(text), self.Signal(os.Interrupt)
}

func TestInterruptSavesACheckpointThatIsResumed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot interrupt itself")
	}
	checkpoint := filepath.Join(t.TempDir(), "golomb")
	var first, second impatientUser
	for _, user := range []*impatientUser{&first, &second} {
		if _, err := solve(maxMarks, checkpoint, user); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	if second.nodesSeen < first.nodesSeen {
		t.Errorf("%d nodes, after %d", second.nodesSeen, first.nodesSeen)
	}
	if _, err := solve(7, checkpoint, nil); err == nil {
		t.Error("the checkpoint is gone, or was taken for that of another problem")
	}
}
