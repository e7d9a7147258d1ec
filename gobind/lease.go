package gobind

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Context returns a context for an inner search, or other long work, that the body is about to
// start. It has the values of the run's context, and is cancelled when the run stops. The body's next
// call on a then ends it, whatever it has made of the cancellation, and a later run repeats the work.
//
// That holds until the body next chooses, remembers, emits or reduces. From then on the work could
// not be repeated without repeating those, so a search that can be continued waits for it. One that
// cannot, from [RunAmb] or [Solutions] with no [Checkpoint], still cancels it.
func (a *Amb) Context() context.Context {
	a.admit("Context")
	if marker := (step{taken: 1, kind: stepInner}); a.Replaying() {
		a.replay(marker)
	} else {
		a.note(marker)
	}
	if a.lease == nil {
		a.lease, a.alarm = a.run.leases.open(a.run, a.index, len(a.steps)), &alwaysSet
	}
	return a.lease.ctx
}

// A lease is a time in which a body has done nothing that counts, and so may be cancelled.
type lease struct {
	ctx    context.Context
	cancel context.CancelFunc
	length int // of the path from which the work can be repeated
	state  atomic.Int32
}

const (
	leaseOpen = iota
	leaseClosed
	leaseRevoked
)

// settleLease precedes whatever rests on the body's work under its lease. It does not return if that
// work was cancelled.
func (a *Amb) settleLease() {
	if a.lease != nil {
		a.closeLease()
	}
}

func (a *Amb) closeLease() {
	if a.run.engine.resumable && a.lease.state.CompareAndSwap(leaseOpen, leaseClosed) {
		a.dropLease()
	} else if a.rewindIfRevoked() {
		a.abandon()
	}
}

// rewindIfRevoked reports whether the body's work was cancelled, and then has its branch put back as
// it was before.
func (a *Amb) rewindIfRevoked() bool {
	if a.lease == nil || a.lease.state.Load() != leaseRevoked {
		return false
	}
	if a.outcome == exploring {
		a.outcome = suspended
		a.steps = a.steps[:min(a.lease.length, len(a.steps))]
		if a.run.engine.resumable && a.steps[len(a.steps)-1].isChoice() {
			a.nodes-- // the next run counts it again
		}
	}
	return true
}

func (a *Amb) dropLease() {
	if a.lease != nil {
		a.lease.state.CompareAndSwap(leaseOpen, leaseClosed)
		a.lease = nil
		a.resetAlarm()
	}
}

// leases revokes the open leases of a run when it stops. Most stops begin inside the frontier, which
// never calls Go, so a goroutine polls for them once the first lease has been opened.
type leases struct {
	start   sync.Once
	latest  []atomic.Pointer[lease] // of each worker
	runOver chan struct{}
	polling sync.WaitGroup
}

const leasePollInterval = 2 * time.Millisecond

func (l *leases) open(r *run, worker, length int) *lease {
	l.start.Do(func() {
		l.latest = make([]atomic.Pointer[lease], r.engine.frontier.settings.workers)
		l.runOver = make(chan struct{})
		l.polling.Go(func() { l.poll(r.engine.frontier) })
	})
	opened := &lease{length: length}
	opened.ctx, opened.cancel = context.WithCancel(context.WithoutCancel(r.ctx))
	l.latest[worker].Store(opened)
	return opened
}

func (l *leases) poll(f *frontier) {
	ticker := time.NewTicker(leasePollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.runOver:
			return
		case <-ticker.C:
		}
		if !f.isStopping() {
			continue
		}
		for i := range l.latest {
			if latest := l.latest[i].Load(); latest != nil && latest.state.CompareAndSwap(leaseOpen, leaseRevoked) {
				latest.cancel()
			}
		}
	}
}

// close is called once no worker is left.
func (l *leases) close() {
	if l.runOver != nil {
		close(l.runOver)
		l.polling.Wait()
	}
}
