package atomic

import "unsafe"

// These are reprise_event_kind.
const (
	repriseRead  = 1
	repriseWrite = 2
)

//go:linkname repriseUseAtomic runtime.repriseUseAtomic
func repriseUseAtomic(object, kind uintptr)

func repriseUse[T any](object *T, kind uintptr) {
	repriseUseAtomic(uintptr(unsafe.Pointer(object)), kind)
}
