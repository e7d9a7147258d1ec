package main

import "testing"

func TestKnownCounts(t *testing.T) {
	for n, want := range map[int]string{
		1:  "1 solutions, 2 nodes",
		8:  "92 solutions, 2057 nodes",
		10: "724 solutions, 35539 nodes",
		12: "14200 solutions, 856189 nodes",
	} {
		if got, err := count(n); got != want || err != nil {
			t.Errorf("%d queens: %q, %v; want %q", n, got, err, want)
		}
	}
}
