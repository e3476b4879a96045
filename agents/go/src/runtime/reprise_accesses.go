//go:build !race

// Without the race detector, the compiler's calls to it make loads and stores places to switch.

package runtime

import "internal/runtime/sys"

//go:nosplit
func repriseAccess(kind, site, address uintptr) {
	const accessesPerSite = 8
	repriseStep()
	gp := getg()
	if reprise.company && address-gp.stack.lo >= gp.stack.hi-gp.stack.lo &&
		repriseCountHit(site, accessesPerSite) {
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
