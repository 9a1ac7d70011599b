use limiter::Bucket;

#[test]
fn refuses_a_burst_over_the_limit() {
    assert!(!Bucket::new(10).take(11));
}

#[test]
fn refuses_without_spending_tokens() {
    let mut bucket = Bucket::new(10);
    bucket.take(11);
    assert!(bucket.take(10));
}

#[test]
fn allows_an_empty_burst() {
    assert!(Bucket::new(0).take(0));
}
