package gobind

import (
	"iter"
	"sync/atomic"
)

// Each is a choice among 0 to n-1 whose continuation is the body of the loop, so that trying the
// next value costs no run of the search's body. An iteration must undo its own changes.
//
// Other workers may get some of the values, so code after the loop has seen only a part of them:
// results go through emit or [Amb.Sum]. Choosing, emitting or reducing after the loop, within the
// same iteration of the loop around it, fails the search with [ErrAfterEach].
//
// Leaving the loop early ends only this branch. The loops around it stop too, and a new run of the
// body goes on with the next value. The same happens after an iteration in which another kind of
// choice has alternatives left.
func (a *Amb) Each(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		// An iteration that leaves a.at at leaf has made no step, so s is still good.
		depth := a.at
		s, leaf := a.beginLoop(n)
		for s != nil {
			if !yield(int(s.taken)) {
				a.leaveLoop()
				return
			}
			if a.at == leaf && s.taken < s.rest && atomic.LoadUint32(a.alarm) == 0 {
				s.taken++
				a.nodes++
			} else {
				s, leaf = a.continueLoop(depth), depth+1
			}
		}
	}
}

// beginLoop returns the loop's step, or nil for no iteration.
func (a *Amb) beginLoop(n int) (s *step, leaf int) {
	if n > 0 && a.mayPushPlainly() {
		s = a.pushPlainly(rangeStep(stepRange, n, 0))
		return s, a.at
	}
	return a.beginLoopSlowly(n)
}

func (a *Amb) beginLoopSlowly(n int) (s *step, leaf int) {
	if n <= 0 {
		a.admit("Each")
		a.checkEnd()
		a.at = atLoopEnd
		return nil, 0
	}
	s = a.pass("Each", rangeStep(stepRange, n, 0))
	switch {
	case s == nil && a.outcome == exploring: // cut
		a.at = atLoopEnd
	case s == nil:
		a.at = atRunEnd
	case a.Replaying():
		return s, -1 // an iteration that makes no step has diverged
	}
	return s, a.at
}

// continueLoop moves the loop whose step is at depth to its next iteration, or returns nil.
func (a *Amb) continueLoop(depth int) *step {
	steps := a.steps
	if len(steps) != depth+1 || a.at != atLoopEnd && a.at != len(steps) || atomic.LoadUint32(a.alarm) != 0 {
		return a.continueLoopSlowly(depth)
	}
	s := &steps[depth]
	if s.taken >= s.rest {
		a.steps, a.at = a.steps[:depth], atLoopEnd
		return nil
	}
	s.taken++
	a.at = len(steps)
	a.nodes++
	return s
}

func (a *Amb) continueLoopSlowly(depth int) *step {
	if a.at != atLoopEnd && a.at > len(a.steps) {
		return nil
	}
	if a.at < len(a.steps) || a.alarm != a.attention {
		a.checkEnd()
		a.markEnd()
	}
	for i := len(a.steps) - 1; i > depth; i-- {
		if a.steps[i].hasRest() {
			a.at = atRunEnd
			return nil
		}
	}
	s := &a.steps[depth]
	if s.taken >= s.rest {
		a.steps, a.at = a.steps[:depth], atLoopEnd
		return nil
	}
	s.taken++
	a.steps, a.at = a.steps[:depth+1], depth+1
	if !a.enter() || a.verify && !a.startOver() {
		a.at = atRunEnd
		return nil
	}
	return s
}

func (a *Amb) leaveLoop() {
	if a.at == atLoopEnd || a.at <= len(a.steps) {
		a.checkEnd()
		a.at = atRunEnd
	}
}
