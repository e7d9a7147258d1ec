package ambtest_test

import (
	"slices"
	"testing"

	"github.com/ncont/ncont/gobind/ambtest"
)

func TestSort(t *testing.T) {
	ambtest.Run(t, func(t *ambtest.T) {
		list := ambtest.Permutation(t, 1, 2, 3, 4)
		slices.Sort(list)
		if !slices.IsSorted(list) {
			t.Errorf("got %v", list)
		}
	})
}
