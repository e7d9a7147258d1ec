package gobind

// #include "stack.h"
import "C"

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"
)

// A Stack gives C code more room than a thread has. It reserves address space, and takes memory
// only as that is used. Any goroutine may use it, one call at a time: a second call is [ErrState].
//
// An overflow ends the process, with a message that names the stack, unless it was made with
// [RecoverOverflow].
type Stack struct {
	state   atomic.Int32
	options stackOptions
	memory  *stackMemory
}

const (
	stackUnmade = iota // a Stack that did not come from NewStack
	stackIdle
	stackBusy
	stackClosed
)

// stackMemory is apart from its Stack so that a cleanup can free it. Each part is made on first use.
type stackMemory struct {
	direct *C.struct_direct_stack // for CallInStackC
	host   *host                  // for CallInStack
}

func (m *stackMemory) free() {
	if m.direct != nil {
		C.ncont_go_stack_destroy(m.direct)
	}
	if m.host != nil {
		m.host.stop()
	}
	*m = stackMemory{}
}

// A StackOption sets up a [Stack].
type StackOption func(*stackOptions)

type stackOptions struct {
	size     int
	name     string
	recovers bool
}

// RecoverOverflow makes calls return [ErrStackOverflow] instead of ending the process. The C frames
// are abandoned, with whatever memory and locks of their own they hold. Under [CallInStack] the cgo
// call then panics, so deferred calls run. Where recovery would be unsound the process still ends.
func RecoverOverflow() StackOption {
	return func(o *stackOptions) { o.recovers = true }
}

// StackName names the stack in overflow messages, in at most 63 bytes.
func StackName(name string) StackOption {
	return func(o *stackOptions) { o.name = name }
}

func readStackOptions(size int, opts []StackOption) (stackOptions, error) {
	o := stackOptions{size: size, name: "gobind.Stack"}
	for _, set := range opts {
		if set == nil {
			return o, errorf(ErrInvalid, "an option is nil")
		}
		set(&o)
	}
	if len(o.name) >= len(C.struct_stack_settings{}.name) || strings.ContainsRune(o.name, 0) {
		return o, errorf(ErrInvalid, "the stack name %q is over 63 bytes, or holds a NUL", o.name)
	}
	if size < 0 {
		return o, errorf(ErrInvalid, "a stack of %d bytes: the size is negative", size)
	}
	return o, verdictError(C.ncont_go_check_stack_size(C.size_t(size)))
}

func (o stackOptions) settings() C.struct_stack_settings {
	settings := C.struct_stack_settings{size: C.size_t(o.size), recovers: C.bool(o.recovers)}
	for i := range len(o.name) {
		settings.name[i] = C.char(o.name[i])
	}
	return settings
}

func (o stackOptions) String() string {
	return fmt.Sprintf("the stack %q of %d bytes", o.name, o.size)
}

func (o stackOptions) overflowError() error {
	return errorf(ErrStackOverflow, "%v overflowed", o)
}

// NewStack returns a stack of at least size bytes, from 1 byte to 1 TiB. Its address space is
// reserved by the first call, which is [ErrNoMemory] if there is none.
func NewStack(size int, opts ...StackOption) (*Stack, error) {
	options, err := readStackOptions(size, opts)
	if err != nil {
		return nil, err
	}
	return newStack(options), nil
}

func newStack(options stackOptions) *Stack {
	s := &Stack{options: options, memory: new(stackMemory)}
	s.state.Store(stackIdle)
	runtime.AddCleanup(s, (*stackMemory).free, s.memory)
	return s
}

func (s *Stack) claim() bool {
	return s != nil && s.state.CompareAndSwap(stackIdle, stackBusy)
}

func (s *Stack) unclaim() {
	storeRelease(&s.state, stackIdle)
}

// refusal says why a claim failed.
func (s *Stack) refusal() error {
	switch {
	case s == nil || s.state.Load() == stackUnmade:
		return errorf(ErrInvalid, "the stack is nil, or not from NewStack")
	case s.state.Load() == stackClosed:
		return errorf(ErrState, "%v is closed", s.options)
	}
	return errorf(ErrState, "%v is in use", s.options)
}

// Close frees the stack and ends its thread. It is [ErrState] during a call; a second Close does
// nothing.
func (s *Stack) Close() error {
	if s != nil && s.state.Load() == stackClosed {
		return nil
	}
	if !s.claim() {
		return s.refusal()
	}
	s.memory.free()
	s.state.Store(stackClosed)
	return nil
}

// Trim gives back the memory that earlier calls have used.
func (s *Stack) Trim() error {
	if !s.claim() {
		return s.refusal()
	}
	defer s.unclaim()
	s.trimDirect(0)
	if h := s.memory.host; h != nil && h.isReady {
		h.ask(request{fn: func() {}, keep: 0})
	}
	return nil
}

func (s *Stack) trimDirect(keep int) {
	if s.memory.direct != nil {
		C.ncont_stack_trim(s.memory.direct.stack, C.size_t(keep))
	}
}

// Peak returns the most bytes that a call has used since the last [Stack.Trim], in whole pages.
func (s *Stack) Peak() (int, error) {
	if !s.claim() {
		return 0, s.refusal()
	}
	defer s.unclaim()
	var peak C.size_t
	if s.memory.direct != nil {
		peak = C.ncont_stack_peak(s.memory.direct.stack)
	}
	if h := s.memory.host; h != nil && h.isReady {
		peak = max(peak, C.ncont_go_host_peak(h.c))
	}
	return int(peak), nil
}

// CallInStack calls fn, and gives s to every cgo call that fn makes, from any package.
//
// fn runs on another goroutine, on a thread that belongs to s, while the caller waits. A panic or a
// [runtime.Goexit] in fn happens again in the caller. Goroutines that fn starts do not get the
// stack. Go serves no such thread until every init function has returned, so a call before then is
// [ErrState].
func CallInStack(s *Stack, fn func()) error {
	return s.callGo(request{fn: fn, keep: math.MaxInt})
}

func (s *Stack) callGo(r request) error {
	if r.fn == nil {
		return errorf(ErrInvalid, "the function is nil")
	}
	if !s.claim() {
		return s.refusal()
	}
	defer s.unclaim()
	if s.memory.host == nil {
		h, err := startHost(s.options)
		if err != nil {
			return err
		}
		s.memory.host = h
	}
	if err := s.memory.host.awaitReady(); err != nil {
		return err
	}
	return s.memory.host.ask(r).repeat()
}

// CallInStackC calls the C function void fn(void *arg) on s, on the caller's own thread. The rules
// of cgo apply to arg. fn may call Go only through ncont_call_on_thread_stack.
func CallInStackC(s *Stack, fn, arg unsafe.Pointer) error {
	if fn == nil {
		return errorf(ErrInvalid, "the function is nil")
	}
	if !s.claim() {
		return s.refusal()
	}
	direct := s.memory.direct
	if direct == nil || arg != nil {
		return s.callChecked(fn, arg)
	}
	// With no pointer there is nothing to check or to defer, which saves a sixth of a cgo call.
	C.ncont_go_stack_call_with_null(C.uintptr_t(uintptr(unsafe.Pointer(direct))), C.uintptr_t(uintptr(fn)))
	status := direct.status
	s.unclaim()
	if status != C.NCONT_OK {
		return s.directError(status)
	}
	return nil
}

// callChecked finishes a call that has claimed s. cgo checks arg, and panics if it breaks the rules.
func (s *Stack) callChecked(fn, arg unsafe.Pointer) error {
	defer s.unclaim()
	if s.memory.direct == nil {
		if err := s.makeDirect(); err != nil {
			return err
		}
	}
	direct := s.memory.direct
	C.ncont_go_stack_call(C.uintptr_t(uintptr(unsafe.Pointer(direct))), C.uintptr_t(uintptr(fn)), arg)
	if direct.status != C.NCONT_OK {
		return s.directError(direct.status)
	}
	return nil
}

func (s *Stack) directError(status C.ncont_status) error {
	if status == C.NCONT_EOVERFLOW {
		return s.options.overflowError()
	}
	return errorf(ErrNoMemory, "no memory to handle an overflow on this thread")
}

func (s *Stack) makeDirect() error {
	made := C.ncont_go_stack_create(s.options.settings())
	s.memory.direct = made.direct
	return verdictError(made.verdict)
}
