//! Gives the Windows executable its icon and its manifest.

fn main() {
    println!("cargo::rerun-if-changed=packaging");
    // Without a resource compiler, as in a check from another system, it goes without them.
    #[cfg(feature = "gui")]
    embed_resource::compile("packaging/stridelab.rc", embed_resource::ParamsIncludeDirs(["packaging"]))
        .manifest_optional()
        .expect("the resources compile");
}
