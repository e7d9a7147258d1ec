// A user's program with a C body.
package main

//go:generate go run github.com/ncont/ncont/gobind/cmd/ncont-headers

/*
#include <ncont/ncont.h>

void body(void *arg) {
    unsigned char value = (unsigned char)ncont_choose(3);
    ncont_emit(&value, 1);
}
*/
import "C"

import (
	"context"
	"fmt"

	"github.com/ncont/ncont/gobind"
)

func main() {
	var values []byte
	_, err := gobind.RunAmbC(context.Background(), 2, C.body, nil, gobind.Ordered(), gobind.OnSolution(func(data []byte) error {
		values = append(values, data...)
		return nil
	}))
	fmt.Println(values, err)
	_, err = gobind.RunAmbC(context.Background(), 1, C.body, nil, gobind.OnlyPath("?"))
	fmt.Println(err)
}
