//! The items that requests and replies are made of. Numbers are little-endian, as WebAssembly's memory is.

use crate::{Segment, Value};

const INT: i32 = 1;
const FLOAT: i32 = 2;
const BOOL: i32 = 3;
const STRING: i32 = 4;

/// # Safety
///
/// Every pattern of bits must be a value of the type, and it must have no padding.
pub unsafe trait Plain {}
unsafe impl Plain for u8 {}
unsafe impl Plain for i32 {}
unsafe impl Plain for u32 {}
unsafe impl Plain for i64 {}
unsafe impl Plain for u64 {}
unsafe impl Plain for Segment {}

/// Sees the same memory as values of another type.
pub fn cast<From: Plain, To: Plain>(values: &mut [From]) -> &mut [To] {
    // SAFETY: both types are Plain.
    let (before, cast, _) = unsafe { values.align_to_mut() };
    assert!(before.is_empty(), "the request is not aligned");
    cast
}

/// Takes a request apart, in place.
pub struct Reader<'a>(pub &'a mut [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> &'a mut [u8] {
        let taken;
        (taken, self.0) = std::mem::take(&mut self.0).split_at_mut(length);
        taken
    }

    fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N));
        array
    }

    /// Takes values where they lie, which must be at their alignment.
    pub fn view<T: Plain>(&mut self, count: usize) -> &'a mut [T] {
        cast(self.take(count * size_of::<T>()))
    }

    pub fn int32(&mut self) -> i32 {
        i32::from_le_bytes(self.array())
    }

    pub fn int64(&mut self) -> i64 {
        i64::from_le_bytes(self.array())
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.int32()).ok()?;
        Some(self.take(length))
    }

    pub fn value(&mut self) -> Value {
        match self.int32() {
            INT => Value::Int(self.int64()),
            FLOAT => Value::Float(f64::from_le_bytes(self.array())),
            BOOL => Value::Bool(self.int32() != 0),
            _ => Value::String(String::from_utf8_lossy(self.bytes().unwrap_or_default()).into()),
        }
    }
}

/// Builds a reply.
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn int32(&mut self, number: i32) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    pub fn int64(&mut self, number: i64) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    pub fn bytes(&mut self, bytes: Option<&[u8]>) {
        self.int32(bytes.map_or(-1, |bytes| bytes.len() as i32));
        self.0.extend_from_slice(bytes.unwrap_or_default());
    }

    pub fn value(&mut self, value: &Value) {
        match value {
            Value::Int(number) => {
                self.int32(INT);
                self.int64(*number);
            }
            Value::Float(number) => {
                self.int32(FLOAT);
                self.int64(number.to_bits() as i64);
            }
            Value::Bool(switch) => {
                self.int32(BOOL);
                self.int32((*switch).into());
            }
            Value::String(text) => {
                self.int32(STRING);
                self.bytes(Some(text.as_bytes()));
            }
        }
    }
}
