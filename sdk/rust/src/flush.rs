use std::time::Duration;

/// What a power cut would cost the topic, the write at hand included.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unsynced {
    /// All unsynced bytes.
    pub bytes: i64,
    /// All unsynced records.
    pub records: i64,
    /// The age of the oldest unsynced record.
    pub age: Duration,
    /// The bytes of the write at hand.
    pub write_bytes: i64,
    /// The records of the write at hand.
    pub write_records: i64,
    /// What the producer asked for: 0, 1 or -1 for all.
    pub acks: i16,
}

/// A flush policy's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlushPlan {
    /// Zero to sync now, a delay, or `None` to leave syncing to the kernel and to checkpoints.
    pub sync_within: Option<Duration>,
    /// Holds the acknowledgement, and consumers, until the sync. It cannot go with no sync.
    pub wait: bool,
    /// Starts writing the bytes out without waiting for them.
    pub write_behind: bool,
}

impl FlushPlan {
    /// Sync now, and acknowledge after that.
    pub const DURABLE: Self = Self { sync_within: Some(Duration::ZERO), wait: true, write_behind: false };
}

/// Decides when a topic's records are synced. If it panics or runs out of fuel, the topic behaves as `durable`.
pub struct Flush(Box<dyn Fn(Unsynced) -> FlushPlan>);

impl Flush {
    /// `decide` is called once for each topic of a Produce request.
    pub fn new(decide: impl Fn(Unsynced) -> FlushPlan + 'static) -> Self {
        Self(Box::new(decide))
    }

    /// Returns the policy's answer.
    pub fn decide(&self, unsynced: Unsynced) -> FlushPlan {
        self.0(unsynced)
    }
}
