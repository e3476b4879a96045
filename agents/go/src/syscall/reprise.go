package syscall

import _ "unsafe" // For go:linkname.

//go:linkname repriseAfterSyscall runtime.repriseAfterSyscall
func repriseAfterSyscall()
