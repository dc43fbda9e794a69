use std::borrow::Cow;

use crate::Record;

/// An order key, with what the broker knows about it.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    /// The key itself.
    pub bytes: &'a [u8],
    /// The partition that held the key's latest record when the topic last changed, if that is still active.
    pub home: Option<usize>,
    /// The number of active partitions.
    pub partitions: usize,
    /// The number of active partitions before the topic last changed.
    pub previous: usize,
}

impl Key<'_> {
    /// Returns the key's 64-bit FNV-1a hash.
    #[inline]
    pub fn hash(&self) -> u64 {
        crate::hash(self.bytes)
    }
}

/// A run of keys as the broker sends it.
pub(crate) struct Placement<'a> {
    pub partitions: usize,
    pub previous: usize,
    /// Each key's home, or -1, which gives way to its answer.
    pub answers: &'a mut [i32],
    pub lengths: &'a [u32],
    /// The keys, end to end.
    pub keys: &'a [u8],
}

type DeriveKey = dyn for<'a> Fn(Record<'a>) -> Option<Cow<'a, [u8]>>;

/// Decides where keys go. If a callback panics or runs out of fuel, the batch is refused.
pub struct Partitioner {
    /// Takes a whole run, so that the author's callback is compiled into the loop.
    pub(crate) place_each: Box<dyn Fn(Placement)>,
    pub(crate) key: Option<Box<DeriveKey>>,
    pub(crate) homes: bool,
}

impl Partitioner {
    /// `place` returns the key's partition, from 0 up to but not including `key.partitions`.
    pub fn new(place: impl Fn(Key) -> usize + 'static) -> Self {
        Self { place_each: Box::new(move |run| place_each(run, &place)), key: None, homes: false }
    }

    /// Asks the broker where each key last lived. Without it no key has a home.
    pub fn with_homes(self) -> Self {
        Self { homes: true, ..self }
    }

    /// `key` returns what must stay in order, or `None` to leave the record where its producer put it. Without it
    /// that is the record key. A topic accepts a plugin that sets it only with `order.awaited=true`.
    ///
    /// ```
    /// # use weir::{jump, Headers, Partitioner, Record};
    /// let by_tenant = Partitioner::new(|key| jump(key.hash(), key.partitions))
    ///     .with_key(|record| record.header("tenant").map(Into::into));
    ///
    /// let headers = Headers::new(&[("tenant", Some(b"old")), ("id", None), ("tenant", Some(b"acme"))]);
    /// let record = Record { headers: headers.bytes(), ..Record::default() };
    /// assert_eq!(by_tenant.key(record).unwrap().as_ref(), b"acme");
    /// assert_eq!(by_tenant.key(Record::default()), None);
    /// ```
    pub fn with_key(self, key: impl for<'a> Fn(Record<'a>) -> Option<Cow<'a, [u8]>> + 'static) -> Self {
        Self { key: Some(Box::new(key)), ..self }
    }

    /// Returns the record's order key, as the broker would get it.
    pub fn key<'a>(&self, record: Record<'a>) -> Option<Cow<'a, [u8]>> {
        match &self.key {
            Some(derive) => derive(record),
            None => record.key.map(Cow::Borrowed),
        }
    }

    /// Returns the key's partition, as the broker would get it: the home is hidden unless it was asked for.
    pub fn place(&self, key: Key) -> usize {
        let mut answers = [key.home.filter(|_| self.homes).map_or(-1, |home| home as i32)];
        (self.place_each)(Placement {
            partitions: key.partitions,
            previous: key.previous,
            answers: &mut answers,
            lengths: &[key.bytes.len() as u32],
            keys: key.bytes,
        });
        answers[0] as usize
    }
}

/// Never inlined, so that a stack says which callback failed.
#[inline(never)]
fn place_each(run: Placement, place: &impl Fn(Key) -> usize) {
    let Placement { partitions, previous, answers, lengths, mut keys } = run;
    for (answer, &length) in answers.iter_mut().zip(lengths) {
        let bytes;
        (bytes, keys) = keys.split_at(length as usize);
        let home = usize::try_from(*answer).ok();
        // An answer that is out of range must stay so.
        *answer = place(Key { bytes, home, partitions, previous }).min(i32::MAX as usize) as i32;
    }
}
