// Package cgenerators holds the C code for the tests of gobind's generators.
package cgenerators

// #cgo CFLAGS: -I${SRCDIR}/../../../native/include
// #include "cgenerators.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"

	_ "github.com/ncont/ncont/gobind" // has the functions that the C code calls
)

// A Tally is a struct tally.
type Tally struct{ Limit, Yields, Endings int32 }

// The C functions, as described in cgenerators.h.
var (
	Count       = unsafe.Pointer(C.cgenerators_count)
	CountDeafly = unsafe.Pointer(C.cgenerators_count_deafly)
	YieldNull   = unsafe.Pointer(C.cgenerators_yield_null)
	CountMoves  = unsafe.Pointer(C.cgenerators_count_moves)
	Descend     = unsafe.Pointer(C.cgenerators_descend)
	CallBack    = unsafe.Pointer(C.cgenerators_call_back)
)

//export cgeneratorsCall
func cgeneratorsCall(handle C.uintptr_t) {
	cgo.Handle(handle).Value().(func())()
}
