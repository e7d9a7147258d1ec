package gobind

// #include "frontier.h"
import "C"

import (
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"
)

// A frontier is the owner's side of the C frontier: what is left of a search, and what it found.
type frontier struct {
	c        *C.struct_frontier
	cSearch  *C.ncont_search // owns c if the body is C; nil otherwise
	argPin   runtime.Pinner
	settings settings
}

// settings is what Go workers need of a frontier's options, with the defaults filled in.
type settings struct {
	workers      int
	sumCount     int
	memoryLimit  uint64
	guide        []step // in C memory, like the two words
	attention    *uint32
	bound        *int64
	needsWatcher bool
}

// cBody is a C function and its argument. The zero value stands for a Go body.
type cBody struct {
	function, arg unsafe.Pointer
}

// cText gives nil for an empty string. The caller frees the result.
func cText(text string) *C.char {
	if text == "" {
		return nil
	}
	return C.CString(text)
}

func freeText(text *C.char) {
	if text != nil {
		C.free(unsafe.Pointer(text))
	}
}

func newFrontier(workers int, o *options, body cBody, delivers bool) (*frontier, error) {
	c := C.ncont_search_options{
		workers:            C.int(workers),
		stack_size:         C.size_t(o.stackSize),
		ordered:            C.bool(o.ordered),
		verify:             C.bool(o.verify),
		memory_limit:       C.size_t(o.memoryLimit),
		buffer_limit:       C.size_t(o.bufferLimit),
		max_solutions:      C.uint64_t(o.maxSolutions),
		max_choices:        C.uint64_t(o.maxChoices),
		max_seconds:        C.double(o.maxTime.Seconds()),
		max_depth:          C.size_t(o.maxDepth),
		sum_count:          C.size_t(o.sumCount),
		progress_seconds:   C.double(o.progressInterval.Seconds()),
		problem:            cText(o.problem),
		checkpoint_file:    cText(o.checkpointFile),
		checkpoint_seconds: C.double(o.checkpointInterval.Seconds()),
		path:               cText(o.path),
		record_tree:        C.bool(o.recordTree),
	}
	defer freeText(c.problem)
	defer freeText(c.checkpoint_file)
	defer freeText(c.path)
	if o.copyStacks {
		c.handoff = C.NCONT_HANDOFF_COPY
	}
	delivery := C.enum_delivery(C.DELIVERY_NONE)
	if delivers {
		delivery = C.DELIVERY_WATCHER
	}
	made := C.go_create(c, (*[0]byte)(body.function), body.arg, uint32(delivery), o.onProgress != nil)
	if err := verdictError(made.verdict); err != nil {
		return nil, err
	}
	f := &frontier{c: made.frontier, cSearch: made.search, settings: settings{
		workers:      int(made.settings.options.workers),
		sumCount:     int(made.settings.options.sum_count),
		memoryLimit:  uint64(made.settings.options.memory_limit),
		guide:        goSteps(made.settings.guide, made.settings.guide_length),
		attention:    (*uint32)(made.attention),
		bound:        (*int64)(made.bound),
		needsWatcher: bool(made.settings.needs_watcher) || made.search != nil,
	}}
	if body.arg != nil {
		f.argPin.Pin(body.arg) // C keeps it; pinning C memory does nothing
	}
	return f, nil
}

func (f *frontier) destroy() {
	if f.cSearch != nil {
		C.ncont_search_destroy(f.cSearch)
	} else {
		C.ncont__frontier_destroy(f.c)
	}
	f.argPin.Unpin()
}

// begin starts the workers of a C body. Those of a Go body are the caller's to start.
func (f *frontier) begin(parts int) error {
	return verdictError(C.go_begin(f.c, C.size_t(parts)))
}

// workInC is one worker of a C body. It runs in a cgo call and not on a thread of the library, since
// Go prints no trace for a crash on a thread that it does not know.
func (f *frontier) workInC(index int) {
	C.ncont__search_work(f.cSearch, C.int(index))
}

func (f *frontier) end() error {
	return verdictError(C.go_end(f.c))
}

// halt stops the current run, and closes its delivery.
func (f *frontier) halt() {
	var noCause C.char
	C.ncont__frontier_halt(f.c, C.NCONT_STOPPED, &noCause)
}

// isStopping reports whether the current run has been told to end. Any goroutine may ask.
func (f *frontier) isStopping() bool {
	return atomic.LoadUint32(f.settings.attention)&C.NCONT_ATTENTION_HALT != 0
}

type eventKind uint32

const (
	eventDone     eventKind = C.EVENT_DONE
	eventSolution eventKind = C.EVENT_SOLUTION
	eventProgress eventKind = C.EVENT_PROGRESS
)

// watch waits for the next event. A solution's bytes last until the next call.
func (f *frontier) watch() (eventKind, []byte) {
	event := C.ncont__frontier_watch(f.c, C.NCONT_OK)
	return eventKind(event.kind), unsafe.Slice((*byte)(event.data), event.size)
}

func (f *frontier) stats() Stats {
	c := C.go_stats(f.c)
	totals := make([]C.struct_total, f.settings.sumCount)
	C.go_sums(f.c, &totals[0], C.size_t(len(totals)))
	sums := make([]total, len(totals))
	for slot, t := range totals {
		sums[slot] = total{int64(t.value), bool(t.fits)}
	}
	return Stats{
		Nodes:        uint64(c.nodes),
		Solutions:    uint64(c.solutions),
		Cut:          uint64(c.cut),
		Handoffs:     uint64(c.handoffs),
		Replayed:     uint64(c.replayed),
		FractionDone: float64(c.fraction_done),
		Workers:      int(c.workers),
		StopReason:   StopReason(c.stop_reason),
		sums:         sums,
	}
}

// best returns bytes that last until the next run, load or destroy.
func (f *frontier) best() (cost int64, data []byte, found bool) {
	best := C.go_best(f.c)
	return int64(best.cost), unsafe.Slice((*byte)(best.data), best.size), bool(best.found)
}

func checkFileName(name string) error {
	if name == "" || strings.ContainsRune(name, 0) {
		return errorf(ErrInvalid, "%q is not a file name", name)
	}
	return nil
}

func withFile(name string, call func(*C.char) C.struct_verdict) error {
	if err := checkFileName(name); err != nil {
		return err
	}
	text := cText(name)
	defer freeText(text)
	return verdictError(call(text))
}

func (f *frontier) save(file string) error {
	return withFile(file, func(name *C.char) C.struct_verdict { return C.go_save(f.c, name) })
}

func (f *frontier) load(file string) error {
	return withFile(file, func(name *C.char) C.struct_verdict { return C.go_load(f.c, name) })
}

func (f *frontier) writeTree(file string) error {
	return withFile(file, func(name *C.char) C.struct_verdict { return C.go_write_tree(f.c, name) })
}

func (f *frontier) writeParts(parts int, prefix string) error {
	return withFile(prefix, func(name *C.char) C.struct_verdict {
		return C.go_write_parts(f.c, C.size_t(parts), name)
	})
}
