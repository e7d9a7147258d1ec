package main

// #include <stdlib.h>
// #include "nested.h"
import "C"

import (
	"fmt"
	"unsafe"
)

// parse is an ordinary cgo wrapper, as another package would have. It needs no change for CallInStack.
func parse(text string) (string, error) {
	parser := C.struct_parser{text: C.CString(text)}
	defer C.free(unsafe.Pointer(parser.text))
	defer C.free_nodes(&parser)
	C.parse(&parser)
	if parser.error != nil {
		return "", fmt.Errorf("byte %d: expected %s", parser.position, C.GoString(parser.error))
	}
	return fmt.Sprintf("%d nodes, %d deep", parser.node_count, parser.depth), nil
}
