/// What a retention policy is told. Times are Unix milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Partition<'a> {
    /// The time.
    pub now: i64,
    /// The log start offset.
    pub start: i64,
    /// The offset after the last record that consumers can read.
    pub end: i64,
    /// From oldest to newest.
    pub segments: &'a [Segment],
    /// One offset for each group that reads the topic: -1 if it has committed none here.
    pub committed: &'a [i64],
    /// The topic's `retention.ms`, if it sets a limit.
    pub retention_millis: Option<i64>,
    /// The topic's `retention.bytes`, if it sets a limit.
    pub retention_bytes: Option<i64>,
    /// The free space of the disk that holds the partition.
    pub free_disk_bytes: i64,
    /// The size of that disk.
    pub total_disk_bytes: i64,
}

/// One file of a partition.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)] // read in place from the broker's request
pub struct Segment {
    /// Its first offset.
    pub base: i64,
    /// The offset after its last.
    pub end: i64,
    /// Its size.
    pub bytes: i64,
    /// When its first record was appended.
    pub created: i64,
    /// The largest timestamp of its records.
    pub newest: i64,
}

/// A retention policy's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RetentionPlan {
    /// The new log start offset. The broker clamps it to what is safe.
    pub start: i64,
    /// The size at which the partition refuses producers, if above 0.
    pub cap_bytes: i64,
}

impl RetentionPlan {
    /// Deletes what lies before `start`, and sets no cap.
    pub const fn start_at(start: i64) -> Self {
        Self { start, cap_bytes: 0 }
    }
}

/// Decides what a partition may forget. If it panics or runs out of fuel, nothing is deleted.
pub struct Retention(Box<dyn Fn(Partition) -> RetentionPlan>);

impl Retention {
    /// `retain` is called for each partition from time to time.
    pub fn new(retain: impl Fn(Partition) -> RetentionPlan + 'static) -> Self {
        Self(Box::new(retain))
    }

    /// Returns the policy's answer.
    pub fn retain(&self, partition: Partition) -> RetentionPlan {
        self.0(partition)
    }
}
