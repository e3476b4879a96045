// The order of goroutines. Each is a fiber of agents/abi/tasks.h: the monitor holds the plan, and
// this file runs the ready goroutine of the highest level, on a single processor.

package runtime

import _ "unsafe" // For go:linkname.

// repriseGoroutine is part of every g.
type repriseGoroutine struct {
	// 0 for the runtime's own goroutines. In a g0, the fiber that the thread is known to run.
	fiber  uint32
	level  int32 // When its turn began.
	turn   int   // The number of that turn.
	awayNs int64 // For how long it is about to yield.
}

var reprise struct {
	on         bool // This is a guest.
	inSnapshot bool
	// Goroutines have run side by side. Until then there is no order to search.
	company    bool
	outranked  bool // The running goroutine has made one of a higher level ready.
	ready      gQueue
	turns      int
	processors int // As shown to the program.

	// This one runs only when no other is ready, or from that turn on.
	patient      guintptr
	patienceEnds int
}

// Programs size their pools by the number of processors, and a pool of one has no races.
const repriseShownProcessors = 4

// repriseProcessors is the first to be called, before any goroutine exists.
func repriseProcessors(wanted int32) int32 {
	if !reprise.on && gomaxprocs == 0 && repriseCall(repriseCallHello, 0, 0) != 0 {
		reprise.on = true
		reprise.processors = max(int(wanted), repriseShownProcessors)
	}
	if reprise.on {
		return 1
	}
	return wanted
}

func repriseSetProcessors(count int) int {
	before := reprise.processors
	if count > 0 {
		reprise.processors = count
	}
	return before
}

// repriseWatchDelay slows sysmon down. Each of its rounds costs more than most goroutines' turns.
func repriseWatchDelay(microseconds uint32) uint32 {
	if reprise.on {
		return max(microseconds, 500)
	}
	return microseconds
}

func repriseCreates(gp *g) {
	gp.reprise = repriseGoroutine{}
	if !reprise.on || isSystemGoroutine(gp, false) {
		return
	}
	gp.reprise.fiber = uint32(repriseCall(repriseCallFiberNew, 0, 0))
	if parent := getg().m.curg; parent != nil && repriseLevel(gp) > repriseLevel(parent) {
		reprise.outranked = true
	}
	if mainStarted && repriseCodeAt(gp.gopc) != repriseTestingCode {
		repriseNoteCompany()
	}
}

func repriseNoteCompany() {
	if !reprise.company {
		reprise.company = true
		clear(repriseHits.accesses[:])
	}
}

func repriseWakes(gp *g) {
	waker := getg().m.curg
	if gp.reprise.fiber == 0 || waker == nil || waker.reprise.fiber == 0 ||
		!repriseWaitsForGoroutine(gp) || gp.waitreason.isMutexWait() {
		return
	}
	if repriseCall(repriseCallFiberWakes, uintptr(gp.reprise.fiber), 0) != 0 {
		reprise.outranked = true
	}
}

//go:nosplit
func repriseAnnounce(fiber uint32) {
	if thread := &getg().m.g0.reprise; thread.fiber != fiber {
		thread.fiber = fiber
		repriseCall(repriseCallFiberRuns, uintptr(fiber), 0)
	}
}

func repriseExecutes(gp *g) {
	if reprise.on {
		reprise.turns++
		reprise.outranked = false
		gp.reprise.level, gp.reprise.turn = repriseLevel(gp), reprise.turns
		repriseAnnounce(gp.reprise.fiber)
	}
}

// repriseCollect moves the goroutines in the runtime's queues to ours.
func repriseCollect(pp *p) {
	for gp, _ := runqget(pp); gp != nil; gp, _ = runqget(pp) {
		reprise.ready.pushBack(gp)
	}
	if !sched.runq.empty() {
		lock(&sched.lock)
		reprise.ready.pushBackAll(sched.runq)
		sched.runq = gQueue{}
		unlock(&sched.lock)
	}
}

// repriseBest returns the first ready goroutine of the highest level, and the one before it.
func repriseBest() (best, beforeBest *g, level int64) {
	const beyondLevels, longestLook = 1 << 32, 512
	level = -2 * beyondLevels
	fibers := 0
	var before *g
	for gp := reprise.ready.head.ptr(); gp != nil; before, gp = gp, gp.schedlink.ptr() {
		own := int64(repriseLevel(gp))
		if gp == reprise.patient.ptr() {
			own = beyondLevels
			if reprise.turns < reprise.patienceEnds {
				own = -beyondLevels
			}
		} else if gp.reprise.fiber != 0 {
			fibers++
		}
		if own > level {
			best, beforeBest, level = gp, before, own
		}
		// Thousands may be ready, and then a raised one waits until it is near the front.
		if fibers > 1 && reprise.patient == 0 &&
			(level >= int64(repriseTopLevel()) || level >= 0 && fibers > longestLook) {
			break
		}
	}
	if fibers > 1 {
		repriseNoteCompany()
	}
	return
}

// repriseNext takes the place of runqget.
func repriseNext(pp *p) (next *g, inheritsTime bool) {
	if !reprise.on {
		return runqget(pp)
	}
	repriseCollect(pp)
	next, before, level := repriseBest()
	// A goroutine that has given way must let those run too for which the network has something.
	if level < 0 && netpollinited() && netpollAnyWaiters() && sched.lastpoll.Load() != 0 {
		woken, change := netpoll(0)
		injectglist(&woken)
		netpollAdjustWaiters(change)
		repriseCollect(pp)
		next, before, _ = repriseBest()
	}
	if next == nil {
		repriseAnnounce(0)
		repriseBeforeIdle()
		return nil, false
	}
	if before == nil {
		return reprise.ready.pop(), false
	}
	before.schedlink = next.schedlink
	if reprise.ready.tail.ptr() == next {
		reprise.ready.tail.set(before)
	}
	reprise.ready.size--
	return next, false
}

// repriseMayYield is false within the runtime, where it keeps the processor.
//
//go:nosplit
func repriseMayYield(gp *g) bool {
	return gp.reprise.fiber != 0 && gp == gp.m.curg && canPreemptM(gp.m)
}

// repriseObey acts on the monitor's answer to an arrival. The stack does not move meanwhile, since
// the caller may hold addresses on it as integers.
//
//go:nosplit
func repriseObey(gp *g, answer uintptr) {
	if answer != 0 {
		gp.reprise.awayNs = int64(answer-1) * 1000
		mcall(repriseYield)
	}
}

func repriseYield(gp *g) {
	// In a bubble of testing/synctest, a sleep would let the bubble's clock jump.
	if gp.reprise.awayNs == 0 || gp.bubble != nil {
		gosched_m(gp)
	}
	if gp.timer == nil {
		gp.timer = new(timer)
		gp.timer.init(goroutineReady, gp)
	}
	gp.sleepWhen = nanotime() + gp.reprise.awayNs
	gp.waitreason = waitReasonSleep
	gp.m.waitunlockf = resetForSleep
	gp.m.waitTraceBlockReason = traceBlockSleep
	park_m(gp)
}

// repriseYieldIfOutranked catches up with a switch that fell where the goroutine could not yield,
// and with the goroutines that it has made ready.
//
//go:nosplit
func repriseYieldIfOutranked(gp *g) {
	if reprise.outranked || repriseLevel(gp) < gp.reprise.level {
		repriseObey(gp, 1)
	}
}

//go:linkname repriseAfterSyscall
//go:nosplit
func repriseAfterSyscall() {
	if gp := getg(); repriseMayYield(gp) {
		repriseYieldIfOutranked(gp)
	}
}
