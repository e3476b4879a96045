//go:build !race

// Without the race detector, the compiler's calls to it make loads and stores places to switch.

package runtime

import "internal/runtime/sys"

// Each arrival is a call to the monitor, so only a goroutine's first few at a site count.
const repriseAccessesPerSite = 8

var repriseAccesses [1 << 15]uint8

//go:nosplit
func repriseAccess(kind, site, address uintptr) {
	repriseStep()
	gp := getg()
	if !reprise.company || address-gp.stack.lo < gp.stack.hi-gp.stack.lo {
		return
	}
	hits := &repriseAccesses[(site/4+uintptr(gp.reprise.fiber)*2473)%uintptr(len(repriseAccesses))]
	if *hits < repriseAccessesPerSite {
		*hits++
		repriseArrive(kind, site, address)
	}
}

//go:nosplit
func raceread(address uintptr) {
	if reprise.on {
		repriseAccess(repriseRead, sys.GetCallerPC(), address)
	}
}

//go:nosplit
func racewrite(address uintptr) {
	if reprise.on {
		repriseAccess(repriseWrite, sys.GetCallerPC(), address)
	}
}

//go:nosplit
func racereadrange(address, _ uintptr) {
	if reprise.on {
		repriseAccess(repriseRead, sys.GetCallerPC(), address)
	}
}

//go:nosplit
func racewriterange(address, _ uintptr) {
	if reprise.on {
		repriseAccess(repriseWrite, sys.GetCallerPC(), address)
	}
}

//go:nosplit
func racefuncenter(uintptr) {
	if reprise.on {
		repriseShared().fuel--
	}
}

//go:nosplit
func racefuncexit() {}
