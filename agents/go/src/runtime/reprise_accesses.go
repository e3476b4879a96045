//go:build !race

// Without the race detector, the compiler's calls to it make loads and stores places to switch.

package runtime

import "internal/runtime/sys"

// An access is an arrival only the first few times that a goroutine makes it. After that its count
// comes round now and then, and time moves a little, so that a loop which spins on it gives way.
const repriseAccessesPerSite = 8

//go:nosplit
func repriseCountAccess(site uintptr) bool {
	hits := &repriseHits.accesses[repriseHitSlot(site)]
	*hits++
	return *hits <= repriseAccessesPerSite
}

//go:nosplit
func repriseAccess(kind, site, address uintptr) {
	const stepsPerRound = 32
	gp := getg()
	if hits := &repriseHits.accesses[repriseHitSlot(site)]; *hits == 0 {
		*hits = repriseAccessesPerSite
		repriseShared().fuel -= stepsPerRound
		repriseRefuel()
	} else if reprise.company && address-gp.stack.lo >= gp.stack.hi-gp.stack.lo {
		repriseArrive(kind, site, address)
	}
}

//go:nosplit
func raceread(address uintptr) {
	if site := sys.GetCallerPC(); reprise.on && repriseCountAccess(site) {
		repriseAccess(repriseRead, site, address)
	}
}

//go:nosplit
func racewrite(address uintptr) {
	if site := sys.GetCallerPC(); reprise.on && repriseCountAccess(site) {
		repriseAccess(repriseWrite, site, address)
	}
}

//go:nosplit
func racereadrange(address, _ uintptr) {
	if site := sys.GetCallerPC(); reprise.on && repriseCountAccess(site) {
		repriseAccess(repriseRead, site, address)
	}
}

//go:nosplit
func racewriterange(address, _ uintptr) {
	if site := sys.GetCallerPC(); reprise.on && repriseCountAccess(site) {
		repriseAccess(repriseWrite, site, address)
	}
}

//go:nosplit
func racefuncenter(uintptr) {
	if reprise.on && repriseStep() {
		repriseRefuel()
	}
}

//go:nosplit
func racefuncexit() {}
