//! The format's two compressions: LZ4 in chunks, and packed differences of integers.

use super::cursor::Cursor;
use super::{Result, damaged};

/// No LZ4 block unpacks to more than this many times its size.
const LZ4_RATIO: u64 = 255;

/// Unpacks at most `most` bytes. The first byte counts the chunks, and is zero for a lone block.
pub(super) fn lz4(packed: &[u8], most: u64) -> Result<Vec<u8>> {
    let mut out = vec![0; most.min(packed.len() as u64 * LZ4_RATIO) as usize];
    let mut len = 0;
    let mut cursor = Cursor::at(packed, 0)?;
    let chunks = cursor.u8()?;
    for _ in 0..chunks.max(1) {
        let size = if chunks == 0 { packed.len() as u64 - 1 } else { cursor.u32()?.into() };
        len += lz4_flex::block::decompress_into(cursor.take(size)?, &mut out[len..])
            .map_err(|_| damaged("compressed data does not unpack"))?;
    }
    out.truncate(len);
    Ok(out)
}

/// Fails unless `packed` is long enough to hold `count` integers, at two bits each before LZ4.
pub(super) fn check_count(packed: &[u8], count: u64) -> Result<()> {
    if count / 4 > packed.len() as u64 * LZ4_RATIO {
        return Err(damaged("a count is larger than its data"));
    }
    Ok(())
}

/// Unpacks `count` integers of `WIDTH` bytes, 4 or 8. Only that many bytes of each are meaningful.
///
/// Each is stored as its difference from the last. Two bits say whether that is the commonest
/// difference, which comes first, or takes a quarter, a half or all of the width.
pub(super) fn integers<const WIDTH: usize, T>(
    packed: &[u8],
    count: usize,
    convert: impl Fn(i64) -> T,
) -> Result<Vec<T>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    check_count(packed, count as u64)?;
    let code_bytes = count.div_ceil(4) as u64;
    let bytes = lz4(packed, (count as u64 + 1) * WIDTH as u64 + code_bytes)?;
    let mut cursor = Cursor::at(&bytes, 0)?;
    let common = signed(cursor.take(WIDTH as u64)?);
    let codes = cursor.take(code_bytes)?;
    let mut out = Vec::with_capacity(count);
    let mut value = 0i64;
    for at in 0..count {
        value = value.wrapping_add(match (codes[at / 4] >> (at % 4 * 2)) & 3 {
            0 => common,
            1 => signed(cursor.take(WIDTH as u64 / 4)?),
            2 => signed(cursor.take(WIDTH as u64 / 2)?),
            _ => signed(cursor.take(WIDTH as u64)?),
        });
        out.push(convert(value));
    }
    Ok(out)
}

/// Widens a signed integer of one to eight bytes.
#[inline(always)]
fn signed(bytes: &[u8]) -> i64 {
    let mut wide = [0; 8];
    wide[8 - bytes.len()..].copy_from_slice(bytes);
    i64::from_le_bytes(wide) >> (64 - 8 * bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Pixar cuts data into chunks only past 2 GB, so no fixture has them.
    #[test]
    fn chunks_are_joined() {
        let mut packed = vec![2];
        for part in [&b"first "[..], b"second"] {
            let block = lz4_flex::block::compress(part);
            packed.extend((block.len() as u32).to_le_bytes());
            packed.extend(block);
        }
        assert_eq!(lz4(&packed, 12).unwrap(), b"first second");
        assert!(lz4(&packed, 11).is_err());
    }
}
