// Package cbodies holds C bodies for the tests of gobind, whose own files cannot use cgo.
package cbodies

/*
#cgo CFLAGS: -I${SRCDIR}/../../../native/include
#include <ncont/ncont.h>

// arg points to the size. Emits the column of each row, and sums the solutions.
void cbodies_queens(void *arg) {
    int32_t n = *(const int32_t *)arg;
    unsigned char rows[32];
    uint64_t board = (UINT64_C(1) << n) - 1, columns = 0, left = 0, right = 0;
    for (int32_t row = 0; row < n; row++) {
        rows[row] = (unsigned char)ncont_choose_bit(board & ~(columns | left | right));
        uint64_t queen = UINT64_C(1) << rows[row];
        columns |= queen;
        left = (left | queen) << 1;
        right = (right | queen) >> 1;
    }
    ncont_emit(rows, (size_t)n);
    ncont_sum(0, 1);
    ncont_offer(-rows[0], rows, (size_t)n);
}

// Has more branches than can ever be tried.
void cbodies_vast(void *arg) {
    (void)arg;
    ncont_choose(SIZE_MAX);
    ncont_choose(SIZE_MAX);
}

void cbodies_endless(void *arg) {
    (void)arg;
    for (;;)
        ncont_choose(2);
}
*/
import "C"

import (
	"unsafe"

	_ "github.com/ncont/ncont/gobind" // has the functions that the bodies call
)

// The bodies, as described in C.
var (
	Queens  = unsafe.Pointer(C.cbodies_queens)
	Vast    = unsafe.Pointer(C.cbodies_vast)
	Endless = unsafe.Pointer(C.cbodies_endless)
)
