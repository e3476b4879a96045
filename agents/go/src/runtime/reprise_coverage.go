// Edges and comparisons, from the compiler's instrumentation for libFuzzer.

package runtime

import (
	"internal/runtime/sys"
	"unsafe"
)

// The linker puts these around the counters, which the program's code counts in line.
var __start___sancov_cntrs, __stop___sancov_cntrs [0]byte

var repriseFirstCounter uintptr

func repriseCounters() []uint8 {
	start := unsafe.Pointer(&__start___sancov_cntrs)
	return unsafe.Slice((*uint8)(start), uintptr(unsafe.Pointer(&__stop___sancov_cntrs))-uintptr(start))
}

func repriseReserveCounters() {
	count := uintptr(len(repriseCounters()))
	identity := count<<32 ^ firstmoduledata.etext - firstmoduledata.text
	repriseFirstCounter = repriseCall(repriseCallCounters, count, identity)
}

// repriseHandInCounters moves the counts to where the host reads them.
func repriseHandInCounters() {
	shared, counters := repriseShared(), repriseCounters()
	for i := 0; i < len(counters); i++ {
		for i+32 < len(counters) {
			words := (*[4]uint64)(unsafe.Pointer(&counters[i]))
			if words[0]|words[1]|words[2]|words[3] != 0 {
				break
			}
			i += 32
		}
		if counters[i] == 0 {
			continue
		}
		counter := 1 + (repriseFirstCounter+uintptr(i))%uintptr(len(shared.counters)-1)
		hits := &shared.counters[counter]
		if *hits == 0 && int(shared.touchedCount) < len(shared.touched) {
			shared.touched[shared.touchedCount] = uint32(counter)
			shared.touchedCount++
		}
		*hits += min(counters[i], 255-*hits)
		counters[i] = 0
	}
}

// These are reprise_comparison_kind.
const (
	repriseCompareIntegers = iota
	repriseCompareConstant
	repriseCompareMemory
)

// repriseLogComparison logs each pair of operands once, and only so many for one site.
func repriseLogComparison(site uintptr, kind uint8, left, right string) {
	const perSite = 64
	shared := repriseShared()
	hits := &shared.comparisonHits[site/4%repriseSiteSlots]
	if left == right || *hits >= perSite || int(shared.comparisonCount) >= len(shared.comparisons) {
		return
	}
	entry := repriseComparison{kind: kind}
	entry.leftSize = uint8(copy(entry.left[:], left))
	entry.rightSize = uint8(copy(entry.right[:], right))
	hash := memhash(noescape(unsafe.Pointer(&entry)), 0, unsafe.Sizeof(entry))
	logged, bit := &shared.logged[hash%uintptr(len(shared.comparisons))], uint8(1)<<(hash>>61)
	if *logged&bit == 0 {
		*logged |= bit
		*hits++
		shared.comparisons[shared.comparisonCount] = entry
		shared.comparisonCount++
	}
}

//go:nosplit
func repriseStepsToMonitor() bool {
	return reprise.on && (repriseStep() || repriseShared().logComparisons != 0)
}

//go:nosplit
func repriseCompare(site uintptr, kind uint8, size int, left, right uint64) {
	repriseRefuel()
	if repriseShared().logComparisons != 0 {
		systemstack(func() {
			operands := [2]uint64{left, right}
			bytes := unsafe.String((*byte)(noescape(unsafe.Pointer(&operands))), 16)
			repriseLogComparison(site, kind, bytes[:size], bytes[8:8+size])
		})
	}
}

//go:nosplit
func libfuzzerHookStrCmp(left, right string, _ uint) {
	if reprise.on && repriseShared().logComparisons != 0 {
		site := sys.GetCallerPC()
		systemstack(func() { repriseLogComparison(site, repriseCompareMemory, left, right) })
	}
}

//go:nosplit
func libfuzzerHookEqualFold(left, right string, _ uint) { libfuzzerHookStrCmp(left, right, 0) }

//go:nosplit
func libfuzzerTraceCmp1(left, right uint8, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareIntegers, 1, uint64(left), uint64(right))
	}
}

//go:nosplit
func libfuzzerTraceCmp2(left, right uint16, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareIntegers, 2, uint64(left), uint64(right))
	}
}

//go:nosplit
func libfuzzerTraceCmp4(left, right uint32, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareIntegers, 4, uint64(left), uint64(right))
	}
}

//go:nosplit
func libfuzzerTraceCmp8(left, right uint64, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareIntegers, 8, left, right)
	}
}

//go:nosplit
func libfuzzerTraceConstCmp1(left, right uint8, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareConstant, 1, uint64(left), uint64(right))
	}
}

//go:nosplit
func libfuzzerTraceConstCmp2(left, right uint16, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareConstant, 2, uint64(left), uint64(right))
	}
}

//go:nosplit
func libfuzzerTraceConstCmp4(left, right uint32, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareConstant, 4, uint64(left), uint64(right))
	}
}

//go:nosplit
func libfuzzerTraceConstCmp8(left, right uint64, _ uint) {
	if repriseStepsToMonitor() {
		repriseCompare(sys.GetCallerPC(), repriseCompareConstant, 8, left, right)
	}
}
