//! A process's memory, as Linux accounts for it.

use std::process::Command;

use planward_testkit::Service;

pub fn resident_mib(service: &Service) -> f64 {
    status_mib(service, "VmRSS:")
}

pub fn peak_mib(service: &Service) -> f64 {
    status_mib(service, "VmHWM:")
}

/// From now on an allocation fails if it would take the heap and the stacks past this size.
pub fn cap(service: &Service, mib: u64) {
    let limit = [
        format!("--pid={}", service.pid()),
        format!("--data={}", mib << 20),
    ];
    let status = Command::new("prlimit").args(limit).status();
    assert!(status.expect("cannot run prlimit").success());
}

fn status_mib(service: &Service, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", service.pid())).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field));
    let kib = value.unwrap().trim().trim_end_matches(" kB");
    kib.parse::<f64>().unwrap() / 1024.0
}
