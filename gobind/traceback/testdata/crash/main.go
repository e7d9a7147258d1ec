// Crashes in C, or writes a profile, in the way that its argument names.
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../../../../native/include
void crashing_call(void *), crashing_body(void *), aborting_body(void *);
void crashing_elsewhere(void *), busy_body(void *), note_thread(void);
*/
import "C"

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"unsafe"

	"github.com/ncont/ncont/gobind"
	_ "github.com/ncont/ncont/gobind/traceback"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func search(threads int, body unsafe.Pointer) {
	_, err := gobind.RunAmbC(context.Background(), threads, body, nil)
	must(err)
}

func main() {
	stack, err := gobind.NewStack(1 << 20)
	must(err)
	switch os.Args[1] {
	case "search":
		search(1, C.crashing_body)
	case "abort":
		search(1, C.aborting_body)
	case "worker":
		runtime.LockOSThread()
		C.note_thread()
		search(2, C.crashing_elsewhere)
	case "CallInStackC":
		must(gobind.CallInStackC(stack, C.crashing_call, nil))
	case "CallInStack":
		must(gobind.CallInStack(stack, func() { C.crashing_call(nil) }))
	case "profile":
		must(pprof.StartCPUProfile(os.Stdout))
		search(2, C.busy_body)
		pprof.StopCPUProfile()
	}
}
