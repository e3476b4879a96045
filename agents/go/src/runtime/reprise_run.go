// The start and the end of a run.

package runtime

import (
	"internal/abi"
	"internal/runtime/syscall/linux"
	"internal/stringslite"
	"unsafe"
)

// The import paths of the user's own modules, between commas. The linker sets it.
var repriseLocalModules string

var repriseRun struct {
	// "test" or "fuzz", if this process is the one whose end is the end of the run.
	entry    string
	hasBegun bool
	// The program has ended, and its other goroutines get time that they would not have had.
	inOvertime bool
}

func repriseStart() {
	if !reprise.on {
		return
	}
	// A goroutine may yield while it holds addresses on its stack as integers.
	debug.gcshrinkstackoff = 1
	repriseReserveCounters()
	// A test that starts its own program again does not mean that to be a test.
	for i, setting := range envs {
		if entry, found := stringslite.CutPrefix(setting, "REPRISE_ENTRY="); found {
			repriseRun.entry = entry
			envs = append(envs[:i:i], envs[i+1:]...)
			break
		}
	}
}

func repriseIsLocal(pkg string) bool {
	pkg = stringslite.TrimSuffix(pkg, "_test")
	for rest := repriseLocalModules; rest != ""; {
		var module string
		module, rest, _ = stringslite.Cut(rest, ",")
		if below, found := stringslite.CutPrefix(pkg, module); found && (below == "" || below[0] == '/') {
			return true
		}
	}
	return false
}

// A test's snapshot is taken before any of the user's own code runs, so the order and the
// randomness that this meets are searched. Its dependencies have started by then.
func repriseBeforeInit(functions unsafe.Pointer) {
	if repriseRun.entry == "test" && !repriseRun.hasBegun {
		first := *(*func())(unsafe.Pointer(&functions))
		if repriseIsLocal(funcpkgpath(findfunc(abi.FuncPCABIInternal(first)))) {
			repriseSnapshot(repriseEntryTest)
		}
	}
}

func repriseBeforeMain() {
	if repriseRun.entry == "test" && !repriseRun.hasBegun {
		repriseSnapshot(repriseEntryTest)
	}
}

// repriseWarmUp takes the page faults, and starts the helpers, that every run would need.
func repriseWarmUp() {
	const goroutines, heapBlocks = 32, 64
	done := make(chan []byte)
	for range goroutines {
		go func() { done <- nil }()
	}
	for range goroutines {
		<-done
	}
	for range heapBlocks {
		block := make([]byte, 16<<10)
		for i := 0; i < len(block); i += int(physPageSize) {
			block[i] = 1
		}
		KeepAlive(unsafe.SliceData(block))
		go func() { done <- block }()
		<-done
	}
	GC()
	netpollGenericInit()
}

// The host knows a program from `reprise go` by the name of this function.
//
//go:noinline
func repriseSnapshot(entry uintptr) {
	repriseRun.hasBegun = true
	// If a script has started the program, the snapshot was taken before that.
	if !repriseShared().running {
		repriseWarmUp()
		clear(repriseCounters())
		clear(repriseHits.operations[:])
		clear(repriseHits.accesses[:])
		// To sysmon, the wait for the snapshot would look like a turn that has gone on too long.
		reprise.inSnapshot = true
		repriseCall(repriseCallSnapshot, entry, 0)
		getg().m.p.ptr().schedtick++
		reprise.inSnapshot = false
		repriseReseed()
	}
	go repriseWatch()
}

// repriseReseed takes in the test case's entropy, which the kernel has by now.
func repriseReseed() {
	const getrandom = 318
	lock(&globalRand.lock)
	seed := &globalRand.seed
	linux.Syscall6(getrandom, uintptr(unsafe.Pointer(seed)), uintptr(len(seed)), 0, 0, 0, 0)
	globalRand.state.Init(*seed)
	unlock(&globalRand.lock)
	for mp := allm; mp != nil; mp = mp.alllink {
		mrandinit(mp)
	}
}

// repriseBeginFuzzing returns false unless the host wants a fuzz target's inputs to be its own.
//
//go:linkname repriseBeginFuzzing
func repriseBeginFuzzing() bool {
	if repriseRun.entry != "fuzz" {
		return false
	}
	repriseSnapshot(repriseEntryFunction)
	return true
}

// repriseOfferSeeds ends the run if it is a request to the harness's mutator, and not an input.
//
//go:linkname repriseOfferSeeds
func repriseOfferSeeds(seeds [][]byte) {
	if repriseShared().logComparisons != repriseMutantsWanted {
		return
	}
	for _, seed := range seeds {
		contents := uintptr(unsafe.Pointer(unsafe.SliceData(seed)))
		repriseCall(repriseCallRecord, contents, repriseRecordMutant<<32|uintptr(len(seed)))
	}
	repriseCall(repriseCallDone, 0, 0)
}

//go:linkname repriseEndFuzzing
func repriseEndFuzzing() {
	repriseBeforeExit(0)
	repriseCall(repriseCallDone, 0, 0)
}

// Nobody tells a service that the run is over, so it hands in its coverage whenever it rests.
func repriseBeforeIdle() {
	if repriseRun.entry == "" && mainStarted {
		repriseHandInCounters()
	}
}

func repriseBeforeExit(code int) {
	if !reprise.on {
		return
	}
	if code != 0 {
		repriseExcuseFailure()
	} else if repriseRun.hasBegun && reprise.patient == 0 && reprise.company {
		repriseLetOthersFinish()
		repriseLookForStuck(true, 0)
	}
	repriseHandInCounters()
}

// A timer that a test has left behind may well fail it, long after it would have exited.
func repriseExcuseFailure() {
	if repriseRun.inOvertime && getg() != reprise.patient.ptr() {
		gopark(nil, nil, waitReasonPanicWait, traceBlockForever, 1)
	}
}

// repriseLetOthersFinish runs the other goroutines until all have ended or wait, within limits.
func repriseLetOthersFinish() {
	const turns, turnsPerGoroutine, overtimeNs = 200, 8, 2e9
	if watcher := repriseWatcher.ptr(); watcher != nil && watcher.timer != nil {
		watcher.timer.stop()
	}
	reprise.patient.set(getg())
	reprise.patienceEnds = reprise.turns + turns + turnsPerGoroutine*int(allglen)
	end := nanotime() + overtimeNs
	for repriseObey(getg(), 1); reprise.turns < reprise.patienceEnds && repriseOthersAreLeft(); {
		next := repriseNextTimer()
		if next > end {
			return
		}
		repriseRun.inOvertime = true
		timeSleep(max(next-nanotime(), 0) + 1)
	}
}
