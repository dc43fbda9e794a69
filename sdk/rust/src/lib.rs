//! What a Weir plugin written in Rust imports. A plugin is a library that registers one policy:
//!
//! ```
//! use weir::{jump, Params, Partitioner};
//!
//! weir::register!(setup);
//!
//! fn setup(_: &mut Params) -> Partitioner {
//!     Partitioner::new(|key| jump(key.hash(), key.partitions))
//! }
//! ```
//!
//! The broker runs several copies of a plugin and replaces them at will, so an answer must follow from the
//! callback's argument and the parameters alone. A panic's message and place reach the broker's log.
//!
//! The crate also compiles natively, so that a unit test can make a policy with [`configure`] and call it.
#![warn(missing_docs)]

mod flush;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod guest;
mod hash;
mod params;
mod partitioner;
mod record;
mod retention;
#[cfg(target_arch = "wasm32")]
mod wire;

pub use flush::{Flush, FlushPlan, Unsynced};
pub use hash::{hash, java_partition, jump, murmur2};
pub use params::{configure, Params, Value};
pub use partitioner::{Key, Partitioner};
pub use record::{Headers, Record};
pub use retention::{Partition, Retention, RetentionPlan, Segment};

/// Makes a setup function this module's plugin.
///
/// The function declares parameters, by reading them from its [`Params`], and returns a [`Partitioner`], a [`Flush`]
/// or a [`Retention`] for their values. It runs with the defaults, and again for each set of values. It must always
/// declare the same parameters and set the same callbacks.
#[macro_export]
macro_rules! register {
    ($setup:expr) => {
        #[cfg(target_arch = "wasm32")]
        #[no_mangle]
        extern "C" fn weir_v1_call(operation: u32, length: usize) -> u64 {
            $crate::guest::call($setup, operation, length)
        }

        // Keeps a native build from calling the plugin dead code.
        #[cfg(not(target_arch = "wasm32"))]
        const _: fn(&mut $crate::Params) = |params| drop($setup(params));
    };
}

/// Writes a line to the broker's log, which drops lines that come too fast. Natively it writes to standard error.
pub fn log(line: &str) {
    #[cfg(target_arch = "wasm32")]
    guest::log_line(line);
    #[cfg(not(target_arch = "wasm32"))]
    eprintln!("{line}");
}
