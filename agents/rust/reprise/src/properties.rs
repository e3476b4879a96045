//! Properties, and workloads whose input is their random choices.

use crate::runtime;

/// For a workload: takes the snapshot. It does nothing in a service, or outside a guest.
// In line, so that a program which never calls it is not taken for a workload.
#[inline]
pub fn setup_complete() {
    crate::flush_output();
    runtime::setup_complete();
}

/// A number that the search chooses. In a workload, the first also completes the set-up.
#[inline]
pub fn random() -> u64 {
    runtime::random()
}

/// `always!(CONDITION, "name")`: ends the run with a `logic` verdict unless the condition holds.
#[macro_export]
macro_rules! always {
    ($condition:expr, $name:literal $(,)?) => {
        $crate::property!("A", $name, $condition)
    };
}

/// `sometimes!(CONDITION, "name")`: some run should meet the condition, and the search tries to.
#[macro_export]
macro_rules! sometimes {
    ($condition:expr, $name:literal $(,)?) => {
        $crate::property!("S", $name, $condition)
    };
}

/// `reachable!("name")`: some run should get here.
#[macro_export]
macro_rules! reachable {
    ($name:literal) => {
        $crate::property!("R", $name, true)
    };
}

/// `never_reached!("name")`: a run that gets here ends with a `logic` verdict.
#[macro_export]
macro_rules! never_reached {
    ($name:literal) => {
        $crate::property!("U", $name, false)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! property {
    ($kind:literal, $name:literal, $condition:expr) => {{
        #[used]
        #[cfg_attr(target_os = "linux", link_section = "reprise_properties")]
        static PROPERTY: $crate::Property =
            $crate::Property::new(::std::concat!($kind, $name, "\0"));
        $crate::reprise_check_property_with(&PROPERTY, $condition)
    }};
}

/// Its kind and name, as a string of C.
#[doc(hidden)]
#[derive(Debug)]
#[repr(transparent)]
pub struct Property(*const u8);

// SAFETY: it points at a constant.
unsafe impl Sync for Property {}

impl Property {
    pub const fn new(text: &'static str) -> Self {
        assert!(text.len() > 1 && text.as_bytes()[text.len() - 1] == 0);
        Self(text.as_ptr())
    }
}

// The unmangled name marks this frame as the runtime's.
#[doc(hidden)]
#[inline(never)]
#[no_mangle]
pub fn reprise_check_property_with(property: &Property, holds: bool) {
    if !holds {
        crate::flush_output();
    }
    // SAFETY: `Property::new` has seen that the text has a kind, and ends with NUL.
    unsafe { runtime::reprise_check_property(&property.0, holds.into()) }
}
