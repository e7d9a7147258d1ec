// Command parser runs a recursive C parser on lists nested a million deep.
//
//	parser                 on a stack of 256 MiB
//	parser -mebibytes 1    on one that is too small, which is an error and no crash
//	parser -mebibytes 0    with plain cgo, which crashes
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/ncont/ncont/gobind"
)

func parseOnStack(text string, size int) (summary string, parseErr error) {
	stack, err := gobind.NewStack(size, gobind.StackName("parser"), gobind.RecoverOverflow())
	if err != nil {
		return "", err
	}
	defer func() { _ = stack.Close() }()
	if err := gobind.CallInStack(stack, func() { summary, parseErr = parse(text) }); err != nil {
		return "", err
	}
	return summary, parseErr
}

func nested(depth uint) string {
	return strings.Repeat("[", int(depth)) + "1" + strings.Repeat("]", int(depth))
}

func main() {
	depth := flag.Uint("depth", 1_000_000, "how deeply the input is nested")
	mebibytes := flag.Int("mebibytes", 256, "the size of the stack, or 0 for plain cgo")
	flag.Parse()
	log.SetFlags(0)
	run := parse
	if *mebibytes != 0 {
		run = func(text string) (string, error) { return parseOnStack(text, *mebibytes<<20) }
	}
	summary, err := run(nested(*depth))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary)
}
