//! `persist!` and the derive, in a crate that has no `std` and forbids what generated code tends to allow.

#![no_std]
#![forbid(unreachable_patterns, unused_imports, unused_variables, unused_qualifications)]

use renew_ecs::description::Type;
use renew_ecs::{Persist, persist};

#[test]
fn generated_code_compiles_here() {
    #[derive(Clone, Default)]
    struct Named {
        r#type: u8,
    }
    persist!(Named { r#type });

    #[derive(Clone)]
    struct Unit;
    persist!(Unit);

    #[derive(Clone, Persist)]
    enum Single<T, const N: usize>
    where
        T: Copy,
    {
        Only([T; N], Unit),
    }

    assert_eq!(Type::of::<Named>().fields()[0].name(), "type");
    assert_eq!(Type::of::<Single<u8, 2>>().read(&[0, 0, 0, 0, 1, 2]).map(drop), Ok(()));
}
