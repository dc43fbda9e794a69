/// What an order key may be derived from. A null key or value is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record<'a> {
    /// The record key.
    pub key: Option<&'a [u8]>,
    /// The record value.
    pub value: Option<&'a [u8]>,
    /// Encoded as in a Kafka record. Read them with [`Record::header`], and make them with [`Headers`].
    ///
    /// ```text
    /// count | name length | name | value length, or -1 | value | ...     (numbers are zigzag varints)
    /// ```
    pub headers: &'a [u8],
}

impl<'a> Record<'a> {
    /// Returns the value of the last header with that name, unless there is none or it is null.
    pub fn header(&self, name: &str) -> Option<&'a [u8]> {
        let (mut rest, mut found) = (self.headers, None);
        read_varint(&mut rest);
        while !rest.is_empty() {
            let (key, value) = (read_field(&mut rest), read_field(&mut rest));
            if key == Some(name.as_bytes()) {
                found = value;
            }
        }
        found
    }
}

fn read_field<'a>(data: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(read_varint(data)).ok()?;
    let (field, rest) = data.split_at_checked(length).unzip();
    *data = rest.unwrap_or_default();
    field
}

fn read_varint(data: &mut &[u8]) -> i32 {
    let (mut zigzag, mut shift) = (0, 0);
    while let Some((&byte, rest)) = data.split_first() {
        *data = rest;
        zigzag |= u32::from(byte & 0x7f).checked_shl(shift).unwrap_or(0);
        if byte < 0x80 {
            break;
        }
        shift += 7;
    }
    (zigzag >> 1) as i32 ^ -((zigzag & 1) as i32)
}

/// Encodes headers for a [`Record`], as a unit test needs to.
pub struct Headers(Vec<u8>);

impl Headers {
    /// Takes names and values. A null value is `None`.
    pub fn new(headers: &[(&str, Option<&[u8]>)]) -> Self {
        let mut encoded = Self(Vec::new());
        encoded.push_varint(headers.len() as i32);
        for field in headers.iter().flat_map(|&(name, value)| [Some(name.as_bytes()), value]) {
            encoded.push_varint(field.map_or(-1, |bytes| bytes.len() as i32));
            encoded.0.extend(field.unwrap_or_default());
        }
        encoded
    }

    /// Returns what goes into [`Record::headers`].
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn push_varint(&mut self, value: i32) {
        let mut zigzag = ((value << 1) ^ (value >> 31)) as u32;
        while zigzag >= 0x80 {
            self.0.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.0.push(zigzag as u8);
    }
}
