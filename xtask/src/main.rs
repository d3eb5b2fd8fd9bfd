//! Development tasks of the workhorse repository.

fn main() {}
