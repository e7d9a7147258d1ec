package gobind

// #include "stack.h"
import "C"

import (
	"fmt"
	"os"
	"runtime/cgo"
	"runtime/debug"
)

func init() {
	C.ncont_go_guard_callbacks()
}

func hostOf(handle C.uintptr_t) *host {
	return cgo.Handle(handle).Value().(*host)
}

//export ncontHostStarted
func ncontHostStarted(handle, self C.uintptr_t) {
	hostOf(handle).main(self)
}

//export ncontHostServe
func ncontHostServe(handle C.uintptr_t) {
	h := hostOf(handle)
	h.started <- nil
	h.serve()
}

//export ncontHostOverflowed
func ncontHostOverflowed(handle C.uintptr_t) {
	h := hostOf(handle)
	*h.owesPanic = false
	h.overflow = h.options.overflowError()
	panic(h.overflow)
}

// ncontOnThreadStack makes a call of ncont_call_on_thread_stack. Go would unwind straight past the C
// code that is suspended on the other stack, and leave the thread believing that it is still there.
//
//export ncontOnThreadStack
func ncontOnThreadStack(fn, arg C.uintptr_t) {
	returned := false
	defer func() {
		if !returned {
			fmt.Fprintf(os.Stderr, "ncont: ncont_call_on_thread_stack: a Go callback must return, "+
				"but it panicked or called Goexit: %v\n\n%s", recover(), debug.Stack())
			os.Exit(2)
		}
	}()
	C.ncont_go_call(fn, arg)
	returned = true
}
