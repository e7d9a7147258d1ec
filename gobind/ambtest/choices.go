package ambtest

import (
	"runtime"
	"slices"

	"github.com/ncont/ncont/gobind"
)

// Choose returns each of 0 to n-1. With n <= 0 the combination is dropped. To pick from a slice use
// [OneOf], which can tell when the slice has changed its order.
func (t *T) Choose(n int) int {
	t.choices++
	return t.amb.Choose(n)
}

// Bool returns false, and then true.
func (t *T) Bool() bool {
	return t.Choose(2) == 1
}

// Range returns each of low to high, both included. With none the combination is dropped.
func (t *T) Range(low, high int) int {
	count := high - low + 1
	if high < low {
		count = 0
	} else if count <= 0 {
		t.Helper()
		t.Fatalf("ambtest: the range from %d to %d has too many values to count", low, high)
	}
	return low + t.Choose(count)
}

// OneOf returns each of the values. With none the combination is dropped.
func OneOf[V any](t *T, values ...V) V {
	return chooseValue(t, values)
}

// An indexed value is chosen in place of the bare index, so that replay checks the value too.
type indexed[V any] struct {
	index int
	value V
}

// Permutation returns each order of the values, in a new slice, starting with the order given.
func Permutation[V any](t *T, values ...V) []V {
	left := slices.Clone(values)
	order := make([]V, 0, len(values))
	for len(left) > 1 {
		candidates := make([]indexed[V], len(left))
		for i, value := range left {
			candidates[i] = indexed[V]{i, value}
		}
		next := chooseValue(t, candidates)
		order, left = append(order, next.value), slices.Delete(left, next.index, next.index+1)
	}
	return append(order, left...)
}

// Subset returns each subset of the values, in their order and in a new slice, the empty one first.
func Subset[V any](t *T, values ...V) []V {
	subset := make([]V, 0, len(values))
	for _, value := range values {
		if chooseValue(t, []indexed[V]{{0, value}, {1, value}}).index == 1 {
			subset = append(subset, value)
		}
	}
	return subset
}

// Interleaving returns each merge of the sequences that keeps the order within every one of them.
// With functions for elements, those are all the schedules of some threads' steps.
func Interleaving[V any](t *T, sequences ...[]V) []V {
	left := slices.Clone(sequences)
	var merged []V
	for {
		var heads []indexed[V]
		for i, sequence := range left {
			if len(sequence) > 0 {
				heads = append(heads, indexed[V]{i, sequence[0]})
			}
		}
		if len(heads) <= 1 {
			return append(merged, slices.Concat(left...)...)
		}
		next := chooseValue(t, heads)
		merged, left[next.index] = append(merged, next.value), left[next.index][1:]
	}
}

// chooseValue must be called straight from a function that the body calls.
func chooseValue[V any](t *T, values []V) V {
	isNew := !t.amb.Replaying()
	t.choices++
	value := gobind.AmbChoose(t.amb, values...)
	if t.probe != nil && t.choices == t.probe.choices {
		t.amb.Choose(probeRepeats) // each alternative is a replay, which compares the values
		t.amb.Fail()
	}
	if e := t.exploration; isNew && t.probe == nil {
		var site [1]uintptr
		if runtime.Callers(3, site[:]); !e.sites[site[0]] {
			e.sites[site[0]] = true
			e.probes = append(e.probes, probe{t.amb.Path(), t.choices})
		}
	}
	return value
}
