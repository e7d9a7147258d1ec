//go:build planted

package ambtest_test

import (
	"fmt"
	"testing"

	"github.com/ncont/ncont/gobind/ambtest"
)

// Fails in the second Run of a subtest, whose name means something to shells and to -run.
func TestPlanted(t *testing.T) {
	ambtest.Run(t, func(t *ambtest.T) { t.Bool() })
	t.Run(`it's "$HOME" (a|b): [*]`, func(t *testing.T) {
		ambtest.Run(t, func(t *ambtest.T) { t.Bool() })
		ambtest.Run(t, func(t *ambtest.T) {
			fmt.Println("visited")
			if i := t.Choose(4); i == 2 {
				t.Fatalf("planted at %d", i)
			}
		})
	})
}
