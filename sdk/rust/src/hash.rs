//! The answers of these functions never change, and are the same in every SDK: a change would move keys.

/// Returns the 64-bit FNV-1a hash of `data`.
#[inline]
pub fn hash(mut data: &[u8]) -> u64 {
    let mix = |hash: u64, byte: u64| (hash ^ byte).wrapping_mul(1099511628211);
    let mut hash = 14695981039346656037;
    // Eight bytes a turn, because each turn pays fuel and each load has its bounds checked.
    while let Some((word, rest)) = data.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        hash = (0..8).fold(hash, |hash, i| mix(hash, (word >> (8 * i)) & 0xff));
        data = rest;
    }
    data.iter().fold(hash, |hash, &byte| mix(hash, byte.into()))
}

/// Exact below 2^52. As the broker compiles a cast, it would wait for the loop's previous turn.
#[inline]
fn to_float(number: u64) -> f64 {
    const OFFSET: f64 = (1u64 << 52) as f64;
    f64::from_bits(OFFSET.to_bits() | number) - OFFSET
}

/// Lamping and Veach's jump consistent hash. It spreads hashes evenly over the buckets, of which there must be at
/// least one, and when buckets are added it moves only the hashes that go to those.
#[inline]
pub fn jump(mut hash: u64, buckets: usize) -> usize {
    // Floats hold every bucket exactly, and spare each turn two conversions.
    let (mut bucket, mut next) = (-1.0, 0.0_f64);
    while next < buckets as f64 {
        bucket = next.trunc();
        hash = hash.wrapping_mul(2862933555777941757).wrapping_add(1);
        next = (bucket + 1.0) * (2147483648.0 / to_float((hash >> 33) + 1));
    }
    bucket as i64 as usize
}

/// Returns the 32-bit MurmurHash2 of `data`, with the seed that Kafka's Java client uses.
pub fn murmur2(mut data: &[u8]) -> u32 {
    let mix = |word: u32| word.wrapping_mul(0x5bd1e995);
    let mut hash = 0x9747b28c ^ data.len() as u32;
    while let Some((word, rest)) = data.split_first_chunk() {
        let word = mix(u32::from_le_bytes(*word));
        hash = mix(hash) ^ mix(word ^ (word >> 24));
        data = rest;
    }
    if !data.is_empty() {
        for (i, &byte) in data.iter().enumerate() {
            hash ^= u32::from(byte) << (8 * i);
        }
        hash = mix(hash);
    }
    hash = mix(hash ^ (hash >> 13));
    hash ^ (hash >> 15)
}

/// Returns the partition that Kafka's Java client picks for a record key.
pub fn java_partition(key: &[u8], partitions: usize) -> usize {
    (murmur2(key) & 0x7fffffff) as usize % partitions
}

#[test]
fn golden_answers() {
    assert_eq!(hash(b"a"), 12638187200555641996);
    assert_eq!(murmur2(b"foobar") as i32, -790332482);
    let jumps = [(1, 1), (42, 57), (0xdead10cc, 666), (256, 1024)];
    assert_eq!(jumps.map(|(hash, n)| jump(hash, n)), [0, 43, 361, 520]);
}
