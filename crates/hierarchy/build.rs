//! Sets `cfg(optimized)`, without which the kernel is not forced inline: unoptimised, each of its
//! temporaries would keep a place of its own, and the frame would outgrow a thread's stack.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimized)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimized");
    }
}
