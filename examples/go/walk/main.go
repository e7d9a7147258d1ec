// Command walk lists the first files under a folder, by a loop over the callbacks of C's nftw.
//
//	walk [-limit 20] [folder]
package main

// #cgo CFLAGS: -I${SRCDIR}/../../../native/include
// #include <stdlib.h>
// #include <string.h>
// #include "walk.h"
import "C"

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"unsafe"

	"github.com/ncont/ncont/gobind"
)

func list(out io.Writer, folder string, limit uint) error {
	runtime.LockOSThread() // nftw may keep the address of errno across a callback
	defer runtime.UnlockOSThread()
	name := unsafe.Pointer(C.CString(folder))
	defer C.free(name)

	files, err := gobind.NewGenerator[C.struct_file](C.yield_files, name)
	if err != nil {
		return err
	}
	for file := range files.All() {
		if limit == 0 {
			break
		}
		limit--
		fmt.Fprintln(out, C.GoString(file.path), file.size)
	}
	if errno := files.Result(); errno != 0 {
		return fmt.Errorf("%s: %s", folder, C.GoString(C.strerror(C.int(errno))))
	}
	return files.Err()
}

func main() {
	limit := flag.Uint("limit", 20, "the most files to list")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 1 {
		log.Fatal("usage: walk [-limit 20] [folder]")
	}
	if err := list(os.Stdout, cmp.Or(flag.Arg(0), "."), *limit); err != nil {
		log.Fatal(err)
	}
}
