//go:build amd64 || arm64

package traceback

// #cgo LDFLAGS: -lbacktrace
// #include "traceback.h"
import "C"

import (
	"runtime"
	"unsafe"
)

func init() {
	C.ncont_traceback_init()
	runtime.SetCgoTraceback(0, unsafe.Pointer(C.ncont_traceback_gather), nil, unsafe.Pointer(C.ncont_traceback_symbolize))
}
