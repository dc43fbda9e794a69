//! Echoes all that the SDK hands it. The test appends the line that registers one of the three.
#![allow(dead_code)]

use std::time::Duration;
use weir::*;

fn fold(numbers: impl IntoIterator<Item = i64>) -> i64 {
    numbers.into_iter().fold(0, |sum: i64, n| sum.wrapping_mul(31).wrapping_add(n)) & i64::MAX
}

#[inline(never)]
fn give_up(key: Key) {
    log("giving up");
    assert!(key.partitions == 0, "no tenant");
}

fn partitioner(params: &mut Params) -> Partitioner {
    let shift = params.int("shift", -3, "a number");
    let scale = params.float("scale", 1.5, "a fraction");
    let loud = params.bool("loud", true, "a switch");
    let header = params.string("header", "tenant", "a text");
    if shift > 100 {
        params.refuse("shift is too large");
    }
    Partitioner::new(move |key| {
        match key.bytes {
            b"fail" => give_up(key),
            b"far" => return usize::MAX,
            _ => {}
        }
        let numbers = [
            key.hash() as i64,
            jump(key.hash(), key.partitions) as i64,
            murmur2(key.bytes).into(),
            java_partition(key.bytes, key.partitions) as i64,
            key.home.map_or(-1, |home| home as i64),
            key.previous as i64,
            shift,
            (scale * 100.0) as i64,
            loud.into(),
        ];
        (fold(numbers) % key.partitions as i64) as usize
    })
    .with_homes()
    .with_key(move |record| record.header(&header).or(record.key).or(record.value).map(Into::into))
}

fn flush(_: &mut Params) -> Flush {
    Flush::new(|u| {
        let numbers = [u.bytes, u.records, u.age.as_nanos() as i64, u.write_bytes, u.write_records];
        FlushPlan {
            sync_within: (u.acks != 0).then(|| Duration::from_nanos(fold(numbers) as u64)),
            wait: u.acks == -1,
            write_behind: u.acks == 1,
        }
    })
}

fn retention(_: &mut Params) -> Retention {
    Retention::new(|p| {
        let (millis, bytes) = (p.retention_millis.unwrap_or(-1), p.retention_bytes.unwrap_or(-1));
        let segments = p.segments.iter().flat_map(|s| [s.base, s.end, s.bytes, s.created, s.newest]);
        RetentionPlan {
            start: fold([p.now, p.start, p.end, millis, bytes, p.free_disk_bytes, p.total_disk_bytes]),
            cap_bytes: fold(segments.chain(p.committed.iter().copied())),
        }
    })
}
