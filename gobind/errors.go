package gobind

// #include "frontier.h"
import "C"

import (
	"errors"
	"fmt"
)

// The kinds of error, for [errors.Is]. The error that a call returns also names the cause.
var (
	// ErrStopped ends a run that reached [MaxSolutions], [MaxChoices] or [MaxTime] before the
	// search was exhausted.
	ErrStopped = errors.New("ncont: stopped before the end")
	// ErrCut ends the sequence of [Solutions] if [MaxDepth] cut a branch. Other calls count such
	// branches in [Stats].
	ErrCut = errors.New("ncont: the depth limit cut the search")
	// ErrAfterEach ends a search whose body chose, emitted or reduced after an [Amb.Each] loop.
	ErrAfterEach = errors.New("ncont: the body went on after an Each loop")
	// ErrNoOffer is what [Search.Best] returns before any body has called [Offer].
	ErrNoOffer = errors.New("ncont: no solution has been offered")

	ErrInvalid       = errors.New("ncont: invalid argument")
	ErrNoMemory      = errors.New("ncont: out of memory")
	ErrState         = errors.New("ncont: not allowed in this state")
	ErrUnsupported   = errors.New("ncont: not supported")
	ErrLimit         = errors.New("ncont: limit exceeded")
	ErrStackOverflow = errors.New("ncont: stack overflow")
	ErrDiverged      = errors.New("ncont: the body left its path")
	ErrThread        = errors.New("ncont: cannot start a thread")
	ErrIO            = errors.New("ncont: cannot read or write a file")
	ErrFormat        = errors.New("ncont: not a usable checkpoint")
)

var errorKinds = map[C.ncont_status]error{
	C.NCONT_EINVAL:    ErrInvalid,
	C.NCONT_ENOMEM:    ErrNoMemory,
	C.NCONT_ESTATE:    ErrState,
	C.NCONT_ENOTSUP:   ErrUnsupported,
	C.NCONT_ELIMIT:    ErrLimit,
	C.NCONT_EOVERFLOW: ErrStackOverflow,
	C.NCONT_EDIVERGED: ErrDiverged,
	C.NCONT_ETHREAD:   ErrThread,
	C.NCONT_EIO:       ErrIO,
	C.NCONT_EFORMAT:   ErrFormat,
}

// A causedError prints only its cause, which says more than its kind.
type causedError struct {
	kind  error
	cause string
}

func (e *causedError) Error() string { return "ncont: " + e.cause }
func (e *causedError) Unwrap() error { return e.kind }

func errorf(kind error, format string, args ...any) *causedError {
	return &causedError{kind, fmt.Sprintf(format, args...)}
}

func verdictError(verdict C.struct_verdict) error {
	switch verdict.status {
	case C.NCONT_OK:
		return nil
	case C.NCONT_STOPPED:
		return ErrStopped
	}
	cause := verdict.cause
	return &causedError{errorKinds[verdict.status], C.GoString(&cause[0])}
}

// statusOf gives NCONT_ESTATE for the kinds that C lacks.
func statusOf(kind error) C.ncont_status {
	for status, known := range errorKinds {
		if errors.Is(kind, known) {
			return status
		}
	}
	return C.NCONT_ESTATE
}

// A PanicError is what a run panics with, on its caller's goroutine, after a body has panicked and
// every worker has stopped.
type PanicError struct {
	Value any    // what the body panicked with
	Path  string // the choices that led there, for [OnlyPath]
	Stack []byte // the body's, at the panic
}

func (p *PanicError) Error() string {
	return fmt.Sprintf("ncont: the body panicked on path %s: %v\n\n%s", p.Path, p.Value, p.Stack)
}

// Unwrap returns the value, if that is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}
