package gobind

import "math/bits"

type stepKind uint32

// A step mirrors the frontier's struct step, which says what each field holds for each kind. The
// small functions are repeated here because a cgo call costs more than a choice may.
type step struct {
	taken, rest, domain uint64
	kind                stepKind
	fingerprint         uint32
}

func rangeStep(kind stepKind, n int, fingerprint uint32) step {
	return step{rest: uint64(n) - 1, domain: uint64(n), kind: kind, fingerprint: fingerprint}
}

func bitsStep(mask uint64) step {
	return step{taken: uint64(bits.TrailingZeros64(mask)), rest: mask & (mask - 1), domain: mask, kind: stepBits}
}

func (s *step) isChoice() bool {
	return s.kind <= stepItems
}

func (s *step) hasRest() bool {
	if s.kind == stepBits {
		return s.rest != 0
	}
	return s.rest > s.taken
}

// advance moves to the next alternative, and reports whether there was one.
func (s *step) advance() bool {
	if s.kind != stepBits {
		if s.taken >= s.rest {
			return false
		}
		s.taken++
		return true
	}
	if s.rest == 0 {
		return false
	}
	s.taken = uint64(bits.TrailingZeros64(s.rest))
	s.rest &= s.rest - 1
	return true
}

func (s *step) matches(other *step) bool {
	return s.kind == other.kind && s.domain == other.domain && s.fingerprint == other.fingerprint
}
