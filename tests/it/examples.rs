//! Each example checks itself against the host.

macro_rules! examples {
    ($($name:ident = $path:literal,)*) => {$(
        #[path = $path]
        mod $name;

        #[test]
        fn $name() {
            for gpu in crate::support::gpus() {
                for options in ["-code-object-version=4", "-code-object-version=5"] {
                    $name::run(&gpu, options).unwrap_or_else(|error| panic!("{options}: {error}"));
                }
            }
        }
    )*};
}

examples! {
    grid = "../../examples/grid.rs",
    histogram = "../../examples/histogram.rs",
    matmul = "../../examples/matmul.rs",
    reduction = "../../examples/reduction.rs",
    saxpy = "../../examples/saxpy.rs",
    scratch = "../../examples/scratch.rs",
}
