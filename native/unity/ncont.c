/* The whole library as one file, to be built with ncont_asm.S beside it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier) */
#endif

#include "../include/ncont/platform.h"

#ifdef NCONT_SUPPORTED_
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "../base/error.c"

#ifdef _WIN32
#include "../win/cookies.c"
#include "../win/error.c"
#include "../win/fault.c"
#include "../win/file.c"
#include "../win/frames.c"
#include "../win/memory.c"
#include "../win/process.c"
#include "../win/process_lock.c"
#include "../win/reserve.c"
#include "../win/sample.c"
#include "../win/stack_thread.c"
#include "../win/thread.c"
#ifdef NCONT_BACKEND_FIBER
#include "../win/fiber_backend.c"
#else
#include "../win/asm_stack.c"
#endif
#else
#include "../posix/fault.c"
#include "../posix/file.c"
#include "../posix/frames.c"
#include "../posix/guard.c"
#include "../posix/memory.c"
#include "../posix/process.c"
#include "../posix/process_lock.c"
#include "../posix/sample.c"
#include "../posix/stack_thread.c"
#include "../posix/thread.c"
#ifdef NCONT_BACKEND_UCONTEXT
#include "../posix/ucontext_backend.c"
#endif
#endif

#include "../stack/copy_stack.c"
#include "../stack/pool.c"
#include "../stack/stack.c"

#include "../context/abort.c"
#include "../context/activation.c"
#include "../context/buffer.c"
#include "../context/context.c"
#include "../context/image.c"
#include "../context/overflow.c"
#include "../context/stack_call.c"
#include "../context/tools.c"
#include "../context/tools_image.c"
#include "../context/whereabouts.c"

#include "../cont/cont.c"
#include "../cont/cont_stack.c"
#include "../cont/machine.c"
#include "../cont/operators.c"
#include "../cont/snapshot.c"
#include "../cont/visit.c"
#include "../coro/coro.c"
#include "../coro/debugger.c"
#include "../coro/memory.c"
#include "../coro/stub.c"
#include "../coro/switch.c"

#include "../frontier/checkpoint_read.c"
#include "../frontier/checkpoint_write.c"
#include "../frontier/contents.c"
#include "../frontier/delivery.c"
#include "../frontier/frontier.c"
#include "../frontier/parcel.c"
#include "../frontier/parts.c"
#include "../frontier/path.c"
#include "../frontier/queue.c"
#include "../frontier/run.c"
#include "../frontier/totals.c"
#include "../frontier/tree.c"
#include "../frontier/watch.c"

#include "../search/choice.c"
#include "../search/classic.c"
#include "../search/fast_choice.c"
#include "../search/handoff.c"
#include "../search/nesting.c"
#include "../search/results.c"
#include "../search/search.c"
#include "../search/steps.c"
#include "../search/trail.c"
#include "../search/undo.c"
#include "../search/worker.c"

#include "../sched/carrier.c"
#include "../sched/cell.c"
#include "../sched/channel.c"
#include "../sched/dispatch.c"
#include "../sched/domain.c"
#include "../sched/domain_lock.c"
#include "../sched/helper.c"
#include "../sched/idle.c"
#include "../sched/offload.c"
#include "../sched/roster.c"
#include "../sched/run_queue.c"
#include "../sched/runner.c"
#include "../sched/safepoint.c"
#include "../sched/scheduler.c"
#include "../sched/table.c"
#include "../sched/task.c"
#include "../sched/timer.c"
#include "../sched/versions.c"
#include "../sched/wait.c"
#include "../sched/watchdog.c"

#include "../cluster/cluster.c"
#include "../cluster/member.c"
#include "../cluster/root.c"
/* NOLINTEND(bugprone-suspicious-include) */
#endif
