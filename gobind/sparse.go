package gobind

import "sync/atomic"

// ChooseIf over more values than a mask holds. Its step is a range, in which taken is only a
// candidate until the body gets there and keep can be asked.

const (
	// sparseFingerprint tells such a step from that of an AmbChoose.
	sparseFingerprint = 1
	// sparseStride is how many values are tested between two looks at the attention word, and how
	// far ahead a choice looks to learn that it has taken its last value.
	sparseStride = 4096
)

func (a *Amb) chooseIfWide(n int, keep func(int) bool) (int, bool) {
	a.checkRunning("ChooseIf")
	at := a.at
	accepts := func(value uint64) bool {
		accepted := keep(int(value))
		a.checkKeep(at)
		return accepted
	}
	met := rangeStep(stepItems, n, sparseFingerprint)
	switch {
	case at >= len(a.steps) || !a.steps[at].matches(&met):
		if !a.findAccepted(&met, accepts) {
			return a.chooseNone()
		}
	case at == len(a.steps)-1:
		a.settleLease()
		a.nodes-- // counted in the hope that there is a value
		if !a.findAccepted(&a.steps[at], accepts) {
			a.steps = a.steps[:at]
			a.abandon()
		}
		a.nodes++
	}
	s := a.choose("ChooseIf", met)
	at = a.at
	if !accepts(s.taken) {
		a.abort(errorf(ErrDiverged, "the path takes %d, which the function given to ChooseIf rejects", s.taken))
	}
	return int(s.taken), true
}

// findAccepted moves s to its first accepted value, and gives up its rest if that is seen to hold no
// other. It reports whether there was one.
func (a *Amb) findAccepted(s *step, accepts func(uint64) bool) bool {
	for tested := 1; !accepts(s.taken); tested++ {
		if !s.advance() {
			return false
		}
		if tested%sparseStride == 0 && atomic.LoadUint32(a.attention)&^attentionHungry != 0 {
			a.pauseScan(s)
		}
	}
	next := s.taken + 1
	for next <= s.rest && next-s.taken <= sparseStride && !accepts(next) {
		next++
	}
	if next > s.rest {
		s.rest = s.taken
	}
	return true
}

// pauseScan lets a run stop in the middle of a long scan. A choice that has yet to find its first
// value has no path to be resumed from, so it can be stopped only in a search that will not be.
func (a *Amb) pauseScan(s *step) {
	onPath := a.at == len(a.steps)-1 && s == &a.steps[a.at]
	if (onPath || !a.run.engine.resumable) && a.mustSuspend() {
		a.lease = nil
		a.outcome = suspended
		a.abandon()
	}
}
