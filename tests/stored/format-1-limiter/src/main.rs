use std::process::ExitCode;

use limiter::Bucket;

const LIMIT: u32 = 10;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let burst = match arguments.as_slice() {
        [flag, count] if flag == "--burst" => count.parse::<u32>().ok(),
        _ => None,
    };
    let Some(burst) = burst else {
        eprintln!("usage: limiter --burst COUNT");
        return ExitCode::from(2);
    };
    let verdict = if Bucket::new(LIMIT).take(burst) { "allowed" } else { "refused" };
    println!("{verdict}: {burst} requests against a limit of {LIMIT}");
    ExitCode::SUCCESS
}
