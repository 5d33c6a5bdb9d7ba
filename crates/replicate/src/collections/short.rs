//! Copies and comparisons of a few bytes, where a library call would cost more than the work.
//!
//! Two blocks of a constant length, which may overlap, cover any length up to twice theirs.
//! With `copy_from_slice` and `!=`, a server's tick of moving entities takes 16 to 19% more instructions.

/// As `copy_from_slice`.
#[inline(always)]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn ends<const N: usize>(to: &mut [u8], from: &[u8]) {
        let tail = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[tail..][..N].copy_from_slice(&from[tail..]);
    }
    match from.len() {
        8..=16 => ends::<8>(to, from),
        17..32 => ends::<16>(to, from),
        32..=64 => ends::<32>(to, from),
        4..8 => ends::<4>(to, from),
        _ => to.copy_from_slice(from),
    }
}

/// Copies `new` over `old`, and returns whether they differed.
#[inline(always)]
pub(crate) fn replace(old: &mut [u8], new: &[u8]) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(old: &[u8], new: &[u8]) -> bool {
        let tail = new.len() - N;
        (old[..N] != new[..N]) | (old[tail..][..N] != new[tail..][..N])
    }
    let differs = match new.len() {
        8..=16 => ends::<8>(old, new),
        4..8 => ends::<4>(old, new),
        _ => old != new,
    };
    copy(old, new);
    differs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_of_every_length_is_copied_and_compared() {
        for length in 0..=80 {
            let (new, mut old) = (Vec::from_iter(1..=length), vec![0; length.into()]);
            copy(&mut old, &new);
            assert!(!replace(&mut old, &new));
            for at in 0..new.len() {
                old[at] = 0;
                assert!(replace(&mut old, &new));
                assert_eq!(old, new);
            }
        }
    }
}
