//! Sorting the rows of a column.

/// The rows in ascending order of value, each with a key that is equal for tied values.
///
/// A row's number takes the place of its value's last bits, so that plain integers are sorted. Values that
/// differ only in those bits are tied, and tied rows keep their order.
pub fn sorted(values: &[f64]) -> impl ExactSizeIterator<Item = (u64, usize)> + use<> {
    let mask = (values.len() as u64).next_power_of_two() - 1;
    let key = |(row, value): (usize, &f64)| {
        let bits = (value + 0.0).to_bits();
        (if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }) & !mask | row as u64
    };
    let mut keys: Vec<_> = values.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(move |key| (key & !mask, (key & mask) as usize))
}

/// Each row's rank from zero; tied rows share the mean of theirs.
pub fn average(values: &[f64]) -> Vec<f64> {
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in sorted(values).collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
        for &(_, row) in tied {
            ranks[row] = below as f64 + (tied.len() - 1) as f64 / 2.0;
        }
        below += tied.len();
    }
    ranks
}
