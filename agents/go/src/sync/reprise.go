package sync

import "unsafe"

// These are reprise_event_kind.
const (
	repriseRead     = 1
	repriseWrite    = 2
	repriseSync     = 3
	repriseLock     = 11
	repriseReadLock = 12
	repriseUnlock   = 13
)

//go:linkname runtime_repriseUse runtime.repriseUse
func runtime_repriseUse(object, kind uintptr)

func repriseUse[T any](object *T, kind uintptr) {
	runtime_repriseUse(uintptr(unsafe.Pointer(object)), kind)
}
