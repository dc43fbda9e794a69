//! The plugin's side of version 1 of the ABI. Only `register!` needs this module.

use std::cell::RefCell;
use std::time::Duration;

use crate::partitioner::Placement;
use crate::wire::{cast, Reader, Writer};
use crate::{configure, Flush, Params, Partition, Partitioner, Record, Retention, Unsynced};

const DESCRIBE: u32 = 0;
const CONFIGURE: u32 = 1;
const KEYS: u32 = 2;
const PLACE: u32 = 3;
const FLUSH: u32 = 4;
const RETAIN: u32 = 5;

#[link(wasm_import_module = "weir_v1")]
extern "C" {
    #[link_name = "log"]
    fn weir_log(text: *const u8, length: usize);
    #[link_name = "fail"]
    fn weir_fail(text: *const u8, length: usize) -> !;
}

pub(crate) fn log_line(line: &str) {
    // SAFETY: the host only reads the text.
    unsafe { weir_log(line.as_ptr(), line.len()) }
}

fn report_panic(panic: &std::panic::PanicHookInfo) {
    let text = panic.to_string().replacen('\n', " ", 1);
    // SAFETY: the host only reads the text.
    unsafe { weir_fail(text.as_ptr(), text.len()) }
}

/// What a setup function may return.
pub enum Policy {
    Partitioner(Partitioner),
    Flush(Flush),
    Retention(Retention),
}

macro_rules! policy_from {
    ($($kind:ident),*) => {$(
        impl From<$kind> for Policy {
            fn from(policy: $kind) -> Self {
                Self::$kind(policy)
            }
        }
    )*};
}
policy_from!(Partitioner, Flush, Retention);

impl Policy {
    /// Returns its kind, whether it derives keys and whether it wants homes.
    fn shape(&self) -> [i32; 3] {
        match self {
            Self::Partitioner(policy) => [1, policy.key.is_some().into(), policy.homes.into()],
            Self::Flush(_) => [2, 0, 0],
            Self::Retention(_) => [3, 0, 0],
        }
    }
}

/// An instance has one thread and one set of parameters.
struct Instance {
    /// Words, for their alignment.
    room: Vec<u64>,
    reply: Writer,
    policy: Option<Policy>,
}

thread_local! {
    static INSTANCE: RefCell<Instance> =
        const { RefCell::new(Instance { room: Vec::new(), reply: Writer(Vec::new()), policy: None }) };
}

#[no_mangle]
extern "C" fn _initialize() {
    std::panic::set_hook(Box::new(report_panic));
}

#[no_mangle]
extern "C" fn weir_v1_buffer(size: usize) -> *mut u64 {
    INSTANCE.with_borrow_mut(|instance| {
        instance.room = Vec::new(); // so that the new room can take its place
        instance.room = vec![0; size.div_ceil(8)];
        instance.room.as_mut_ptr()
    })
}

pub fn call<P: Into<Policy>>(setup: fn(&mut Params) -> P, operation: u32, length: usize) -> u64 {
    INSTANCE.with_borrow_mut(|Instance { room, reply, policy }| {
        let request = Reader(&mut cast(room)[..length]);
        reply.0.clear();
        match (operation, &*policy) {
            (PLACE, Some(Policy::Partitioner(policy))) => return serve_place(policy, request),
            (KEYS, Some(Policy::Partitioner(policy))) => serve_keys(policy, request, reply),
            (FLUSH, Some(Policy::Flush(policy))) => serve_flush(policy, request, reply),
            (RETAIN, Some(Policy::Retention(policy))) => serve_retain(policy, request, reply),
            (DESCRIBE, _) => serve_describe(setup, reply),
            (CONFIGURE, _) => match serve_configure(setup, request) {
                Ok(configured) => *policy = Some(configured),
                Err(refusal) => reply.0 = refusal.into(),
            },
            _ => panic!("operation {operation} is not for this plugin"),
        }
        locate(&reply.0)
    })
}

fn locate<T>(reply: &[T]) -> u64 {
    ((reply.as_ptr() as u64) << 32) | size_of_val(reply) as u64
}

fn serve_describe<P: Into<Policy>>(setup: fn(&mut Params) -> P, reply: &mut Writer) {
    let mut params = Params::default();
    for number in setup(&mut params).into().shape() {
        reply.int32(number);
    }
    reply.int32(params.declared.len() as i32);
    for param in &params.declared {
        reply.bytes(Some(param.name.as_bytes()));
        reply.bytes(Some(param.doc.as_bytes()));
        reply.value(&param.default);
    }
}

fn serve_configure<P: Into<Policy>>(setup: fn(&mut Params) -> P, mut request: Reader) -> Result<Policy, String> {
    let mut defaults = Params::default();
    let described = setup(&mut defaults).into().shape();
    let values: Vec<_> = defaults.declared.iter().map(|param| (param.name.as_str(), request.value())).collect();
    let policy = configure(setup, &values)?.into();
    if policy.shape() != described {
        return Err("with_key and with_homes must not depend on the parameters' values".into());
    }
    Ok(policy)
}

fn serve_keys(policy: &Partitioner, mut request: Reader, reply: &mut Writer) {
    for _ in 0..request.int32() {
        let (key, value, headers) = (request.bytes(), request.bytes(), request.bytes().unwrap_or_default());
        reply.bytes(policy.key(Record { key, value, headers }).as_deref());
    }
}

fn serve_place(policy: &Partitioner, mut request: Reader) -> u64 {
    let (partitions, previous, count) = (request.int32() as usize, request.int32() as usize, request.int32() as usize);
    let (answers, lengths) = (request.view(count), request.view(count));
    (policy.place_each)(Placement { partitions, previous, answers, lengths, keys: request.0 });
    locate(answers)
}

fn serve_flush(policy: &Flush, mut request: Reader, reply: &mut Writer) {
    let plan = policy.decide(Unsynced {
        bytes: request.int64(),
        records: request.int64(),
        age: Duration::from_nanos(request.int64().max(0) as u64),
        write_bytes: request.int64(),
        write_records: request.int64(),
        acks: request.int64() as i16,
    });
    reply.int64(plan.sync_within.map_or(-1, |delay| delay.as_nanos().try_into().unwrap_or(i64::MAX)));
    reply.int32(plan.wait.into());
    reply.int32(plan.write_behind.into());
}

fn serve_retain(policy: &Retention, mut request: Reader, reply: &mut Writer) {
    let numbers = request.view::<i64>(9);
    let limit = |number: i64| (number >= 0).then_some(number);
    let plan = policy.retain(Partition {
        now: numbers[0],
        start: numbers[1],
        end: numbers[2],
        retention_millis: limit(numbers[3]),
        retention_bytes: limit(numbers[4]),
        free_disk_bytes: numbers[5],
        total_disk_bytes: numbers[6],
        segments: request.view(numbers[7] as usize),
        committed: request.view(numbers[8] as usize),
    });
    reply.int64(plan.start);
    reply.int64(plan.cap_bytes);
}
