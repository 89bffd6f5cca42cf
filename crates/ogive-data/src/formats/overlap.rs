//! Keeping every thread busy while a file is read or written in order.

/// Maps each item on another thread, while this one makes the next.
pub fn overlapped<T: Send, U: Send>(
    mut items: impl Iterator<Item = T>,
    mut work: impl FnMut(T) -> U + Send,
) -> impl Iterator<Item = U> {
    let mut ahead = None;
    std::iter::from_fn(move || {
        let (item, mut done) = (ahead.take().unwrap_or_else(|| items.next())?, None);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| done = Some(work(item)));
            ahead = Some(items.next());
        });
        done
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_the_order_and_reads_one_ahead() {
        let mut items = 0..10;
        assert_eq!(Vec::from_iter(super::overlapped(items.by_ref(), |item| 2 * item).take(3)), [0, 2, 4]);
        assert_eq!(Vec::from_iter(super::overlapped(items, |item| item)), [4, 5, 6, 7, 8, 9]);
    }
}
