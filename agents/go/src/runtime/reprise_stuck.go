// Finds goroutines that are blocked for ever. That is certain if the garbage collector shows that
// nothing which can still run can reach what they wait on, or if nothing can run at all.
// Otherwise it is assumed when the run's time is nearly up.
//
// One that waits to receive may just be a worker that no test shuts down. Such a one is only named
// in the output. If the host sees it left behind in some runs and not in others, it puts the name
// in the input, and then it counts.

package runtime

import (
	"unsafe"
)

var repriseWatcher guintptr

func repriseWaitsForGoroutine(gp *g) bool {
	status := readgstatus(gp) &^ _Gscan
	reason := gp.waitreason
	return status == _Gleaked || status == _Gwaiting && (reason.isChanWait() || reason.isSyncWait() ||
		reason == waitReasonChanReceiveNilChan || reason == waitReasonChanSendNilChan ||
		reason == waitReasonSelectNoCases)
}

func repriseWaitsForWork(gp *g) bool {
	switch gp.waitreason {
	case waitReasonChanReceive, waitReasonChanReceiveNilChan, waitReasonSelect,
		waitReasonSelectNoCases, waitReasonSyncCondWait:
		return true
	}
	return false
}

// repriseOthers lists the program's goroutines, but for the caller.
func repriseOthers() (others []*g) {
	for _, gp := range allGsSnapshot() {
		if gp.reprise.fiber != 0 && gp != getg() && readgstatus(gp) != _Gdead {
			others = append(others, gp)
		}
	}
	return
}

// repriseWaitSite is 0 for a goroutine that waits in package testing, for a test to end.
func repriseWaitSite(gp *g) uintptr { return repriseSite(gp.sched.bp, false) }

func repriseOthersAreLeft() bool {
	for _, gp := range repriseOthers() {
		if !repriseWaitsForGoroutine(gp) || repriseWaitSite(gp) != 0 {
			return true
		}
	}
	return false
}

func repriseNextTimer() int64 {
	timers := &getg().m.p.ptr().timers
	next := int64(maxWhen)
	timers.lock()
	for _, entry := range timers.heap {
		if when := entry.timer.when; when > 0 && entry.timer != scavenger.timer {
			next = min(next, when)
		}
	}
	timers.unlock()
	return next
}

// repriseWatch looks ever more seldom, since each look costs a collection. Waiting is cheap for
// the host, so it looks early only if goroutines keep busy.
func repriseWatch() {
	const busyTurns, second = 500, 1e9
	repriseWatcher.set(getg())
	var waitedNs, lookedNs int64
	for {
		turn := reprise.turns
		roundNs := max(min(3*waitedNs, second), 16e6, waitedNs/16)
		timeSleep(roundNs)
		waitedNs += roundNs
		switch {
		case reprise.patient != 0:
			return
		case repriseCall(repriseCallIsLate, 0, 0) != 0:
			repriseLookForStuck(false, turn)
		case waitedNs >= 4*lookedNs && (waitedNs >= second || reprise.turns-turn > busyTurns):
			lookedNs = waitedNs
			repriseLookForStuck(false, 0)
		}
	}
}

func repriseIsTest(gp *g) bool {
	return gp.goid == 1 || repriseCodeAt(gp.gopc) == repriseTestingCode
}

func repriseIsSuspect(name string) bool {
	input := repriseInput()
	return repriseRun.entry == "test" && unsafe.String(unsafe.SliceData(input), len(input)) == name
}

// repriseLookForStuck ends the run if it finds a deadlock. If `atEnd`, the tests have passed.
// A goroutine that has waited since before the turn `givenUp` needs no proof.
func repriseLookForStuck(atEnd bool, givenUp int) {
	countsLeaks := gogetenv("REPRISE_GO_LEAKS") != "ignore"
	if atEnd && !countsLeaks {
		return
	}
	var waiting []*g
	allWait := repriseNextTimer() == maxWhen
	for _, gp := range repriseOthers() {
		if !repriseWaitsForGoroutine(gp) {
			allWait = false
		} else if repriseWaitSite(gp) != 0 {
			waiting = append(waiting, gp)
		}
	}
	if len(waiting) == 0 {
		return
	}
	// A finalizer may yet wake one of them, so even if all wait there is a collection first.
	goroutineLeakGC()
	repriseObey(getg(), 1)
	allWait = allWait && repriseNextTimer() == maxWhen
	for _, gp := range repriseOthers() {
		allWait = allWait && repriseWaitsForGoroutine(gp)
	}

	var stuck, bystanders []*g
	left := map[string]bool{}
	for _, gp := range waiting {
		isUnreachable := readgstatus(gp) == _Gleaked
		// Once the program has ended, a global channel may rightly have no other end.
		isForEver := isUnreachable || gp.reprise.turn < givenUp ||
			allWait && (!atEnd || gp.waitreason.isMutexWait())
		name := funcname(findfunc(gp.startpc))
		switch {
		case !repriseWaitsForGoroutine(gp):
		case isForEver && repriseIsTest(gp),
			isForEver && !repriseWaitsForWork(gp) && (countsLeaks || allWait),
			isForEver && atEnd && repriseIsSuspect(name):
			stuck = append(stuck, gp)
		default:
			bystanders = append(bystanders, gp)
			if isForEver && atEnd && !left[name] && repriseRun.entry == "test" {
				left[name] = true
				line := "reprise: left waiting: " + name + "\n"
				writeErrStr(line)
			}
		}
	}
	if len(stuck) > 0 {
		repriseReportDeadlock(stuck, bystanders)
	}
}

// reprisePrintStacks prints one goroutine for each place where some wait.
func reprisePrintStacks(heading string, goroutines []*g) {
	const most = 16
	printed := map[uintptr]bool{}
	for _, gp := range goroutines {
		site := repriseWaitSite(gp)
		if printed[site] || len(printed) == most {
			continue
		}
		if len(printed) == 0 {
			print("\nreprise: ", heading, "\n")
		}
		printed[site] = true
		systemstack(func() {
			print("\n")
			goroutineheader(gp)
			traceback(^uintptr(0), ^uintptr(0), 0, gp)
		})
	}
}

func repriseReportDeadlock(stuck, bystanders []*g) {
	const message = "deadlock"
	reprisePrintStacks("blocked for ever:", stuck)
	reprisePrintStacks("also waiting:", bystanders)
	repriseHandInCounters()
	repriseCall(repriseCallCrash, uintptr(unsafe.Pointer(unsafe.StringData(message))), uintptr(len(message)))
}
