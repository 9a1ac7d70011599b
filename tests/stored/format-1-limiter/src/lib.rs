//! A token bucket.

pub struct Bucket {
    capacity: u32,
    tokens: u32,
}

impl Bucket {
    pub fn new(capacity: u32) -> Self {
        Self { capacity, tokens: capacity }
    }

    /// Takes all of the tokens, or none.
    pub fn take(&mut self, count: u32) -> bool {
        let allowed = count <= self.tokens;
        if allowed {
            self.tokens -= count;
        }
        allowed
    }

    pub fn refill(&mut self, count: u32) {
        self.tokens = self.capacity.min(self.tokens.saturating_add(count));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drains_to_zero() {
        let mut bucket = Bucket::new(3);
        assert!(bucket.take(3));
        assert_eq!(bucket.tokens, 0);
    }

    // @playback 0001-limiter/q-002
    #[test]
    fn refill_stops_at_capacity() {
        let mut bucket = Bucket::new(3);
        bucket.refill(u32::MAX);
        assert_eq!(bucket.tokens, 3);
    }
}
