//! Tests on real data show as skipped unless `LOWLAND_DATA` names its folder. Only a `cfg` can skip a test.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(lowland_data)");
    println!("cargo::rerun-if-env-changed=LOWLAND_DATA");
    if std::env::var_os("LOWLAND_DATA").is_some_and(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=lowland_data");
    }
}
