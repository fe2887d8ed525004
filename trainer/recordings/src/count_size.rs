//! Readings that are whole numbers of a sensor's counts, as `misfit capture` writes them.

/// The reading that one count stands for, as a comment such as `# count size: 0.0039` states it.
#[derive(Clone, Copy, Debug)]
pub struct CountSize(f64);

impl CountSize {
    /// The size that a comment's text states.
    pub fn stated_in(comment: &[u8]) -> Option<Self> {
        let size = str::from_utf8(comment).ok()?.trim().strip_prefix("count size:")?.trim();
        size.parse().ok().filter(|&size: &f64| size > 0.0 && (size as f32).is_normal()).map(Self)
    }

    /// The float that a model turns into the same sample as a board does the count.
    ///
    /// A board rounds the exact product of the count and its size, an `f32`, to the model's steps,
    /// halves up. The nearest float might lie across such a half, but the one below never does. A
    /// number that is no whole count has been edited, and is read as in any file.
    pub fn reading(self, number: f64) -> f32 {
        let count = (number / self.0).round();
        if (number / self.0 - count).abs() > 1e-6 {
            return number as f32;
        }
        let exact = count * f64::from(self.0 as f32);
        let nearest = exact as f32;
        if f64::from(nearest) > exact { nearest.next_down() } else { nearest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_count_is_rounded_down() {
        let size = CountSize::stated_in(b" count size: 0.1").unwrap();
        assert_eq!([0.3, 0.35].map(|number| size.reading(number)), [0.3f32.next_down(), 0.35]);
        assert!(CountSize::stated_in(b"count size: 0").is_none());
    }
}
