package maps

import _ "unsafe" // For go:linkname.

//go:linkname repriseMapStart runtime.repriseMapStart
func repriseMapStart(entries uint64) uint64
