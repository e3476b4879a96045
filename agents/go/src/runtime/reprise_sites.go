// The places where a goroutine can be switched out, and the choices that the test case makes.
// A site is the call in the program's code, however deep in the library the operation is.

package runtime

import (
	"internal/stringslite"
	"unsafe"
)

type repriseCode uint8

const (
	repriseProgramCode repriseCode = iota + 1
	repriseLibraryCode             // It acts for its caller.
	repriseAtomicCode
	repriseTestingCode // What it does for itself is not worth searching.
)

// By return address, which is in the upper bits.
var repriseKnownCode [1024]uintptr

func repriseCodeAt(pc uintptr) repriseCode {
	known := &repriseKnownCode[pc/4%uintptr(len(repriseKnownCode))]
	if *known>>8 != pc {
		*known = pc<<8 | uintptr(repriseCodeIn(funcname(findfunc(pc))))
	}
	return repriseCode(*known)
}

func repriseCodeIn(function string) repriseCode {
	pkg, _, _ := stringslite.Cut(function, ".")
	switch pkg {
	case "sync/atomic":
		return repriseAtomicCode
	case "testing", "":
		return repriseTestingCode
	case "runtime", "sync", "context", "reflect", "time", "syscall", "os", "fmt", "log", "maps":
		return repriseLibraryCode
	}
	if stringslite.HasPrefix(pkg, "internal/") {
		return repriseLibraryCode
	}
	return repriseProgramCode
}

// repriseSite follows frame pointers out of the library. It returns 0 if that leads to no code of
// the program, or if `direct` and the library is more than sync/atomic.
func repriseSite(frame uintptr, direct bool) uintptr {
	for depth := 0; depth < 16 && frame != 0; depth++ {
		words := (*[2]uintptr)(unsafe.Pointer(frame))
		switch code := repriseCodeAt(words[1]); {
		case code == repriseProgramCode:
			return words[1]
		case code == repriseTestingCode, code == repriseLibraryCode && direct:
			return 0
		}
		frame = words[0]
	}
	return 0
}

// repriseCallerSite is the site of the hook whose frame this is, or 0.
//
//go:nosplit
func repriseCallerSite(frame uintptr, direct bool) (site uintptr) {
	if repriseMayYield(getg()) {
		systemstack(func() { site = repriseSite(frame, direct) })
	}
	return
}

const repriseHitSlots = 1 << 15

// How often each goroutine has come to each site. An arrival is a call to the monitor, which logs
// only the first ones anyway.
var repriseHits struct{ operations, accesses [repriseHitSlots]uint8 }

//go:nosplit
func repriseHitSlot(site uintptr) uintptr {
	return (site/4 + uintptr(getg().reprise.fiber)*2473) % repriseHitSlots
}

//go:nosplit
func repriseOperate(kind, site, object uintptr) {
	const operationsPerSite, stepsPerOperation = 250, 4
	if site == 0 {
		return
	}
	if hits := &repriseHits.operations[repriseHitSlot(site)]; *hits < operationsPerSite {
		*hits++
		repriseArrive(kind, site, object)
	} else {
		repriseShared().fuel -= stepsPerOperation
		repriseRefuel()
	}
}

//go:nosplit
func repriseArrive(kind, site, object uintptr) {
	gp := getg()
	if !repriseMayYield(gp) {
		return
	}
	repriseYieldIfOutranked(gp)
	// Coroutines take turns without the scheduler.
	repriseAnnounce(gp.reprise.fiber)
	repriseObey(gp, repriseCall(repriseCallArrive, kind<<56|site, object))
}

//go:linkname repriseUse
//go:noinline
//go:nosplit
func repriseUse(object, kind uintptr) {
	if reprise.company {
		repriseOperate(kind, repriseCallerSite(getfp(), false), object)
	}
}

//go:linkname repriseUseAtomic
//go:noinline
//go:nosplit
func repriseUseAtomic(object, kind uintptr) {
	if reprise.company {
		repriseOperate(kind, repriseCallerSite(getfp(), true), object)
	}
}

//go:nosplit
func repriseUseChannel(c *hchan, kind uintptr) {
	if c != nil {
		repriseUse(uintptr(unsafe.Pointer(c)), kind)
	}
}

func repriseBeforeSelect(cases []scase) {
	for i := 0; reprise.company && i < len(cases); i++ {
		repriseUseChannel(cases[i].c, repriseSync)
	}
}

// With one processor, no channel changes under us.
func repriseCanProceed(c *hchan, sends bool) bool {
	switch {
	case c == nil:
		return false
	case sends:
		return c.closed != 0 || c.recvq.first != nil || c.qcount < c.dataqsiz
	default:
		return c.closed != 0 || c.sendq.first != nil || c.qcount > 0
	}
}

// repriseOrderSelect puts the case that the test case chooses first, if several can proceed.
// Option N is the Nth case, or the next one that can proceed, so it keeps its meaning in a loop.
//
//go:noinline
func repriseOrderSelect(cases []scase, order []uint16, sends int) {
	possible := 0
	for i := 0; reprise.on && i < len(cases); i++ {
		if repriseCanProceed(cases[i].c, i < sends) {
			possible++
		}
	}
	if possible < 2 {
		return
	}
	site := repriseCallerSite(getfp(), false)
	if site == 0 {
		return
	}
	chosen := int(repriseCall(repriseCallChoose, site, uintptr(len(cases))))
	for !repriseCanProceed(cases[chosen].c, chosen < sends) {
		chosen = (chosen + 1) % len(cases)
	}
	for i := range order {
		if int(order[i]) == chosen {
			order[0], order[i] = order[i], order[0]
		}
	}
}

// repriseMapStart returns the slot at which a range over a map starts. For a map that fits one
// group, that is its whole order. The rest of a larger one's comes from the entropy.
//
//go:linkname repriseMapStart
//go:noinline
func repriseMapStart(entries uint64) uint64 {
	const groupSlots = 8
	start := rand()
	if !reprise.on || entries < 2 {
		return start
	}
	if site := repriseCallerSite(getfp(), false); site != 0 {
		return start&^(groupSlots-1) | uint64(repriseCall(repriseCallChoose, site, groupSlots))
	}
	return start
}

// repriseStep moves virtual time by one edge, and returns true if the monitor wants to know.
//
//go:nosplit
func repriseStep() bool {
	shared := repriseShared()
	shared.fuel--
	return shared.fuel <= 0
}

// repriseRefuel may end the goroutine's time slice.
//
//go:nosplit
func repriseRefuel() {
	if repriseShared().fuel > 0 {
		return
	}
	answer := repriseCall(repriseCallStep, 0, 0)
	if gp := getg(); repriseMayYield(gp) {
		repriseObey(gp, answer)
	}
}
