package gobind

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"unsafe"
)

// A Search is a search that outlasts its runs: it can be stopped and continued, saved, loaded and
// split. Any goroutine may call its methods. During a run all but [Search.Stats] give [ErrState].
type Search[T any] struct {
	engine  *engine
	values  *values[T]
	cleanup runtime.Cleanup

	mutex      sync.Mutex
	busy       bool
	closed     bool
	finalStats Stats
}

// NewSearch makes a search of a body as for [Solutions], and runs nothing yet.
func NewSearch[T any](threads int, body func(a *Amb, emit func(T)), opts ...Option) (*Search[T], error) {
	e, kept, err := newGoEngine(threads, body, opts)
	if err != nil {
		return nil, err
	}
	return newSearch(e, kept), nil
}

// NewSearchC makes a search of a C body as for [RunAmbC], and runs nothing yet. arg must stay valid
// until the search is closed.
func NewSearchC(threads int, body, arg unsafe.Pointer, opts ...Option) (*Search[[]byte], error) {
	if body == nil {
		return nil, errNoBody
	}
	o, err := readOptions(opts)
	if err != nil {
		return nil, err
	}
	e, err := newEngine(threads, o, cBody{body, arg}, true)
	if err != nil {
		return nil, err
	}
	return newSearch(e, &values[[]byte]{encoded: true}), nil
}

func newSearch[T any](e *engine, kept *values[T]) *Search[T] {
	e.resumable = true
	s := &Search[T]{engine: e, values: kept}
	s.cleanup = runtime.AddCleanup(s, (*frontier).destroy, e.frontier)
	return s
}

var errBusy = errorf(ErrState, "the search is in use")

// use calls do with the search to itself.
func (s *Search[T]) use(do func() error) error {
	s.mutex.Lock()
	busy, closed := s.busy, s.closed
	s.busy = busy || !closed
	s.mutex.Unlock()
	if closed {
		return errorf(ErrState, "the search is closed")
	}
	if busy {
		return errBusy
	}
	defer func() {
		s.mutex.Lock()
		s.busy = false
		s.mutex.Unlock()
	}()
	return do()
}

// useCheckpoints is use for what reads or writes checkpoints.
func (s *Search[T]) useCheckpoints(do func() error) error {
	if s.engine.options.problem == "" {
		return errUnnamed
	}
	return s.use(func() error { return s.engine.explain(do()) })
}

// Run explores until the search is exhausted or stopped, with the results of [RunAmb]. It calls
// deliver for each solution, on the caller's goroutine; with nil they are only counted. An error from
// deliver stops the run, which returns it.
//
// A later run continues where this one stopped, and loses and repeats nothing. After a panic, or an
// error that cost a branch, every later run fails.
func (s *Search[T]) Run(ctx context.Context, deliver func(T) error) error {
	if deliver == nil {
		deliver = func(T) error { return nil }
	}
	return s.use(func() error { return s.engine.run(ctx, 0, s.values.deliverTo(deliver)) })
}

// Solutions is [Search.Run] as a sequence, whose last pair holds its error if it has one. Leaving the
// loop stops the run, and leaves no way to learn that the save of a [Checkpoint] has failed: cancel
// the context instead.
func (s *Search[T]) Solutions(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		yieldAll(yield, func(deliver func(T) error) error { return s.Run(ctx, deliver) })
	}
}

// Stats may be called at any time. During a run the counts lag behind the workers.
func (s *Search[T]) Stats() Stats {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return s.finalStats
	}
	return s.engine.frontier.stats()
}

// Best returns the cheapest solution given to [Offer], and its cost, or [ErrNoOffer].
func (s *Search[T]) Best() (solution T, cost int64, err error) {
	err = s.use(func() error {
		lowest, data, found := s.engine.frontier.best()
		if !found {
			return ErrNoOffer
		}
		cost = lowest
		solution, err = s.values.best(data)
		return err
	})
	return solution, cost, err
}

// Save replaces file, atomically, by what is left of the search, undelivered solutions included.
func (s *Search[T]) Save(file string) error {
	return s.useCheckpoints(func() error { return s.engine.frontier.save(file) })
}

// Load replaces the state of the search by a saved one. On an error the search is unchanged: [ErrIO]
// if the file cannot be read, and [ErrFormat] if it is damaged, newer or of another problem.
func (s *Search[T]) Load(file string) error {
	return s.useCheckpoints(func() error {
		err := s.engine.frontier.load(file)
		if err == nil {
			s.engine.failureKind.Store(nil)
		}
		return err
	})
}

// Split divides what is left into the checkpoints "prefix.0" and up, at most 65,536 of them. It runs
// the body for the first few levels, and delivers nothing. The solutions, counts and sums of the
// parts add up to those of the whole, which the search itself still holds.
func (s *Search[T]) Split(ctx context.Context, parts int, prefix string) error {
	if parts <= 0 {
		return errorf(ErrInvalid, "a search cannot be split into %d parts", parts)
	}
	if err := checkFileName(prefix); err != nil {
		return err
	}
	return s.useCheckpoints(func() error {
		if err := s.engine.run(ctx, parts, nil); err != nil {
			return err
		}
		return s.engine.frontier.writeParts(parts, prefix)
	})
}

// WriteTree writes the tree explored so far for Graphviz. It needs [RecordTree], and gives [ErrLimit]
// past 10,000 nodes.
func (s *Search[T]) WriteTree(file string) error {
	return s.use(func() error { return s.engine.frontier.writeTree(file) })
}

// Close frees the search, with any solutions still undelivered. Closing it again does nothing.
func (s *Search[T]) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.busy {
		return errBusy
	}
	if !s.closed {
		s.closed, s.finalStats = true, s.engine.frontier.stats()
		s.cleanup.Stop()
		s.engine.frontier.destroy()
		s.values.pending = nil
	}
	return nil
}
