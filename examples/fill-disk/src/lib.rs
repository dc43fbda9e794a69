//! The retention policy fill-disk keeps every record until the disk runs short.

use weir::{Params, Partition, Retention, RetentionPlan};

weir::register!(setup);

fn setup(params: &mut Params) -> Retention {
    let free_percent = params.float("free.percent", 10.0, "how much of the disk stays free");
    if !(0.0..=100.0).contains(&free_percent) {
        params.refuse("free.percent must be from 0 to 100");
    }
    Retention::new(move |partition| retain(partition, free_percent))
}

/// Partitions are asked one by one, so each gives up the share of its bytes that the whole disk must.
fn retain(partition: Partition, free_percent: f64) -> RetentionPlan {
    let total = partition.total_disk_bytes as f64;
    let free = partition.free_disk_bytes as f64;
    let share = (total * free_percent / 100.0 - free) / (total - free).max(1.0);
    let size: i64 = partition.segments.iter().map(|segment| segment.bytes).sum();

    let mut excess = share * size as f64;
    let mut start = partition.start;
    // Pairs, because the newest segment is still being written, and always stays.
    for pair in partition.segments.windows(2) {
        if excess <= 0.0 {
            break;
        }
        excess -= pair[0].bytes as f64;
        start = start.max(pair[1].base);
    }
    RetentionPlan::start_at(start)
}

#[test]
fn partition_gives_up_its_share() {
    let segments = [0, 10, 20, 30].map(|base| weir::Segment {
        base,
        end: base + 10,
        bytes: 100,
        ..Default::default()
    });
    for (free_percent, start) in [(20.0, 0), (21.0, 10), (60.0, 20), (100.0, 30)] {
        let partition = Partition {
            end: 40,
            segments: &segments,
            free_disk_bytes: 2000,
            total_disk_bytes: 10_000,
            ..Default::default()
        };
        assert_eq!(retain(partition, free_percent).start, start);
    }
}
