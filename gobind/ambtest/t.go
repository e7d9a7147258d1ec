package ambtest

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/ncont/ncont/gobind"
)

// A T is the [testing.TB] of one combination, and makes its choices. Only the goroutine of the body
// may choose or skip.
//
// Cleanups run at the end of the combination, skipping drops it alone, and its log is shown only if
// it fails. TempDir, Setenv, Chdir and Context belong to the whole test.
type T struct {
	testing.TB
	exploration *exploration
	amb         *gobind.Amb
	probe       *probe
	choices     int
	path        string

	mutex    sync.Mutex
	failed   bool
	logs     []string
	cleanups []func()
}

// Cleanup registers f to be called when this combination ends, the last one first.
func (t *T) Cleanup(f func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.cleanups = append(t.cleanups, f)
}

func (t *T) cleanUp() {
	t.mutex.Lock()
	last := len(t.cleanups) - 1
	if last < 0 {
		t.mutex.Unlock()
		return
	}
	f := t.cleanups[last]
	t.cleanups = t.cleanups[:last]
	t.mutex.Unlock()
	defer t.cleanUp() // even if f fails the test
	f()
}

// Log keeps its text, to be shown if this combination fails.
func (t *T) Log(args ...any) {
	t.Helper()
	t.log(strings.TrimSuffix(fmt.Sprintln(args...), "\n"))
}

// Logf keeps its text, to be shown if this combination fails.
func (t *T) Logf(format string, args ...any) {
	t.Helper()
	t.log(fmt.Sprintf(format, args...))
}

func (t *T) log(text string) {
	t.Helper()
	if t.exploration.replaying {
		t.TB.Logf("%s", text)
		return
	}
	_, file, line, _ := runtime.Caller(2)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.logs = append(t.logs, fmt.Sprintf("%s:%d: %s", filepath.Base(file), line, text))
}

// Failed reports whether this combination has failed.
func (t *T) Failed() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	// The body may have used the test's own t.
	return t.failed || !t.exploration.failedBefore && t.TB.Failed()
}

// Fail marks this combination, and the test, as failed.
func (t *T) Fail() {
	t.mutex.Lock()
	t.failed = true
	t.mutex.Unlock()
	t.TB.Fail()
}

// FailNow is Fail, and ends the test.
func (t *T) FailNow() {
	t.Fail()
	t.TB.FailNow()
}

// Error is Fail, with a message.
func (t *T) Error(args ...any) {
	t.Helper()
	t.TB.Error(args...)
	t.Fail()
}

// Errorf is Fail, with a message.
func (t *T) Errorf(format string, args ...any) {
	t.Helper()
	t.TB.Errorf(format, args...)
	t.Fail()
}

// Fatal is FailNow, with a message.
func (t *T) Fatal(args ...any) {
	t.Helper()
	t.Error(args...)
	t.FailNow()
}

// Fatalf is FailNow, with a message.
func (t *T) Fatalf(format string, args ...any) {
	t.Helper()
	t.Errorf(format, args...)
	t.FailNow()
}

// SkipNow drops this combination, and goes on with the next.
func (t *T) SkipNow() {
	t.exploration.skipped++
	t.amb.Fail()
}

// Skip is SkipNow, with a line for the log.
func (t *T) Skip(args ...any) {
	t.Helper()
	t.Log(args...)
	t.SkipNow()
}

// Skipf is SkipNow, with a line for the log.
func (t *T) Skipf(format string, args ...any) {
	t.Helper()
	t.Logf(format, args...)
	t.SkipNow()
}
