// Queens counts the ways to place n queens, on all cores: queens 12
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/ncont/ncont/gobind"
)

func queens(a *gobind.Amb, n int) {
	var columns, left, right uint64
	for range n {
		attacked := columns | left | right
		column, ok := a.ChooseIf(n, func(column int) bool { return attacked>>column&1 == 0 })
		if !ok {
			return
		}
		queen := uint64(1) << column
		columns, left, right = columns|queen, (left|queen)<<1, (right|queen)>>1
	}
	a.Sum(0, 1)
}

func count(n int) (string, error) {
	stats, err := gobind.RunAmb(context.Background(), gobind.UseNumOfProcessors, func(a *gobind.Amb) { queens(a, n) })
	if err != nil {
		return "", err
	}
	solutions, err := stats.Sum(0)
	return fmt.Sprintf("%d solutions, %d nodes", solutions, stats.Nodes), err
}

func main() {
	n := 8
	if len(os.Args) > 1 {
		n, _ = strconv.Atoi(os.Args[1]) // what is no number gives one out of range
	}
	if len(os.Args) > 2 || n < 1 || n > 32 {
		fmt.Fprintln(os.Stderr, "usage: queens [size from 1 to 32]")
		os.Exit(2)
	}
	report, err := count(n)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report)
}
