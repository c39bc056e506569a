//! How fast input past the limits is refused, with the service's memory capped.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::thread::scope;
use std::time::{Duration, Instant};

use planward_testkit::load::oversize;

use crate::{memory, target};

/// The default of `PLANWARD_MAX_PLAN_SIZE`.
const LIMIT_MIB: u64 = 256;
const CAP_MIB: u64 = 512;

pub fn measure() -> bool {
    let world = crate::world(None).start();
    let service = world.service();
    memory::cap(&service, CAP_MIB);
    let refusals = oversize::refusals(&world, LIMIT_MIB << 20);
    let baseline = ("baseline: 256 MiB through a socket", through_a_socket());
    for (name, time) in refusals.iter().chain([&baseline]) {
        println!("{name:36} {:4} ms", time.as_millis());
    }
    let peak = memory::peak_mib(&service);
    println!("peak memory: {peak:.0} MiB");
    let slowest = refusals.iter().map(|(_, time)| *time).max().unwrap();
    target(
        &format!("each is refused within a second, in {CAP_MIB} MiB"),
        slowest < Duration::from_secs(1) && peak < CAP_MIB as f64,
    )
}

fn through_a_socket() -> Duration {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sender = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mebibyte, started) = (vec![b' '; 1 << 20], Instant::now());
    scope(|threads| {
        threads.spawn(move || (0..LIMIT_MIB).for_each(|_| sender.write_all(&mebibyte).unwrap()));
        let mut receiver = io::BufReader::with_capacity(1 << 20, listener.accept().unwrap().0);
        io::copy(&mut receiver, &mut io::sink()).unwrap();
    });
    started.elapsed()
}
