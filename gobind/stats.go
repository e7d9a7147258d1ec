package gobind

// Stats holds the totals of all runs of a search, those before a loaded checkpoint included.
type Stats struct {
	Nodes        uint64  // the root, and each alternative tried; replay is not counted
	Solutions    uint64  // emits delivered
	Cut          uint64  // branches ended by MaxDepth: if not zero, the search is incomplete
	Handoffs     uint64  // branches that one worker gave up for others
	Replayed     uint64  // choices made again by replay
	FractionDone float64 // an estimate that takes a choice's alternatives to be equally large
	Workers      int     // those in use
	StopReason   StopReason

	sums []total
}

type total struct {
	value int64
	fits  bool
}

// Sum returns the total that bodies added to a slot, or [ErrLimit] if it does not fit.
func (s Stats) Sum(slot int) (int64, error) {
	if slot < 0 || slot >= len(s.sums) {
		return 0, errorf(ErrInvalid, "there is no sum %d: the search has %d", slot, len(s.sums))
	}
	if !s.sums[slot].fits {
		return 0, errorf(ErrLimit, "sum %d does not fit in 64 bits", slot)
	}
	return s.sums[slot].value, nil
}

// A StopReason says why the last run returned before the search was exhausted.
type StopReason int

// The values are those of ncont_stop_reason.
const (
	StopNone      StopReason = iota
	StopRequested            // by the context, a callback, or leaving the loop over the solutions
	StopSolutions
	StopChoices
	StopTime
	StopError
)

func (r StopReason) String() string {
	names := [...]string{"none", "request", "solution limit", "choice limit", "time limit", "error"}
	if r < 0 || int(r) >= len(names) {
		return "unknown"
	}
	return names[r]
}
