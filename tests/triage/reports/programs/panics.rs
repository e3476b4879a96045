//! Commits the fault that its argument names.
use std::hint::black_box;

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX {
        return 0;
    }
    descend(depth + 1) + 1
}

fn main() {
    let numbers = [1_u8, 2, 3];
    let name = std::env::args().nth(1).unwrap_or_default();
    let result = match name.as_str() {
        "index" => u64::from(numbers[black_box(7)]),
        "overflow" => u64::from(numbers[2] + black_box(u8::MAX)),
        "unwrap" => name.parse().unwrap(),
        "assert" => {
            assert_eq!(numbers.len(), black_box(4), "one is missing");
            0
        }
        "recursion" => descend(0),
        "allocation" => black_box(vec![1_u8; black_box(1 << 50)]).len() as u64,
        _ => 0,
    };
    println!("{result}");
}
