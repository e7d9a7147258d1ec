package gobind

import (
	"context"
	"sync"
	"unsafe"
)

// pooledStackKeeps is what a stack may hold of its memory between calls.
const pooledStackKeeps = 256 << 10

// A StackPool shares a bounded number of stacks among any number of goroutines. It makes them as
// they are needed, and trims each to 256 KiB after a call.
type StackPool struct {
	options stackOptions
	inUse   chan struct{} // holds one token for each call
	closed  chan struct{}

	mutex sync.Mutex
	idle  []*Stack
}

// NewStackPool returns a pool of at most limit stacks, each as [NewStack] would make it.
func NewStackPool(limit, size int, opts ...StackOption) (*StackPool, error) {
	if limit < 1 {
		return nil, errorf(ErrInvalid, "a pool of %d stacks: it needs at least one", limit)
	}
	options, err := readStackOptions(size, opts)
	if err != nil {
		return nil, err
	}
	return &StackPool{options: options, inUse: make(chan struct{}, limit), closed: make(chan struct{})}, nil
}

// Call is [CallInStack] on one of the pool's stacks. If all are in use it waits until one is free,
// or ctx is done. ctx does not interrupt fn.
func (p *StackPool) Call(ctx context.Context, fn func()) error {
	s, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.put(s)
	return s.callGo(request{fn: fn, keep: pooledStackKeeps})
}

// CallC is [CallInStackC] on one of the pool's stacks. It waits as [StackPool.Call] does.
func (p *StackPool) CallC(ctx context.Context, fn, arg unsafe.Pointer) error {
	s, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.put(s)
	defer s.trimDirect(pooledStackKeeps)
	return CallInStackC(s, fn, arg)
}

// Close frees the idle stacks, and each other one when its call ends. Calls that are waiting, and
// later ones, return [ErrState].
func (p *StackPool) Close() error {
	if p == nil || p.inUse == nil {
		return errorf(ErrInvalid, "the pool is nil, or not from NewStackPool")
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.isClosed() {
		close(p.closed)
	}
	for _, s := range p.idle {
		_ = s.Close() // it is idle
	}
	p.idle = nil
	return nil
}

func (p *StackPool) isClosed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

func (p *StackPool) take(ctx context.Context) (*Stack, error) {
	if ctx == nil || p == nil || p.inUse == nil {
		return nil, errorf(ErrInvalid, "the context is nil, or the pool is not from NewStackPool")
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	select {
	case p.inUse <- struct{}{}:
	case <-p.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isClosed() { // tokens no longer matter
		return nil, errorf(ErrState, "the stack pool is closed")
	}
	if len(p.idle) == 0 {
		return newStack(p.options), nil
	}
	s := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return s, nil
}

func (p *StackPool) put(s *Stack) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.isClosed() {
		_ = s.Close() // it is idle
	} else {
		p.idle = append(p.idle, s)
	}
	<-p.inUse
}
