// These files join Go's runtime in a program from `reprise go`. Outside a guest they do nothing.
//
// This one is the monitor's interface, as in agents/abi.

package runtime

import (
	"internal/runtime/syscall/linux"
	"unsafe"
)

const (
	repriseSyscall = 184

	repriseCallHello      = 0
	repriseCallStep       = 1
	repriseCallSnapshot   = 2
	repriseCallDone       = 3
	repriseCallCrash      = 11
	repriseCallCounters   = 12
	repriseCallRecord     = 23
	repriseCallFiberNew   = 30
	repriseCallFiberRuns  = 31
	repriseCallFiberWakes = 32
	repriseCallArrive     = 33
	repriseCallChoose     = 34
	repriseCallIsLate     = 40

	repriseEntryFunction = 0
	repriseEntryTest     = 2

	repriseRead  = 1
	repriseWrite = 2
	repriseSync  = 3

	repriseMutantsWanted = 2
	repriseRecordMutant  = 6

	repriseMaxFibers = 32768
	repriseSiteSlots = 16384
)

type repriseComparison struct {
	kind, leftSize, rightSize, _ uint8
	left, right                  [30]uint8
}

// repriseMemory is struct reprise_shared.
type repriseMemory struct {
	fuel                   int64
	_                      uint8
	logComparisons         uint8
	running                bool
	_                      [5]uint8
	touchedCount           uint32
	_                      uint32
	comparisonCount        uint32
	inputSize              uint32
	_                      [32 + 32*24 + 32*4 + 8*16]uint8
	counters               [1 << 20]uint8
	touched                [65536]uint32
	input                  [1 << 20]uint8
	_                      [repriseSiteSlots + 32768*16]uint8
	comparisonHits, logged [repriseSiteSlots]uint8
	comparisons            [4096]repriseComparison
}

const (
	repriseSharedAddress uintptr = 0xffffffff7fa00000
	repriseLevelsAddress         = repriseSharedAddress + 0x3e0000
)

//go:nosplit
func repriseShared() *repriseMemory {
	return (*repriseMemory)(unsafe.Pointer(repriseSharedAddress))
}

// repriseLevel is the rank that the plan gives gp at present. The highest runs first.
//
//go:nosplit
func repriseLevel(gp *g) int32 {
	if gp.reprise.fiber == 0 {
		return 0
	}
	levels := (*[repriseMaxFibers]int32)(unsafe.Pointer(repriseLevelsAddress))
	return levels[gp.reprise.fiber%repriseMaxFibers]
}

// No goroutine's level is above this.
func repriseTopLevel() int32 { return *(*int32)(unsafe.Pointer(repriseLevelsAddress - 4)) }

// repriseCall returns 0 if the call fails, as each does outside a guest.
//
//go:nosplit
func repriseCall(call, a, b uintptr) uintptr {
	result, _, errno := linux.Syscall6(repriseSyscall, call, a, b, 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return result
}

// repriseInput is valid until the next snapshot.
//
//go:linkname repriseInput
func repriseInput() []byte {
	shared := repriseShared()
	return shared.input[:shared.inputSize]
}
